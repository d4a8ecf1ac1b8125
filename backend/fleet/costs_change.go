package fleet

import (
	"context"
	"slices"

	"pooldeck/backend"
)

// Price runs a sum for each of some pools as a plan has read them, and gives for each why it came
// to nothing, or nil. Under a ctx that has ended it makes no call, and goes by the cache.
func (f *Fleet) Price(ctx context.Context, pools []*backend.Pool, sum PriceSum) []error {
	return f.runSums(ctx, f.asBilled(ctx, pools), sum)
}

// asBilled adds what a read of one pool lacks: its cluster's word on its machines, or for a definition its twin's.
func (f *Fleet) asBilled(ctx context.Context, pools []*backend.Pool) []*backend.Pool {
	rows := f.Snapshot().Pools
	billed := billedPools(pools, rows)
	f.mu.Lock()
	// The console has every row already, and a search that is cut short would mark some stale.
	search := !f.keepsPrices && ctx.Err() == nil
	f.mu.Unlock()
	if wanting := slices.DeleteFunc(slices.Clone(billed), func(pool *backend.Pool) bool { return pool.Manages == "" }); search {
		billed = billedPools(billed, f.searchTwins(ctx, wanting, func(*source, backend.Ref) bool { return false }))
	}
	inside := map[backend.Ref]*backend.ClusterFacts{}
	for _, row := range rows {
		if !row.Stale {
			inside[row.Ref] = row.Inside
		}
	}
	for i, read := range pools {
		pool := *billed[i]
		pool.Inside = inside[pool.Ref]
		// A twin that is behind its definition, or has already followed the write, tells only the kind of its machines.
		if read.Manages != "" && pool.Sizes.Desired != read.Sizes.Desired {
			pool.Members, pool.Inside, pool.Total = nil, nil, read.Sizes.Desired
		}
		billed[i] = &pool
	}
	return billed
}
