package fleet

import (
	"context"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

const (
	// A large region is listed whole less often, because the cloud's rate limit
	// is shared with the user's autoscaler.
	poolsPerRefresh = 30
	mostRefreshes   = 10
	// Between listings, a round reads single pools: those that are changing,
	// and those that are failing or on screen and as old as the refresh time.
	roundEvery    = 5 * time.Second
	poolsPerRound = 10
	firstRetry    = 2 * time.Second
	watchDebounce = 200 * time.Millisecond
)

// Run keeps the fleet current until ctx ends. A panic in any of its goroutines
// becomes its own.
func (f *Fleet) Run(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group := spawn.Group{OnPanic: stop}
	group.Go(func() { f.tend(ctx, &group) })
	for _, source := range f.sources {
		group.Go(func() { f.follow(ctx, source, &group) })
	}
	group.Wait()
}

// Refresh has [Fleet.Run] list a source now, or every source if name is "".
func (f *Fleet) Refresh(name string) {
	f.update(func() {
		for _, source := range f.sources {
			if name != "" && source.Name != name {
				continue
			}
			signal(source.wake)
			f.wakeFollowers(source)
			for _, region := range source.regions {
				region.loading = true
				signal(region.wake)
			}
		}
	})
}

// SetPoolsOnScreen tells the fleet which pools are on screen, to keep those fresher.
func (f *Fleet) SetPoolsOnScreen(pools []backend.Ref) {
	focus := make(map[backend.Ref]bool, len(pools))
	for _, ref := range pools {
		focus[ref] = true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.focus = focus
}

func (f *Fleet) follow(ctx context.Context, source *source, group *spawn.Group) {
	f.restore(source)
	regions, failure := f.regionsOf(ctx, source)
	for failures := 0; failure != nil; failures++ {
		if pause(ctx, source.wake, f.retryAfter(failures)); ctx.Err() != nil {
			return
		}
		regions, failure = f.regionsOf(ctx, source)
	}
	watcher, watched := source.Provider.(backend.Watcher)
	if watched {
		group.Go(func() {
			watcher.Watch(ctx, func() {
				for _, region := range regions {
					signal(region.wake)
				}
			})
		})
	}
	for _, region := range regions {
		group.Go(func() {
			if watched {
				f.showFirstRows(ctx, source, region, watcher)
			}
			f.followRegion(ctx, source, region, watched)
		})
	}
}

func (f *Fleet) followRegion(ctx context.Context, source *source, region *region, watched bool) {
	for failures := 0; ctx.Err() == nil; {
		listing := f.listRegion(ctx, source, region, reach{includes: everywhere})
		interval := min(max(f.refresh*time.Duration(len(listing.Pools))/poolsPerRefresh, f.refresh), f.refresh*mostRefreshes)
		if len(listing.Failures) == 0 {
			failures = 0
		} else if len(listing.Pools) == 0 {
			interval = f.retryAfter(failures)
			failures++
		}
		if watched {
			_ = wire.Sleep(ctx, watchDebounce)
			pause(ctx, region.wake, min(interval, f.refresh))
			continue
		}
		next := time.Now().Add(interval)
		for !pause(ctx, region.wake, min(roundEvery, time.Until(next))) && time.Now().Before(next) {
			spawn.Each(f.duePools(source, region), 0, func(ref backend.Ref) {
				_, _ = f.ReadPool(ctx, ref) // the next listing reports a source that is failing
			})
		}
	}
}

func (f *Fleet) retryAfter(failures int) time.Duration {
	return min(firstRetry<<min(failures, 10), f.refresh)
}

// pause waits, and reports whether it was cut short.
func pause(ctx context.Context, wake <-chan struct{}, length time.Duration) bool {
	timer := time.NewTimer(length)
	defer timer.Stop()
	select {
	case <-timer.C:
		return false
	case <-wake:
	case <-ctx.Done():
	}
	return true
}

// duePools picks a round's pools, longest unread first.
func (f *Fleet) duePools(source *source, region *region) []backend.Ref {
	f.mu.Lock()
	defer f.mu.Unlock()
	var due []*backend.Pool
	for _, rows := range region.clusters {
		for _, pool := range f.judged(source, rows).pools {
			age := time.Since(pool.Seen)
			watchedClosely := pool.Health == backend.HealthFailing || f.focus[pool.Ref]
			if !pool.Stale && (changing(pool) && age >= roundEvery/2 || watchedClosely && age >= f.refresh) {
				due = append(due, pool)
			}
		}
	}
	slices.SortFunc(due, func(a, b *backend.Pool) int { return a.Seen.Compare(b.Seen) })
	refs := make([]backend.Ref, min(len(due), poolsPerRound))
	for i := range refs {
		refs[i] = due[i].Ref
	}
	return refs
}

// changing is false of a pool that is stuck, which would cost calls for ever.
func changing(pool *backend.Pool) bool {
	switch pool.State {
	case backend.StateCreating, backend.StateUpdating, backend.StateDeleting:
		return pool.Health != backend.HealthFailing
	}
	wanted := pool.Wanted()
	return pool.Health == backend.HealthOK && wanted.Known && pool.Machines.Known && pool.Machines != wanted
}
