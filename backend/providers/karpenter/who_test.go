package karpenter_test

import (
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/store"
)

func TestEventsNameTheFieldManager(t *testing.T) {
	onEdge(t, func(f *fixture) {
		f.wantOutcome(f.try(f.limit("kiosks", "cpu=48"), time.Minute), store.Succeeded)
		pool := f.pool("kiosks")
		var edits []string
		for _, event := range must(must(f.Fleet.APIOf(pool.Ref)).(backend.Historian).Events(f.Context(), *pool)) {
			if event.By != "" {
				edits = append(edits, event.Summary+" by "+event.By)
			}
		}
		f.equal("edits", edits, "[NodePool edited by pooldeck NodePool created by kubectl-client-side-apply]")
	})
}

func TestTheClusterSaysWhoIsCalling(t *testing.T) {
	onEdge(t, func(f *fixture) {
		client := must(f.Fleet.Kube(f.Context(), f.pool("kiosks").ClusterRef()))
		f.kube.Deny("*")
		f.equal("user", must(client.Identity(f.Context())), "sandbox")
		f.kube.Silence(true)
		f.equal("user, without a call", must(client.Identity(f.Context())), "sandbox")
	})
}

func TestTheJournalKeepsTheClustersUserNotTheClouds(t *testing.T) {
	inStudio(t, func(f *fixture) {
		f.equal("identity", f.try(f.limit("encoders", "cpu=96"), time.Minute).Identity, "sandbox")
	})
}
