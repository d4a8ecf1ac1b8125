package backend

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const sinceForms = `12h, 08:00, "yesterday 18:00", 2026-03-30 or 2026-03-30T08:00:00+02:00`

// ParseSince reads the start of a span that ends now: its length, a date, or a time. What names no zone is in now's.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if length, ok := ParseLength(text); ok {
		if length <= 0 {
			return time.Time{}, errors.New("give how far to look back, as a length of time above zero such as 12h")
		}
		return now.Add(-length), nil
	}
	at, err := parseMoment(text, now)
	switch {
	case err != nil:
		return time.Time{}, fmt.Errorf("it %w", err)
	case !at.Before(now):
		return time.Time{}, fmt.Errorf("%s is not in the past; it is now %s", Zoned(at.In(now.Location())), Zoned(now))
	case at.Unix() < 0:
		return time.Time{}, errors.New("give a date in 1970 or later")
	}
	return at, nil
}

func parseMoment(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.ToUpper(strings.Join(strings.Fields(text), "T")), now.Location()); err == nil {
			return at, nil
		}
	}
	return ParseWallTime(text, now, Behind, sinceForms)
}

// Zoned words a moment so that a reader elsewhere, or days later, cannot mistake it.
func Zoned(at time.Time) string { return at.Format("Mon 2 Jan 2006 15:04 MST") }
