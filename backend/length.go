package backend

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	daysPattern = regexp.MustCompile(`^(\d{1,4})([dw])(\d.*)?$`)
	unitWords   = regexp.MustCompile(`(week|day|hour|hr|minute|min|second|sec)s?`)
	// Some write months so.
	capitalM = regexp.MustCompile(`^\s*\d+\s*M\s*$`)
)

// ParseLength reads a length of time as Go writes one, with days and weeks too: 90m, 2d, 1d12h, 8 hours. A day is 24 hours.
func ParseLength(text string) (length time.Duration, ok bool) {
	if capitalM.MatchString(text) {
		return 0, false
	}
	text = unitWords.ReplaceAllStringFunc(strings.ToLower(text), func(word string) string { return word[:1] })
	text = strings.Join(strings.Fields(text), "")
	if parts := daysPattern.FindStringSubmatch(text); parts != nil {
		count, _ := strconv.Atoi(parts[1])
		length, text = time.Duration(count)*map[string]time.Duration{"d": day, "w": 7 * day}[parts[2]], "0s"+parts[3]
	}
	rest, err := time.ParseDuration(text)
	return length + rest, err == nil
}

// LengthText words a length of time in its two largest units.
func LengthText(length time.Duration) string {
	switch minutes := length.Round(time.Minute); {
	case length < time.Minute:
		return fmt.Sprintf("%d s", length.Round(time.Second)/time.Second)
	case minutes < time.Hour:
		return fmt.Sprintf("%d min", minutes/time.Minute)
	case minutes < day:
		return strings.TrimSuffix(fmt.Sprintf("%d h %d min", minutes/time.Hour, minutes%time.Hour/time.Minute), " 0 min")
	}
	hours := length.Round(time.Hour)
	return strings.TrimSuffix(fmt.Sprintf("%s %d h", Counted(int(hours/day), "day"), hours%day/time.Hour), " 0 h")
}
