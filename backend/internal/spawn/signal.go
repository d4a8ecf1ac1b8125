package spawn

import (
	"context"
	"time"
)

// Signal wakes one goroutine. Notices that come before it has woken are folded into one.
type Signal chan struct{}

// NewSignal makes a signal with no notice waiting.
func NewSignal() Signal { return make(Signal, 1) }

// Notify never waits.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Pause waits for length, and reports whether wake or the end of ctx cut it short.
func Pause(ctx context.Context, wake <-chan struct{}, length time.Duration) bool {
	select {
	case <-time.After(length):
		return false
	case <-wake:
	case <-ctx.Done():
	}
	return true
}
