package fleet

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"pooldeck/backend"
	"pooldeck/backend/filter"
)

// SourceNames lists the sources in the config's order.
func (f *Fleet) SourceNames() (names []string) {
	for _, source := range f.sources {
		names = append(names, source.Name)
	}
	return names
}

// listFor reads the places that a filter may match in, and checks it against what they hold.
func (f *Fleet) listFor(ctx context.Context, match filter.Filter, lacks []string) Listing {
	scope := filter.Scope{Sources: f.SourceNames(), Lacks: lacks, Any: func(filter.Filter) bool { return true }}
	if err := match.Check(scope); err != nil {
		return Listing{BadFilter: err}
	}
	var spared atomic.Bool
	listing := f.listAndJudge(ctx, func(provider string, place backend.Ref) bool {
		may := match.MayMatch(provider, place)
		spared.CompareAndSwap(false, !may)
		return may
	})
	// A word is no slip if it matches in a place that another word rules out.
	all := sync.OnceValue(func() Listing { return f.list(ctx, reach{includes: everywhere}) })
	scope.Partial = len(listing.Failures) > 0
	scope.Any = func(word filter.Filter) bool { return listing.has(word) || spared.Load() && all().has(word) }
	if err := match.Check(scope); err != nil {
		return Listing{BadFilter: err}
	}
	return listing
}

func (l Listing) has(match filter.Filter) bool {
	return slices.ContainsFunc(l.Clusters, match.MatchCluster) || slices.ContainsFunc(l.Pools, func(pool *backend.Pool) bool { return match.Match(pool) })
}
