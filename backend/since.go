package backend

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const longestLookBack = 100 * 365 * 24 * time.Hour

var (
	errSince     = errors.New("give a length of time such as 90m, 12h, 2d or 1d12h, a date such as 2026-03-30, or an RFC 3339 time")
	lookBack     = regexp.MustCompile(`^(?:(\d+(?:\.\d+)?) ?d ?)?((?:\d+(?:\.\d+)? ?[hms] ?)*)$`)
	sinceLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}
)

// ParseSince reads the start of a span that ends now: its length, a date, or a time.
// A day is 24 hours, and what names no zone is in now's.
func ParseSince(text string, now time.Time) (time.Time, error) {
	text = strings.Join(strings.Fields(text), " ")
	for _, layout := range sinceLayouts {
		at, err := time.ParseInLocation(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1), now.Location())
		switch {
		case err != nil:
		case !at.Before(now):
			return time.Time{}, fmt.Errorf("%s is not in the past; it is now %s", Zoned(at.In(now.Location())), Zoned(now))
		case now.Sub(at) > longestLookBack:
			return time.Time{}, errors.New("it is more than 100 years ago")
		default:
			return at, nil
		}
	}
	unsigned, negative := strings.CutPrefix(strings.ToLower(text), "-")
	parts := lookBack.FindStringSubmatch(unsigned)
	if parts == nil || unsigned == "" {
		return time.Time{}, errSince
	}
	days, _ := strconv.ParseFloat("0"+parts[1], 64) // too many digits give infinity
	rest, err := time.ParseDuration("0s" + strings.ReplaceAll(parts[2], " ", ""))
	switch hours := days*24 + rest.Hours(); {
	case err != nil, hours > longestLookBack.Hours():
		return time.Time{}, errors.New("it is more than 100 years ago")
	case negative, hours == 0:
		return time.Time{}, errors.New("give how far to look back, as a length of time above zero such as 12h")
	}
	return now.Add(-time.Duration(days*24*float64(time.Hour)) - rest), nil
}

// Zoned words a moment so that a reader elsewhere, or days later, cannot mistake it.
func Zoned(at time.Time) string { return at.Format("Mon 2 Jan 2006 15:04 MST") }
