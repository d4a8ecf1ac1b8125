package kubesim

import (
	"sync"
	"time"
)

// alarm lets watches sleep until something can have changed. It has its own
// lock, because a cloud sets it while the cluster may be waiting for that cloud.
type alarm struct {
	mu   sync.Mutex
	due  time.Time // zero when nothing is expected
	rung chan struct{}
}

// set keeps only the earliest time: catching up finds the later ones again.
func (a *alarm) set(at time.Time) {
	a.mu.Lock()
	sooner := a.due.IsZero() || at.Before(a.due)
	if sooner {
		a.due = at
	}
	a.mu.Unlock()
	if sooner {
		a.ring()
	}
}

func (a *alarm) clear() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.due = time.Time{}
}

// ring has every sleeper look again.
func (a *alarm) ring() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.rung != nil {
		close(a.rung)
		a.rung = nil
	}
}

// next gives a channel that the next ring closes, and the time that is set.
func (a *alarm) next() (rung <-chan struct{}, due time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.rung == nil {
		a.rung = make(chan struct{})
	}
	return a.rung, a.due
}
