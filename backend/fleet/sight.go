package fleet

import (
	"context"
	"errors"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/kubeauth"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/kube"
)

const (
	// signInPatience starts anew whenever any sign-in gets further, since they
	// queue for a plugin or within the cloud's call budget.
	signInPatience = 5 * time.Second
	// failureLasts keeps one command from waiting twice on a silent cluster.
	failureLasts = 30 * time.Second
)

// ErrCloudOnly is why a source that keeps out of its clusters has no word from them.
var ErrCloudOnly = &backend.Error{
	Kind: backend.KindUnsupported, Message: "the source stays out of its clusters",
	Remedy: "run without --cloud-only, and without cloudOnly in its config",
}

// ErrUnmatched is why a cluster that answers cannot speak for a pool.
var ErrUnmatched = &backend.Error{
	Kind: backend.KindUnsupported, Message: "the cluster's nodes cannot be matched to the pool's machines",
	Remedy: "let the cloud list the machines, and check that the context is this cluster's and that its nodes have a providerID",
}

// sight is a cluster's last answer, or why there is none. Before either it is zero.
type sight struct {
	inventory    *kube.Inventory
	failure      *backend.Error
	began, ended time.Time
}

// of is the inventory, if it can speak for a pool.
func (s sight) of(pool *backend.Pool) *kube.Inventory {
	if s.inventory == nil || !pool.HasNodes() || !s.inventory.CanMatch(*pool) {
		return nil
	}
	return s.inventory
}

// whyNot is for a pool that the sight cannot speak for.
func (s sight) whyNot() *backend.Error {
	if s.inventory != nil {
		return ErrUnmatched
	}
	return s.failure
}

// inside is what is known from within one cluster. Fleet.mu guards it.
type inside struct {
	sight
	cpu kube.CPURequests
	// asking is closed when the census under way has ended.
	asking chan struct{}
	// follower is set while [Fleet.Run] keeps the sight current.
	follower *follower
	// twinSought is when other sources were last searched for its pools.
	twinSought time.Time
}

// insideOf needs Fleet.mu.
func (f *Fleet) insideOf(ref backend.Ref) *inside {
	ref = ref.ClusterRef()
	if f.insides[ref] == nil {
		f.insides[ref] = &inside{}
	}
	return f.insides[ref]
}

// sightOf needs Fleet.mu.
func (f *Fleet) sightOf(source *source, ref backend.Ref) sight {
	if source.CloudOnly {
		return sight{failure: ErrCloudOnly}
	}
	known := f.insideOf(ref)
	view := known.sight
	if view.inventory != nil && known.cpu != nil {
		view.inventory = view.inventory.WithCPU(known.cpu)
	}
	return view
}

// current reports whether the sight will do for someone who wants one no older than since.
func (i *inside) current(since time.Time) bool {
	switch {
	case i.ended.IsZero():
		return false
	case i.follower != nil && (i.inventory == nil || i.inventory.WatchErr == nil):
		return true
	case i.failure != nil:
		return time.Since(i.ended) < failureLasts
	}
	// Polling a large cluster must leave it most of its time.
	return !i.ended.Before(since) || time.Since(i.ended) < 4*i.ended.Sub(i.began)
}

// look gives a sight of the cluster that ref is or is in. Callers share one census.
func (f *Fleet) look(ctx context.Context, source *source, ref backend.Ref, since time.Time) sight {
	f.mu.Lock()
	known := f.insideOf(ref)
	asking, needed := known.asking, !source.CloudOnly && !known.current(since)
	if needed && asking == nil {
		known.asking = make(chan struct{})
	}
	f.mu.Unlock()

	if needed && asking == nil {
		view := f.takeCensus(ctx, ref.ClusterRef())
		f.update(func() {
			close(known.asking)
			known.asking = nil
			// A watch may have had news meanwhile, and a caller that gave up has learnt nothing.
			if !known.ended.After(view.began) && ctx.Err() == nil {
				known.sight = view
				source.rejudge(ref)
			}
		})
	} else if needed {
		pause(ctx, asking, readTimeout)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sightOf(source, ref)
}

func (f *Fleet) takeCensus(ctx context.Context, ref backend.Ref) sight {
	ctx, cancel := context.WithTimeout(kubeauth.Unasked(ctx), readTimeout)
	defer cancel()
	client, err := f.connectBriefly(ctx, ref)
	view := sight{began: time.Now()}
	if err == nil {
		view.inventory, err = client.Census(ctx)
	}
	view.failure, view.ended = asFailure(err), time.Now()
	return view
}

func (f *Fleet) connectBriefly(ctx context.Context, ref backend.Ref) (*kube.Client, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for left := signInPatience; left > 0 && wire.Sleep(ctx, left) == nil; {
			f.mu.Lock()
			left = signInPatience - time.Since(f.signedIn)
			f.mu.Unlock()
		}
		cancel(kubeauth.ErrTooSlow)
	}()
	client, err := f.connect(ctx, ref)
	if errors.Is(context.Cause(ctx), kubeauth.ErrTooSlow) && err != nil && backend.KindOf(err) != backend.KindLogin {
		err = &backend.Error{Kind: backend.KindUnreachable, Message: "the cloud did not give a way into the cluster in time", Remedy: "try again, or name a kubeconfig context for it"}
	}
	return client, err
}

// noteSignIn says that a sign-in has got further, unless it was only given up.
func (f *Fleet) noteSignIn(ctx context.Context) {
	if ctx.Err() == nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.signedIn = time.Now()
	}
}
