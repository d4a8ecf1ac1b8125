package ops

import (
	"context"
	"sync"
	"time"

	"pooldeck/backend"
)

// longestSigning is how long after a batch starts its operations may still wait to learn who signed them.
const longestSigning = 2 * time.Second

// askIdentities begins to ask each source's cloud whose login it is, so that no write waits to be sent.
// What it returns gives the answer for a step, or "" where there is none.
func (r *Runner) askIdentities(steps []*Step) func(*Step) string {
	answers := map[string]func() string{}
	for _, step := range steps {
		signer, ok := r.providerOf(step.Ref).(backend.Signer)
		if !ok || answers[step.Ref.Source] != nil || !r.signsFor(step) {
			continue
		}
		answers[step.Ref.Source] = sync.OnceValue(func() string {
			ctx, cancel := context.WithTimeout(r.life, longestSigning)
			defer cancel()
			identity, _ := signer.Identity(ctx) // the journal has the login's fingerprint all the same
			return identity
		})
		go answers[step.Ref.Source]()
	}
	return func(step *Step) string {
		if answer := answers[step.Ref.Source]; answer != nil && r.signsFor(step) {
			return answer()
		}
		return ""
	}
}

// signsFor is false of a write that goes to a cloud's cluster alone, perhaps by another login.
func (r *Runner) signsFor(step *Step) bool {
	_, isCloud := r.providerOf(step.Ref).(backend.NodeLister)
	if step.Ref.Kind == backend.InCluster {
		return !isCloud
	}
	return step.Action == backend.Replace || !step.Action.OnNodes()
}
