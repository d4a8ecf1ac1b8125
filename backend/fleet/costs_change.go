package fleet

import (
	"context"
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/prices"
)

// PriceSum works something out for a pool from quotes. It may be run more than once, and the last run counts.
type PriceSum func(i int, billed *backend.Pool, quotes prices.Quotes)

// Price runs a sum for each of some pools as a plan has read them, with the quotes that it could get.
// Under a ctx that has ended it makes no call, and goes by the cache.
func (f *Fleet) Price(ctx context.Context, pools []*backend.Pool, sum PriceSum) {
	billed := f.asBilled(ctx, pools)
	f.askPrices(ctx, billed, func(i int, quotes prices.Quotes) { sum(i, billed[i], quotes) })
	for i, pool := range billed {
		quotes := f.quotesFor(pool)
		if pool.Manages != "" {
			quotes = func(backend.PriceQuery) (backend.Quote, error) { return backend.Quote{}, errNoTwin }
		}
		sum(i, pool, quotes)
	}
}

// asBilled adds what a read of one pool lacks: its cluster's word on its machines, or for a definition its twin's.
func (f *Fleet) asBilled(ctx context.Context, pools []*backend.Pool) []*backend.Pool {
	rows := f.Snapshot().Pools
	billed := billedPools(pools, rows)
	if wanting := slices.DeleteFunc(slices.Clone(billed), func(pool *backend.Pool) bool { return pool.Manages == "" }); ctx.Err() == nil {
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
