package ops

import (
	"context"
	"time"

	"pooldeck/backend"
)

// longestSigning is how long after a batch starts its operations may still wait to learn who signed them.
const longestSigning = 2 * time.Second

// askIdentities begins to ask each cloud or cluster whose login it is, so that no write waits to be sent.
// What it returns gives the answer for a step, or "" where there is none.
func (r *Runner) askIdentities(steps []*Step) func(*Step) string {
	answers := map[backend.Ref]func() string{}
	for _, step := range steps {
		to := recipientOf(step)
		if answers[to] != nil {
			continue
		}
		// A channel, since waiting on a mutex would stop the clock of a test in synctest.
		ref, identity, answered := step.Ref, "", make(chan struct{})
		answers[to] = func() string {
			<-answered
			return identity
		}
		go func() {
			defer close(answered)
			ctx, cancel := context.WithTimeout(r.life, longestSigning)
			defer cancel()
			// Without an answer, the journal has the login's fingerprint all the same.
			if to.Cluster != "" {
				if client, err := r.fleet.Kube(ctx, ref); err == nil {
					identity, _ = client.Identity(ctx)
				}
			} else if signer, ok := r.providerOf(ref).(backend.Signer); ok {
				identity, _ = signer.Identity(ctx)
			}
		}()
	}
	return func(step *Step) string {
		if answer := answers[recipientOf(step)]; answer != nil {
			return answer()
		}
		return ""
	}
}

// recipientOf is a write's source, or its cluster if it goes there alone, perhaps by another login.
func recipientOf(step *Step) backend.Ref {
	if step.Ref.Kind == backend.InCluster || step.Action.OnNodes() && step.Action != backend.Replace {
		return step.Ref.ClusterRef()
	}
	return backend.Ref{Address: backend.Address{Source: step.Ref.Source}}
}
