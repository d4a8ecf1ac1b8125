package wire

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// Session holds the outcome of a sign-in until it expires or is dropped.
type Session[T any] struct {
	// signingIn is a lock whose waiters can give up.
	signingIn *semaphore.Weighted
	held      atomic.Pointer[grant[T]]
}

type grant[T any] struct {
	value *T
	// expires is zero if only a refusal will tell.
	expires time.Time
}

// NewSession makes one that holds nothing yet.
func NewSession[T any]() *Session[T] { return &Session[T]{signingIn: semaphore.NewWeighted(1)} }

// Get signs in if it must, for one caller at a time.
func (s *Session[T]) Get(ctx context.Context, signIn func(context.Context) (value *T, expires time.Time, err error)) (*T, error) {
	if err := s.signingIn.Acquire(ctx, 1); err != nil {
		return nil, Unanswered(err, false)
	}
	defer s.signingIn.Release(1)
	if held := s.held.Load(); held != nil && (held.expires.IsZero() || time.Now().Before(held.expires)) {
		return held.value, nil
	}
	value, expires, err := signIn(ctx)
	if err != nil {
		return nil, err
	}
	s.held.Store(&grant[T]{value, expires})
	return value, nil
}

// Last is what is held, even if it has expired, or nil.
func (s *Session[T]) Last() *T { return cmp.Or(s.held.Load(), &grant[T]{}).value }

// Drop has the next Get sign in again, unless that has happened since refused was given out.
func (s *Session[T]) Drop(refused *T) {
	if held := s.held.Load(); held != nil && held.value == refused {
		s.held.CompareAndSwap(held, nil)
	}
}
