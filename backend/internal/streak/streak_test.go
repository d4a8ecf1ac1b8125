package streak

import (
	"testing"
	"time"
)

func hour(n int) time.Time { return time.Unix(int64(n)*3600, 0) }

// history takes the hours of attempts, negative for those that succeeded.
func history(whole bool, hours ...int) History {
	h := History{Whole: whole}
	for _, n := range hours {
		h.Attempts = append(h.Attempts, Attempt{At: hour(max(n, -n)), Failed: n > 0})
	}
	return h
}

func TestLatest(t *testing.T) {
	for name, test := range map[string]struct {
		History
		want Streak
	}{
		"ended by a success": {history(false, 9, 8, -7, 6), Streak{hour(8), hour(9), false}},
		"ended by a pause":   {history(false, 30, 29, 5), Streak{hour(29), hour(30), false}},
		"all there is":       {history(true, 9, 8), Streak{hour(8), hour(9), false}},
		"all that was read":  {history(false, 9, 8), Streak{hour(8), hour(9), true}},
	} {
		if got := test.Latest(); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestALongStreakIsReadBackOnce(t *testing.T) {
	var log Log
	reads := 0
	longer := func() History {
		reads++
		if reads > 1 {
			return History{} // the read fails
		}
		return history(false, 9, 8, 7, 6, -5)
	}
	log.Date("g", history(false, 9, 8), longer)
	if got := log.Date("g", history(false, 10, 9), longer); got != (Streak{hour(6), hour(10), false}) || reads != 1 {
		t.Errorf("got %v after %d reads", got, reads)
	}
	// A launch may have succeeded while nobody looked.
	if got := log.Date("g", history(false, 14, 13), longer); got != (Streak{hour(13), hour(14), true}) {
		t.Errorf("got %v", got)
	}
}
