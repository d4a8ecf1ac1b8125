package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/prices"
)

const (
	// A command gives up on prices once none has come for PricePatience, and in any case after pricesTimeout.
	PricePatience = 3 * time.Second
	pricesTimeout = 30 * time.Second
	// repriceEvery is how often the console looks for quotes that have aged.
	repriceEvery = time.Minute
)

// WithCosts copies pools with their Cost, or why they have none. The notes, a sentence each, give every reason once.
func (f *Fleet) WithCosts(ctx context.Context, pools []*backend.Pool) (priced []*backend.Pool, notes []string) {
	rows := pools
	if slices.ContainsFunc(pools, func(pool *backend.Pool) bool { return pool.Twin != nil && pool.Manages != "" }) {
		rows = slices.Concat(pools, f.Snapshot().Pools) // a listing reads the twins that its filter leaves out
	}
	billed := billedPools(pools, rows)
	f.askPrices(ctx, billed, func(i int, quotes prices.Quotes) { _, _ = costOf(billed[i], quotes) })
	priced = make([]*backend.Pool, len(pools))
	for i, pool := range pools {
		cost, err := costOf(billed[i], f.quotesFor(billed[i]))
		priced[i] = withCost(pool, cost, overdue(err))
	}
	return priced, unpricedNotes(priced)
}

// billedPools puts, in the place of each definition, the pool among rows that has its machines.
func billedPools(pools, rows []*backend.Pool) []*backend.Pool {
	byUID := map[string]*backend.Pool{}
	for _, row := range slices.Backward(rows) {
		if !row.Stale && row.UID != "" {
			byUID[row.UID] = row
		}
	}
	return backend.Map(pools, func(pool *backend.Pool) *backend.Pool { return cmp.Or(byUID[pool.Manages], pool) })
}

var (
	errStale  = errors.New("what is known of it is out of date")
	errNoTwin = errors.New("no source shows the node group that it defines")
)

func costOf(pool *backend.Pool, quotes prices.Quotes) (*backend.Money, error) {
	switch {
	case pool.Stale:
		return nil, errStale
	case pool.Manages != "":
		return nil, errNoTwin
	}
	return prices.OfPool(pool, quotes)
}

// overdue is for an answer that will not be waited for any longer.
func overdue(err error) error {
	if errors.Is(err, prices.ErrAwaited) {
		return prices.ErrSilent
	}
	return err
}

func withCost(pool *backend.Pool, cost *backend.Money, err error) *backend.Pool {
	priced := *pool
	priced.Cost, priced.Unpriced = cost, ""
	if err != nil && !errors.Is(err, prices.ErrAwaited) {
		priced.Unpriced = err.Error()
	}
	return &priced
}

func unpricedNotes(pools []*backend.Pool) []string {
	names := map[string][]string{}
	for _, pool := range pools {
		if pool.Unpriced != "" {
			names[pool.Unpriced] = append(names[pool.Unpriced], pool.Cluster+"/"+pool.Pool)
		}
	}
	return backend.Map(slices.Sorted(maps.Keys(names)), func(why string) string {
		return fmt.Sprintf("No price for %s: %s", backend.Some(names[why]), why)
	})
}

// quotesFor is for a pool that the fleet has read.
func (f *Fleet) quotesFor(pool *backend.Pool) prices.Quotes {
	source, _ := f.source(pool.Source)
	return source.prices.Quote
}

// askPrices gets the quotes that a sum needs for each of some pools, from their own sources.
func (f *Fleet) askPrices(ctx context.Context, pools []*backend.Pool, sum func(i int, quotes prices.Quotes)) {
	ctx, cancel := context.WithTimeout(ctx, pricesTimeout)
	defer cancel()
	spawn.Each(f.sources, 0, func(source *source) {
		source.prices.Ask(ctx, prices.Wanted(func(quotes prices.Quotes) {
			for i, pool := range pools {
				if pool.Source == source.Name {
					sum(i, quotes)
				}
			}
		}), PricePatience)
	})
}

// KeepPrices has snapshots carry costs, and asks in the background for the prices that they lack, until ctx ends.
func (f *Fleet) KeepPrices(ctx context.Context) {
	f.update(func() { f.keepsPrices = true })
	spawn.Each(f.sources, 0, func(source *source) {
		for ctx.Err() == nil {
			f.mu.Lock()
			wanted := slices.Collect(maps.Keys(source.wantedPrices))
			f.mu.Unlock()
			source.prices.Ask(ctx, wanted, repriceEvery)
			spawn.Pause(ctx, source.wakePrices, repriceEvery)
		}
	})
}

// pricedRows is an evaluation's pools with their costs, as of one edition of the prices.
type pricedRows struct {
	pools   []*backend.Pool
	edition uint64
}

// priced needs Fleet.mu. Only snapshots get its rows, so no cost is ever saved with a listing.
func (f *Fleet) priced(source *source, e *evaluation) []*backend.Pool {
	if !f.keepsPrices {
		return e.pools
	}
	edition := f.prices.Edition()
	if e.priced.pools != nil && e.priced.edition == edition {
		return e.priced.pools
	}
	quotes := func(query backend.PriceQuery) (backend.Quote, error) {
		if !source.wantedPrices[query] {
			source.wantedPrices[query] = true
			source.wakePrices.Notify()
		}
		return source.prices.Quote(query)
	}
	e.priced = pricedRows{edition: edition, pools: backend.Map(e.pools, func(pool *backend.Pool) *backend.Pool {
		cost, err := costOf(pool, quotes)
		return withCost(pool, cost, err)
	})}
	return e.priced.pools
}
