package backend

import (
	"strings"
	"testing"
	"time"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 3, 30, 8, 0, 0, 0, time.FixedZone("CEST", 2*60*60))
	for text, want := range map[string]string{
		"90m": "03-30 06:30", " 12H ": "03-29 20:00", "2d": "03-28 08:00", "1d12h": "03-28 20:00", "1D 12h\r\n": "03-28 20:00",
		"2026-03-29": "03-29 00:00", " 2026-03-29  22:15 ": "03-29 22:15", "2026-03-29t22:15:00z": "03-30 00:15", "2026-03-29T22:15:00-05:00": "03-30 05:15",
		"07:00": "03-30 07:00", "08:00": "03-29 08:00", "Yesterday 18:00": "03-29 18:00", "fri 6pm": "03-27 18:00", "mon 07:30": "03-30 07:30", "mon 09:00": "03-23 09:00",
	} {
		if at, err := ParseSince(text, now); err != nil || at.In(now.Location()).Format("01-02 15:04") != want {
			t.Errorf("%q gives %v, %v; want %s", text, at, err, want)
		}
	}
	for text, says := range map[string]string{
		"0": "above zero", "0h": "above zero", "0d": "above zero", "-2h": "above zero", "0001-01-01T00:00:00Z": "1970",
		"today 09:00": "not in the past", "2026-03-31": "not in the past", "2026-03-30T06:00:00Z": "not in the past",
		"": "yesterday 18:00", "12": "yesterday 18:00", "-2d": "yesterday 18:00", "2026-02-30": "yesterday 18:00", "99999999999h": "yesterday 18:00",
	} {
		if at, err := ParseSince(text, now); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q gives %v, %v; want %q", text, at, err, says)
		}
	}
}
