// Package streak dates a failure that a cloud keeps retrying, from the cloud's own history.
package streak

import (
	"sync"
	"time"
)

// Pages is how far back a history is read.
const Pages = 5

// Failures further apart than this belong to different tries at growing.
const longestPause = 6 * time.Hour

// Attempt is a try that has ended.
type Attempt struct {
	At     time.Time
	Failed bool
}

// History is the latest attempts, newest first.
type History struct {
	Attempts []Attempt
	// Whole is true if the cloud has no older ones.
	Whole bool
}

// Streak is a run of failures with no success between them.
type Streak struct {
	First, Last time.Time
	// OrEarlier is true if it may go back further than was read.
	OrEarlier bool
}

// Latest is the newest streak.
func (h History) Latest() Streak {
	var s Streak
	for _, attempt := range h.Attempts {
		switch begun := !s.Last.IsZero(); {
		case begun && (!attempt.Failed || s.First.Sub(attempt.At) > longestPause):
			return s
		case begun:
			s.First = attempt.At
		case attempt.Failed:
			s.First, s.Last = attempt.At, attempt.At
		}
	}
	s.OrEarlier = !h.Whole
	return s
}

// Log remembers each group's streak, so that a long one is read back only once.
type Log struct{ byGroup sync.Map }

// Date gives a group's newest streak. It calls longer only if recent does not reach its start.
func (l *Log) Date(group string, recent History, longer func() History) Streak {
	s := recent.Latest()
	if s.OrEarlier {
		remembered, _ := l.byGroup.Load(group)
		older, _ := remembered.(Streak)
		if older.Last.Before(s.First) {
			older = longer().Latest()
		}
		if !older.Last.Before(s.First) && !older.First.After(s.First) {
			s.First, s.OrEarlier = older.First, older.OrEarlier
		}
	}
	l.byGroup.Store(group, s)
	return s
}
