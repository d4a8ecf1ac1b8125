package ops_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pooldeck/backend/ops"
)

func TestParseUntil(t *testing.T) {
	berlin, _ := time.LoadLocation("Europe/Berlin")
	// The clocks go forward on Sunday 28 March 2027, and back on Sunday 31 October.
	spring, autumn := time.Date(2027, 3, 26, 18, 0, 0, 5e8, berlin), time.Date(2027, 10, 29, 18, 0, 0, 0, berlin)
	for _, test := range []struct {
		now         time.Time
		typed, want string
	}{
		{spring, "mon 08:00", "2027-03-29T08:00:00+02:00"},
		{spring, "  MONDAY,  8:00 ", "2027-03-29T08:00:00+02:00"},
		{spring, "Mon 8am", "2027-03-29T08:00:00+02:00"},
		{spring, "tues 12:30 AM", "2027-03-30T00:30:00+02:00"},
		{spring, "mon 08:00 utc", "2027-03-29T10:00:00+02:00"},
		{spring, "fri 19:00", "2027-03-26T19:00:00+01:00"},
		{spring, "fri 17:00", "2027-04-02T17:00:00+02:00"},
		{spring, "08:00", "2027-03-27T08:00:00+01:00"},
		{spring, "tomorrow 6pm", "2027-03-27T18:00:00+01:00"},
		{spring, "08:00 mon", "2027-03-29T08:00:00+02:00"},
		{spring, "6pm tomorrow", "2027-03-27T18:00:00+01:00"},
		{spring, "Mon noon", "2027-03-29T12:00:00+02:00"},
		{spring, "8 hours", "2027-03-27T02:00:01+01:00"},
		{spring, "1 day 30 mins", "2027-03-27T18:30:01+01:00"},
		{spring, "8H", "2027-03-27T02:00:01+01:00"},
		{spring, "2d 12h", "2027-03-29T07:00:01+02:00"},
		{spring, "2027-04-01 08:00", "2027-04-01T08:00:00+02:00"},
		{spring, "2027-04-01T08:00:30", "2027-04-01T08:00:30+02:00"},
		{spring, "2027-04-01t08:00:00z", "2027-04-01T10:00:00+02:00"},
		{autumn, "mon 08:00", "2027-11-01T08:00:00+01:00"},
		{autumn, "sun 03:00", "2027-10-31T03:00:00+01:00"},
		{spring.AddDate(0, 0, 2), "sun 02:30", "2027-04-04T02:30:00+02:00"},

		{spring, "sun 02:30", "does not exist on Sun 28 Mar"},
		{autumn, "sun 02:30", "write 2027-10-31T02:30:00+02:00 or 2027-10-31T02:30:00+01:00"},
		{spring, "today 17:00", "has passed"},
		{spring, "2020-01-01T00:00:00Z", "has passed"},
		{spring, "0001-01-01T00:00:00Z", "has passed"},
		{spring, "-1h", "has passed"},
		{spring, "0s", "has passed"},
		{spring, "mon", "has no time of day"},
		{spring, "2027-04-01", "has no time of day"},
		{spring, "8", "could be a duration or a time of day"},
		{spring, "mon 8", "could be a duration or a time of day"},
		{spring, "mon 08:00 IST", "has a time zone that pooldeck does not read"},
		{spring, "mon 24:00", "from 00:00 to 23:59"},
		{spring, "mon 13pm", "from 00:00 to 23:59"},
		{spring, "t 08:00", "names no day"},
		{spring, "2027-02-30 08:00", "names no day"},
		{spring, "next mon 08:00", "is not a time"},
		{spring, "04/01/2027 08:00", "is not a time"},
		{spring, "1M", "write it like 30m, 30d"},
		{spring, "1 month", "write it like"},
		{spring, "soon", "is not a time"},
		{spring, "", "is not a time"},
	} {
		until, err := ops.ParseUntil(test.typed, test.now)
		if err != nil && !strings.Contains(err.Error(), test.want) || err == nil && until.Format(time.RFC3339) != test.want {
			t.Errorf("%q: got %s, %v; want %s", test.typed, until, err, test.want)
		}
	}
}

func TestAZoneThatGoTakesForUTCIsRefused(t *testing.T) {
	now := time.Date(2027, 3, 26, 18, 0, 0, 0, time.UTC)
	for zone, refused := range map[string]bool{"CET-1CEST,M3.5.0,M10.5.0/3": true, "UTC+3": true, "Europe/Berlim": true, "": false, ":UTC": false, "UTC0": false} {
		t.Setenv("TZ", zone)
		if _, err := ops.ParseUntil("mon 08:00", now); (err != nil) != refused || refused && !strings.Contains(err.Error(), zone) {
			t.Errorf("TZ=%s: %v", zone, err)
		}
		for _, typed := range []string{"8h", "mon 08:00 UTC", "2027-04-01T08:00:00+02:00"} {
			if _, err := ops.ParseUntil(typed, now); err != nil {
				t.Errorf("TZ=%s: %v", zone, err)
			}
		}
	}
}
