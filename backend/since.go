package backend

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

var sinceLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// ParseSince reads the start of a span that ends now: its length, a date, or a time. What names no zone is in now's.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if length, ok := ParseLength(text); ok {
		if length <= 0 {
			return time.Time{}, errors.New("give how far to look back, as a length of time above zero such as 12h")
		}
		return now.Add(-length), nil
	}
	for _, layout := range sinceLayouts {
		at, err := time.ParseInLocation(layout, strings.ToUpper(strings.Join(strings.Fields(text), "T")), now.Location())
		switch {
		case err != nil:
		case !at.Before(now):
			return time.Time{}, fmt.Errorf("%s is not in the past; it is now %s", Zoned(at.In(now.Location())), Zoned(now))
		case at.Unix() < 0:
			return time.Time{}, errors.New("give a date in 1970 or later")
		default:
			return at, nil
		}
	}
	return time.Time{}, errors.New("give a length of time such as 90m, 12h, 2d or 1d12h, a date such as 2026-03-30, or an RFC 3339 time")
}

// Zoned words a moment so that a reader elsewhere, or days later, cannot mistake it.
func Zoned(at time.Time) string { return at.Format("Mon 2 Jan 2006 15:04 MST") }
