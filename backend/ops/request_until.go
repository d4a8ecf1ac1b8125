package ops

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend"
)

// Never is the end of a suspend that is told to have none, which takes away one that it had.
var Never = time.Time{}.Add(time.Second)

const untilForms = `8h, "mon 08:00", "2027-01-04 08:00" or 2027-01-04T08:00:00+01:00`

var (
	// The day, if any, and then a time of day and its zone.
	wallPattern = regexp.MustCompile(`^(?:([a-z]+|\d{4}-\d\d-\d\d)[ t]?)?(?:(\d{1,2})(?::(\d\d)(?::(\d\d))?)? ?(am|pm)?)?(?: ?([a-z][a-z/_]*|[+-][\d:]+))?$`)
	noon        = regexp.MustCompile(`\bnoon\b`)
)

// ParseUntil reads the end of a suspend: a length of time, a time of day in now's zone, an RFC 3339 time, or "never".
func ParseUntil(typed string, now time.Time) (time.Time, error) {
	text := strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(typed, ", ", " "))), " ")
	if text == "never" {
		return Never, nil
	}
	until, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(text), " ", "T", 1))
	if length, ok := backend.ParseLength(typed); ok {
		until = now.Add(length)
	} else if err != nil {
		if until, err = parseWallTime(text, now); err != nil {
			return time.Time{}, fmt.Errorf("%q %w", shorten(strings.TrimSpace(typed)), err)
		}
	}
	if err := checkUntil(until.In(now.Location()), now); err != nil {
		return time.Time{}, err
	}
	// A record keeps whole seconds, and nothing may wake early.
	return until.Add(time.Second - 1).Truncate(time.Second).In(now.Location()), nil
}

func checkUntil(until, now time.Time) error {
	if !until.After(now) {
		return fmt.Errorf("%s has passed; give a time in the future", backend.DateAndZone(until))
	}
	return nil
}

// parseWallTime takes the first time to come that a clock on the wall would show so. Its errors follow the text.
func parseWallTime(text string, now time.Time) (time.Time, error) {
	parts := wallPattern.FindStringSubmatch(noon.ReplaceAllString(text, "12:00"))
	if parts == nil || text == "" {
		return time.Time{}, errors.New("is not a time; write it like " + untilForms)
	}
	day, half, zone := parts[1], parts[5], parts[6]
	if _, err := daysNamed(zone, now); day == "" && err == nil {
		day, zone = zone, "" // as in 08:00 mon
	}
	misread := misreadZone(now)
	if zone == "utc" || zone == "z" {
		now, zone, misread = now.UTC(), "", ""
	}
	days, err := daysNamed(day, now)
	hour, _ := strconv.Atoi(parts[2])
	minute, _ := strconv.Atoi(parts[3])
	second, _ := strconv.Atoi(parts[4])
	switch {
	case err != nil && parts[2] == "", zone == "m":
		return time.Time{}, errors.New("is not a time; write it like 30m, 30d, " + untilForms)
	case err != nil:
		return time.Time{}, errors.New("names no day; write it like " + untilForms)
	case parts[2] == "":
		return time.Time{}, fmt.Errorf(`has no time of day; write it like "%s 08:00"`, day)
	case parts[3] == "" && half == "":
		return time.Time{}, fmt.Errorf("could be a duration or a time of day; write it like %s", untilForms)
	case zone != "":
		return time.Time{}, errors.New("has a time zone that pooldeck does not read; set TZ, end it in UTC, or write it like 2027-01-04T08:00:00+01:00")
	case misread != "":
		return time.Time{}, fmt.Errorf("needs your time zone, and TZ=%q names none; set TZ to a name such as Europe/Berlin, or write it like 2027-01-04T08:00:00+01:00", shorten(misread))
	case hour > 23 || minute > 59 || second > 59 || half != "" && (hour < 1 || hour > 12):
		return time.Time{}, errors.New("is not a time of day, from 00:00 to 23:59")
	case half != "":
		hour = hour%12 + map[string]int{"pm": 12}[half]
	}
	sinceMidnight := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute + time.Duration(second)*time.Second
	wall := days[0].Add(sinceMidnight)
	moments := momentsShowing(wall, now.Location())
	if passed := len(moments) == 0 && wall.Before(wallClock(now)) || len(moments) > 0 && !moments[len(moments)-1].After(now); passed && len(days) > 1 {
		wall = days[1].Add(sinceMidnight)
		moments = momentsShowing(wall, now.Location())
	}
	switch len(moments) {
	case 0:
		return time.Time{}, fmt.Errorf("does not exist on %s, when the clocks go forward; choose another time", wall.Format("Mon 2 Jan"))
	case 2:
		return time.Time{}, fmt.Errorf("comes twice on %s, when the clocks go back; write %s or %s",
			wall.Format("Mon 2 Jan"), moments[0].Format(time.RFC3339), moments[1].Format(time.RFC3339))
	}
	return moments[0], nil
}

// misreadZone is the value of TZ if Go, which reads only the names of zones, has silently taken it for UTC.
func misreadZone(now time.Time) string {
	name := strings.TrimPrefix(os.Getenv("TZ"), ":")
	if _, err := time.LoadLocation(name); err == nil || name == "UTC0" || now.Location().String() != "UTC" {
		return ""
	}
	return name
}

// wallClock is what a clock shows at a moment, kept as a time in UTC, where every day has 24 hours.
func wallClock(at time.Time) time.Time {
	_, offset := at.Zone()
	return at.UTC().Add(time.Duration(offset) * time.Second)
}

// daysNamed gives, by the wall clock, the midnight of a day and, if its name comes round again, of the next.
func daysNamed(name string, now time.Time) ([]time.Time, error) {
	today := wallClock(now).Truncate(24 * time.Hour)
	switch name {
	case "":
		return []time.Time{today, today.AddDate(0, 0, 1)}, nil
	case "today":
		return []time.Time{today}, nil
	case "tomorrow":
		return []time.Time{today.AddDate(0, 0, 1)}, nil
	}
	for ahead := range 7 {
		if day := today.AddDate(0, 0, ahead); len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.Weekday().String()), name) {
			return []time.Time{day, day.AddDate(0, 0, 7)}, nil
		}
	}
	date, err := time.Parse(time.DateOnly, name)
	return []time.Time{date}, err
}

// momentsShowing are those, in order, at which a zone's clocks show a time: none or two where daylight saving begins or ends.
func momentsShowing(wall time.Time, zone *time.Location) (moments []time.Time) {
	for _, near := range []time.Time{wall.AddDate(0, 0, -1), wall.AddDate(0, 0, 1)} {
		_, offset := near.In(zone).Zone()
		moment := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if wallClock(moment).Equal(wall) && (len(moments) == 0 || !moments[0].Equal(moment)) {
			moments = append(moments, moment)
		}
	}
	return moments
}

// untilFlag is the value of --until that asks for an end, whenever and wherever it is run.
func untilFlag(until time.Time) string {
	if until.Equal(Never) {
		return "never"
	}
	return until.Format(time.RFC3339)
}
