package fleet

import (
	"context"
	"slices"

	"pooldeck/backend"
)

// Asker puts a challenge to the user, and reports whether it was answered.
type Asker func(context.Context, *backend.Challenge) bool

// AskWith has reads ask for the code that their source needs, before their
// time starts to run. It must be called before any read.
func (f *Fleet) AskWith(ask Asker) { f.ask = ask }

// AskForCode asks for the code that a source needs, if any, and if there is someone
// to ask. Work that has a deadline never waits for a person.
func (f *Fleet) AskForCode(ctx context.Context, name string) {
	source, err := f.source(name)
	_, hurried := ctx.Deadline()
	if hurried || err != nil || f.ask == nil {
		return
	}
	if challenger, ok := source.Provider.(backend.Challenger); ok {
		// Each role in a chain may want its own.
		for challenge := challenger.Challenge(ctx); challenge != nil && f.ask(ctx, challenge); {
			challenge = challenger.Challenge(ctx)
		}
	}
}

// showChallenge has a source listed now, so that it shows the challenge that a single read has met.
func (f *Fleet) showChallenge(source *source, err error) {
	challenge := backend.ChallengeIn(err)
	if challenge == nil {
		return
	}
	f.mu.Lock()
	shown := slices.ContainsFunc(source.regions, func(region *region) bool { return region.failure != nil && region.failure.Challenge == challenge })
	f.mu.Unlock()
	if !shown {
		f.Refresh(source.Name)
	}
}
