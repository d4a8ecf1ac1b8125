package ops

import (
	"fmt"
	"strings"
	"time"

	"pooldeck/backend"
)

// Never is the end of a suspend that is told to have none, which takes away one that it had.
var Never = time.Time{}.Add(time.Second)

const untilForms = `8h, "mon 08:00", "2027-01-04 08:00" or 2027-01-04T08:00:00+01:00`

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
		if until, err = backend.ParseWallTime(typed, now, backend.Ahead, untilForms); err != nil {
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

// untilFlag is the value of --until that asks for an end, whenever and wherever it is run.
func untilFlag(until time.Time) string {
	if until.Equal(Never) {
		return "never"
	}
	return until.Format(time.RFC3339)
}
