package backend

import (
	"context"
	"errors"
)

// Challenge is a login's demand for a one-time code. No call waits for the
// answer: each fails at once with the same Challenge, until it is answered.
type Challenge struct {
	Login  string // for people: "profile prod"
	Device string
	// Answer signs in with a code, which is a secret. It may be called again if it fails.
	Answer func(ctx context.Context, code string) error
}

// Challenger is a provider whose login can need a one-time code.
type Challenger interface {
	// Challenge is what a call would now fail with, or nil.
	Challenge(ctx context.Context) *Challenge
}

// ChallengeIn is the challenge of the Error in err's chain, or nil.
func ChallengeIn(err error) *Challenge {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Challenge
	}
	return nil
}
