package backend

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Direction is the side of now on which a time of day is sought.
type Direction int

// The directions, as steps of a day.
const (
	Ahead  Direction = 1
	Behind Direction = -1
)

var (
	// The day, if any, and then a time of day and its zone.
	wallPattern = regexp.MustCompile(`^(?:([a-z]+|\d{4}-\d\d-\d\d)[ t]?)?(?:(\d{1,2})(?::(\d\d)(?::(\d\d))?)? ?(am|pm)?)?(?: ?([a-z][a-z/_]*|[+-][\d:]+))?$`)
	noon        = regexp.MustCompile(`\bnoon\b`)
)

// ParseWallTime takes the nearest time in a direction that a clock on the wall would show so.
// Its errors follow the text, and give forms as the ways to write it.
func ParseWallTime(typed string, now time.Time, toward Direction, forms string) (time.Time, error) {
	text := strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(typed, ", ", " "))), " ")
	parts := wallPattern.FindStringSubmatch(noon.ReplaceAllString(text, "12:00"))
	if parts == nil || text == "" {
		return time.Time{}, errors.New("is not a time; write it like " + forms)
	}
	day, half, zone := parts[1], parts[5], parts[6]
	if _, err := daysNamed(zone, now, toward); day == "" && err == nil {
		day, zone = zone, "" // as in 08:00 mon
	}
	misread := misreadZone(now)
	if zone == "utc" || zone == "z" {
		now, zone, misread = now.UTC(), "", ""
	}
	days, err := daysNamed(day, now, toward)
	hour, _ := strconv.Atoi(parts[2])
	minute, _ := strconv.Atoi(parts[3])
	second, _ := strconv.Atoi(parts[4])
	switch {
	case err != nil && parts[2] == "", zone == "m":
		return time.Time{}, errors.New("is not a time; write it like 30m, 30d, " + forms)
	case err != nil:
		return time.Time{}, errors.New("names no day; write it like " + forms)
	case parts[2] == "":
		return time.Time{}, fmt.Errorf(`has no time of day; write it like "%s 08:00"`, day)
	case parts[3] == "" && half == "":
		return time.Time{}, fmt.Errorf("could be a duration or a time of day; write it like %s", forms)
	case zone != "":
		return time.Time{}, errors.New("has a time zone that pooldeck does not read; set TZ, end it in UTC, or write it like 2027-01-04T08:00:00+01:00")
	case misread != "":
		return time.Time{}, fmt.Errorf("needs your time zone, and TZ=%.40q names none; set TZ to a name such as Europe/Berlin, or write it like 2027-01-04T08:00:00+01:00", misread)
	case hour > 23 || minute > 59 || second > 59 || half != "" && (hour < 1 || hour > 12):
		return time.Time{}, errors.New("is not a time of day, from 00:00 to 23:59")
	case half != "":
		hour = hour%12 + map[string]int{"pm": 12}[half]
	}
	sinceMidnight := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute + time.Duration(second)*time.Second
	wall := days[0].Add(sinceMidnight)
	moments := momentsShowing(wall, now.Location())
	onItsSide := slices.ContainsFunc(moments, func(moment time.Time) bool { return moment.Compare(now) == int(toward) }) ||
		len(moments) == 0 && wall.Compare(wallClock(now)) == int(toward)
	if !onItsSide && len(days) > 1 {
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

// daysNamed gives, by the wall clock, the midnight of a day and, if its name comes round again, of the one after in that direction.
func daysNamed(name string, now time.Time, toward Direction) ([]time.Time, error) {
	today, step := wallClock(now).Truncate(24*time.Hour), int(toward)
	switch name {
	case "":
		return []time.Time{today, today.AddDate(0, 0, step)}, nil
	case "today":
		return []time.Time{today}, nil
	case "yesterday":
		return []time.Time{today.AddDate(0, 0, -1)}, nil
	case "tomorrow":
		return []time.Time{today.AddDate(0, 0, 1)}, nil
	}
	for away := range 7 {
		if day := today.AddDate(0, 0, away*step); len(name) >= 3 && strings.HasPrefix(strings.ToLower(day.Weekday().String()), name) {
			return []time.Time{day, day.AddDate(0, 0, 7*step)}, nil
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
