package fleet

import (
	"context"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/kubeauth"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/kube"
)

const (
	tendSettle = 50 * time.Millisecond
	// The cursor must rest this long in a cluster before all its pods are read.
	viewRest = 300 * time.Millisecond
)

// follower is a goroutine that watches a cluster.
type follower struct {
	stop context.CancelFunc
	wake chan struct{}
}

// SetClusterInView tells the fleet which cluster is in view, and so has all its pods read.
// Of several, it takes the first that can be reached.
func (f *Fleet) SetClusterInView(clusters ...backend.Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(clusters, f.inView) {
		f.inView = clusters
		signal(f.untended)
	}
}

// tender keeps a watch on each listed cluster, and its pools judged.
type tender struct {
	*Fleet
	group *spawn.Group
	// viewed is the cluster whose pods are followed, until stopViewing.
	viewed      *inside
	stopViewing context.CancelFunc
	// rechecks holds a token for each read under way, by source.
	rechecks map[*source]chan struct{}
}

func (f *Fleet) tend(ctx context.Context, group *spawn.Group) {
	t := &tender{Fleet: f, group: group, stopViewing: func() {}, rechecks: map[*source]chan struct{}{}}
	for _, source := range f.sources {
		t.rechecks[source] = make(chan struct{}, poolsPerRound)
	}
	for ctx.Err() == nil {
		next := t.round(ctx)
		pause(ctx, f.untended, time.Until(next))
		_ = wire.Sleep(ctx, tendSettle)
	}
}

// round returns when the next one is due, if nothing changes before.
func (t *tender) round(ctx context.Context) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	next, listed := time.Now().Add(time.Hour), map[*inside]bool{}
	for _, source := range t.sources {
		for _, region := range source.regions {
			for _, rows := range region.clusters {
				known := t.insideOf(rows.cluster.Ref)
				listed[known] = true
				if known.follower == nil && !source.CloudOnly && rows.hasNodes() {
					t.startFollowing(ctx, source, rows.cluster.Ref, known)
				}
				judged := t.judged(source, rows)
				next = earliest(next, judged.next, t.recheck(ctx, source, judged.doubted))
			}
		}
	}
	for ref, known := range t.insides {
		if !listed[known] && known.follower != nil {
			t.forget(ref)
		}
	}
	t.followView(ctx)
	return next
}

// forget drops all that was learnt inside a cluster, and needs Fleet.mu.
func (f *Fleet) forget(cluster backend.Ref) {
	if follower := f.insides[cluster].follower; follower != nil {
		follower.stop()
	}
	delete(f.insides, cluster)
	delete(f.clients, cluster)
}

// wakeFollowers has a source's clusters that failed tried again, and needs Fleet.mu.
func (f *Fleet) wakeFollowers(source *source) {
	for ref, known := range f.insides {
		if ref.Source == source.Name && known.follower != nil && known.failure != nil {
			signal(known.follower.wake)
		}
	}
}

func (t *tender) startFollowing(ctx context.Context, source *source, ref backend.Ref, known *inside) {
	ctx, stop := context.WithCancel(kubeauth.Unasked(ctx))
	wake := make(chan struct{}, 1)
	known.follower = &follower{stop: stop, wake: wake}
	see := func(view sight) {
		view.began, view.ended = time.Now(), time.Now()
		t.update(func() {
			known.sight = view
			source.rejudge(ref)
		})
	}
	t.group.Go(func() {
		for failures := 0; ; failures++ {
			client, err := t.connect(ctx, ref)
			if err == nil {
				err = client.WatchCensus(ctx, func(inventory *kube.Inventory) {
					failures = 0
					see(sight{inventory: inventory})
				})
			}
			if ctx.Err() != nil {
				return
			}
			failure, retry := asFailure(err), t.retryAfter(failures)
			see(sight{failure: failure})
			if !failure.Kind.Transient() {
				t.disconnect(ref)
				retry = kube.RefusalRetry
			}
			pause(ctx, wake, retry)
		}
	})
}

// recheck reads pools again whose rows disagree with their nodes. It returns when to look again, if ever.
func (t *tender) recheck(ctx context.Context, source *source, doubted []backend.Ref) (next time.Time) {
	for _, ref := range doubted {
		seen, turns := t.traceOf(ref), t.rechecks[source]
		if time.Since(seen.rechecked) >= roundEvery && len(turns) < cap(turns) {
			turns <- struct{}{}
			seen.rechecked = time.Now()
			view := t.sightOf(source, ref)
			t.group.Go(func() {
				defer func() { <-turns }()
				if pool, err := t.ReadPool(ctx, ref); err == nil {
					t.date(ctx, source, pool, view)
				} else {
					pause(ctx, nil, t.refresh) // the next listing reports a source that is failing
				}
			})
		}
		next = time.Now().Add(time.Second)
	}
	return next
}

func (t *tender) followView(ctx context.Context) {
	var ref backend.Ref
	var wanted *inside
	for _, candidate := range slices.Backward(t.inView) {
		if known := t.insides[candidate]; known != nil && known.inventory != nil && known.inventory.KnowsPods() {
			ref, wanted = candidate, known
		}
	}
	if wanted == t.viewed {
		return
	}
	t.stopViewing()
	t.viewed = wanted
	source, err := t.source(ref.Source)
	if err != nil {
		return
	}
	ctx, t.stopViewing = context.WithCancel(kubeauth.Unasked(ctx))
	t.group.Go(func() {
		told := false
		see := func(requests kube.CPURequests) {
			if requests != nil || told {
				t.update(func() {
					wanted.cpu, told = requests, requests != nil
					source.rejudge(ref)
				})
			}
		}
		for rest := viewRest; wire.Sleep(ctx, rest) == nil; rest = kube.PollEvery {
			if client, err := t.connect(ctx, ref); err == nil {
				_ = client.WatchCPU(ctx, see) // the census says what is wrong with the cluster
			}
			see(nil)
		}
	})
}
