package fleet

import (
	"context"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

const (
	// firstViewPatience is how long the first view waits for the slower sources and clusters.
	firstViewPatience = 3 * time.Second
	// viewEvery folds the changes that come together into one view.
	viewEvery = 500 * time.Millisecond
)

// View is the part of the fleet that passes a filter, at one moment.
type View struct {
	// Pools were read in this run, and their clusters have answered or failed to. They are in order of address.
	Pools []*backend.Pool
	// These were in the Pools of an earlier view. Unmatched no longer pass the filter, Gone are
	// lacking from a whole listing of their place, and Stale cannot be read. Each is given once.
	Unmatched, Gone, Stale []*backend.Pool
	// Unread are the regions that fail now, and Obstacles what clusters withhold, by source.
	Unread    []Failure
	Obstacles map[string][]Obstacle
}

// Follow keeps the sources that a filter may match in current, as [Fleet.Run] does, and calls show whenever
// they may have changed. It ends with ctx, with an error of show, or with a slip in the filter.
func (f *Fleet) Follow(ctx context.Context, match filter.Filter, show func(View) error) error {
	if err := match.Check(filter.Scope{Sources: f.SourceNames(), Any: func(filter.Filter) bool { return true }}); err != nil {
		return err
	}
	sources := slices.DeleteFunc(slices.Clone(f.sources), func(source *source) bool { return !match.MayMatch(source.Type, placeOf(source.Name, "")) })
	if slices.ContainsFunc(sources, func(source *source) bool { return source.Defines }) {
		sources = f.sources // any of them may have its twins
	}
	ctx, stop := context.WithCancel(ctx)
	running := spawn.Group{OnPanic: stop}
	defer running.Wait()
	defer stop()
	running.Go(func() { f.run(ctx, sources) })

	for began := time.Now(); ctx.Err() == nil && time.Since(began) < firstViewPatience && f.awaitsAny(match); {
		spawn.Pause(ctx, f.changed, firstViewPatience-time.Since(began))
	}
	first := f.Snapshot()
	rows := Listing{Pools: first.Pools, Clusters: first.Clusters}
	if err := match.Check(filter.Scope{Sources: f.SourceNames(), Any: rows.has, Partial: !first.listedWhole()}); err != nil {
		return err
	}
	for shown := (viewed{}); ctx.Err() == nil; {
		// A read that was cut short is no news.
		if view := shown.next(f, match); ctx.Err() == nil {
			if err := show(view); err != nil {
				return err
			}
		}
		_ = wire.Sleep(ctx, viewEvery)
		spawn.Pause(ctx, f.changed, f.refresh)
	}
	return nil
}

// awaitsAny reports whether a listing, a cluster's nodes or pods, or a price is yet to come.
func (f *Fleet) awaitsAny(match filter.Filter) bool {
	snapshot := f.Snapshot()
	f.mu.Lock()
	priced := f.keepsPrices
	f.mu.Unlock()
	return slices.ContainsFunc(snapshot.Pools, func(pool *backend.Pool) bool {
		awaitsPods := pool.Inside != nil && !pool.Inside.Pending.Known && len(pool.Inside.Limits) == 0 && !traitsUnknown(pool)
		return !pool.Stale && match.MayMatch(pool.Provider, pool.Ref) && (awaitsPods || priced && pool.Cost == nil && pool.Unpriced == "")
	}) || slices.ContainsFunc(snapshot.Sources, func(source SourceStatus) bool {
		loading := slices.ContainsFunc(source.Regions, func(region RegionStatus) bool { return region.Loading })
		return match.MayMatch(source.Type, placeOf(source.Name, "")) && (loading || len(source.Awaited) > 0)
	})
}

func (s *Snapshot) listedWhole() bool {
	return !slices.ContainsFunc(s.Sources, func(source SourceStatus) bool {
		return slices.ContainsFunc(source.Regions, func(region RegionStatus) bool { return region.Loading || region.Failure != nil })
	})
}

// viewed is the last row of each pool that views have given, and not taken back.
type viewed map[backend.Ref]*backend.Pool

func (v viewed) next(f *Fleet, match filter.Filter) View {
	snapshot := f.Snapshot()
	view, live := View{Obstacles: map[string][]Obstacle{}}, make(map[backend.Ref]bool, len(snapshot.Pools))
	match = match.Among(snapshot.Pools)
	for _, pool := range snapshot.Pools {
		live[pool.Ref] = !pool.Stale
		switch {
		case pool.Stale, pool.Inside == nil && pool.Unasked == nil: // the cloud's word alone might be a false "ok"
		case match.Match(pool):
			view.Pools, v[pool.Ref] = append(view.Pools, pool), pool
		case v[pool.Ref] != nil:
			view.Unmatched = append(view.Unmatched, pool)
			delete(v, pool.Ref)
		}
	}
	for ref, last := range v {
		switch {
		case live[ref]:
		case f.gone(ref):
			view.Gone = append(view.Gone, last)
			delete(v, ref)
		case !last.Stale:
			stale := *last
			stale.Stale = true
			view.Stale, v[ref] = append(view.Stale, &stale), &stale
		}
	}
	for _, pools := range [][]*backend.Pool{view.Pools, view.Unmatched, view.Gone, view.Stale} {
		sortPools(pools)
	}
	for _, source := range snapshot.Sources {
		for _, region := range source.Regions {
			if region.Failure != nil && match.MayMatch(source.Type, placeOf(source.Name, region.Name)) {
				view.Unread = append(view.Unread, Failure{Source: source.Name, Region: region.Name, Err: region.Failure})
			}
		}
		view.Obstacles[source.Name] = slices.DeleteFunc(slices.Clone(source.Obstacles), func(obstacle Obstacle) bool {
			return obstacle.Err == ErrCloudOnly || !slices.ContainsFunc(obstacle.Clusters, func(cluster string) bool {
				return match.MayMatch(source.Type, backend.Ref{Address: backend.Address{Source: source.Name, Cluster: cluster}})
			})
		})
	}
	return view
}

// gone reports whether the last whole listing of a pool's place lacks it. Rows also go when a source's login changes.
func (f *Fleet) gone(ref backend.Ref) bool {
	source, _ := f.source(ref.Source) // it has listed the pool
	f.mu.Lock()
	defer f.mu.Unlock()
	rows := source.rowsOf(ref)
	switch {
	case rows == nil:
		return slices.ContainsFunc(source.regions, func(r *region) bool {
			return (r.name == ref.Region || r.name == "") && r.failure == nil && !r.read.IsZero()
		})
	case indexOf(rows.pools, ref) >= 0:
		return false
	case !ref.Kind.OptIn():
		return !rows.partial
	}
	read, ended := rows.reads[ref.Kind]
	return ended && read.failure == nil
}
