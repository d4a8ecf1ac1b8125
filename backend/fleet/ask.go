package fleet

import (
	"context"
	"sync"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/kubeauth"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/kube"
)

// failureLasts keeps one command from waiting twice on a silent cluster.
const failureLasts = 30 * time.Second

// ErrCloudOnly is why a source that keeps out of its clusters has no word from them.
var ErrCloudOnly = backend.Errorf(backend.KindUnsupported, "the source is cloud-only, so Kubernetes is not read").
	WithRemedy("run without --cloud-only or, if the config sets cloudOnly, remove that")

// ErrUnmatched is why a cluster that answers cannot speak for a pool.
var ErrUnmatched = backend.Errorf(backend.KindUnsupported, "the cluster's nodes cannot be matched to the pool's machines").
	WithRemedy("allow this login to list the pool's instances, and check that the context is this cluster's and that its nodes have a providerID")

// errNoNodes is why a pool whose nodes cannot be told from its cluster's has no word from it.
func errNoNodes(pool *backend.Pool) *backend.Error {
	return backend.Errorf(backend.KindUnsupported, "%s", pool.Rules.WhyNot(backend.Cordon))
}

// clusterAnswer is a cluster's last answer, or why there is none. Before either it is zero.
type clusterAnswer struct {
	inventory    *kube.Inventory
	failure      *backend.Error
	began, ended time.Time
}

// inventoryFor is the inventory, if it can speak for a pool.
func (a clusterAnswer) inventoryFor(pool *backend.Pool) *kube.Inventory {
	if a.inventory == nil || !pool.HasNodes() || !a.inventory.CanMatch(*pool) {
		return nil
	}
	return a.inventory
}

// clusterState is what is known from within one cluster. Fleet.mu guards it.
type clusterState struct {
	clusterAnswer
	cpu kube.CPURequests
	// asking is closed when the read under way has ended.
	asking chan struct{}
	// watch is set while [Fleet.Run] keeps the answer current.
	watch *clusterWatch
	// residents is nil until the watch has told of them. showing keeps two showings of it in order.
	residents *residentsHeard
	showing   sync.Mutex
	// signIn is set while a sign-in is under way.
	signIn *signIn
	// twinSought is when other sources were last searched for its pools.
	twinSought time.Time
}

// stateOf needs Fleet.mu.
func (f *Fleet) stateOf(ref backend.Ref) *clusterState {
	ref = ref.ClusterRef()
	if f.clusters[ref] == nil {
		f.clusters[ref] = &clusterState{}
	}
	return f.clusters[ref]
}

// answerOf needs Fleet.mu.
func (f *Fleet) answerOf(source *source, ref backend.Ref) clusterAnswer {
	if source.CloudOnly {
		return clusterAnswer{failure: ErrCloudOnly}
	}
	known := f.stateOf(ref)
	answer := known.clusterAnswer
	if answer.inventory != nil && known.cpu != nil {
		answer.inventory = answer.inventory.WithCPU(known.cpu)
	}
	return answer
}

// current reports whether the answer will do for someone who wants one no older than since.
func (s *clusterState) current(since time.Time) bool {
	switch {
	case s.ended.IsZero():
		return false
	case s.watch != nil && (s.inventory == nil || s.inventory.WatchErr == nil):
		return true
	case s.failure != nil:
		return time.Since(s.ended) < failureLasts
	}
	// Polling a large cluster must leave it most of its time.
	return !s.ended.Before(since) || time.Since(s.ended) < 4*s.ended.Sub(s.began)
}

// askCluster gives an answer from the cluster that ref is or is in. Callers share one read.
func (f *Fleet) askCluster(ctx context.Context, source *source, ref backend.Ref, since time.Time) clusterAnswer {
	f.mu.Lock()
	known := f.stateOf(ref)
	asking, needed := known.asking, !source.CloudOnly && !known.current(since)
	if needed && asking == nil {
		known.asking = make(chan struct{})
	}
	f.mu.Unlock()

	if needed && asking == nil {
		answer := f.readAnswer(ctx, ref.ClusterRef())
		f.update(func() {
			close(known.asking)
			known.asking = nil
			// A watch may have had news meanwhile, and a caller that gave up has learnt nothing.
			if !known.ended.After(answer.began) && ctx.Err() == nil {
				known.clusterAnswer = answer
				source.invalidate(ref)
			}
		})
	} else if needed {
		spawn.Pause(ctx, asking, readTimeout)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.answerOf(source, ref)
}

func (f *Fleet) readAnswer(ctx context.Context, ref backend.Ref) clusterAnswer {
	ctx, cancel := context.WithTimeout(kubeauth.InBackground(ctx), readTimeout)
	defer cancel()
	client, err := f.connectBriefly(ctx, ref)
	answer := clusterAnswer{began: time.Now()}
	if err == nil {
		answer.inventory, err = client.Overview(ctx)
	}
	answer.failure, answer.ended = asFailure(err), time.Now()
	return answer
}
