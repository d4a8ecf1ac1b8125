package backend

import "time"

// SuspendedUntil is the time that a suspended pool's record gives for waking it, or zero.
func (p *Pool) SuspendedUntil() time.Time {
	if p.Suspension == nil || !p.Suspension.Holds || p.Suspension.Record == nil {
		return time.Time{}
	}
	return p.Suspension.Record.Until
}

// DayAndTime words a moment in now's zone, as briefly as cannot be taken for another: "Mon 08:00".
func DayAndTime(at, now time.Time) string {
	switch at = at.In(now.Location()); {
	case at.After(now) && at.Before(now.AddDate(0, 0, 6)):
		return at.Format("Mon 15:04")
	case at.Year() == now.Year():
		return at.Format("Mon 2 Jan 15:04")
	}
	return at.Format("Mon 2 Jan 2006 15:04")
}

// Due reports whether a suspended pool's time has come.
func (p *Pool) Due(now time.Time) bool {
	until := p.SuspendedUntil()
	return !until.IsZero() && !now.Before(until)
}

// DateAndZone spells a moment out in its own zone: "Monday 4 January 2027, 08:00 CET (UTC+01:00)".
func DateAndZone(at time.Time) string {
	layout := "Monday 2 January 2006, 15:04"
	if at.Second() != 0 {
		layout += ":05"
	}
	if name, _ := at.Zone(); name == "UTC" {
		return at.Format(layout + " MST")
	}
	return at.Format(layout + " MST (UTC-07:00)")
}
