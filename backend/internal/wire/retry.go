package wire

import (
	"context"
	"math/rand/v2"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
)

const readTries = 4

// Read makes a call that is safe to repeat, trying again with back-off while
// it is throttled or unanswered.
func Read[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for try := 0; ; try++ {
		started := time.Now()
		value, err := call()
		kind := backend.KindOf(err)
		// A call that hung has cost enough already.
		passing := kind == backend.KindThrottled || kind == backend.KindUnreachable && time.Since(started) < dialTimeout
		if !passing || try == readTries-1 || Sleep(ctx, Backoff(try)) != nil {
			return value, err
		}
	}
}

// Backoff is the pause after a failed try, counted from 0: about a quarter of
// a second, doubling to about half a minute.
func Backoff(try int) time.Duration {
	pause := 250 * time.Millisecond << min(try, 7)
	return pause/2 + rand.N(pause/2)
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, pause time.Duration) error {
	if spawn.Pause(ctx, nil, pause) {
		return ctx.Err()
	}
	return nil
}
