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
	costs := make([]*backend.Money, len(pools))
	errs := f.runSums(ctx, billedPools(pools, rows), func(i int, billed *backend.Pool, quotes prices.Quotes) (err error) {
		costs[i], err = prices.OfPool(billed, quotes)
		return err
	})
	priced = make([]*backend.Pool, len(pools))
	for i, pool := range pools {
		priced[i] = withCost(pool, costs[i], prices.Overdue(errs[i]))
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

// unpriceable is why no quote could give a pool of the fleet a cost, or nil.
func (f *Fleet) unpriceable(pool *backend.Pool) error {
	source, _ := f.source(pool.Source)
	switch _, quotes := source.Provider.(backend.Pricer); {
	case pool.Stale:
		return errStale
	case pool.Manages != "":
		return errNoTwin
	case !quotes:
		return prices.ErrNoList
	}
	return nil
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

// PriceSum works something out from quotes for one of some pools. It is run once to learn which it needs, and then with them.
type PriceSum func(i int, billed *backend.Pool, quotes prices.Quotes) error

// runSums asks each pool's own source for what its sum needs, and gives for each why it came to nothing, or nil.
func (f *Fleet) runSums(ctx context.Context, pools []*backend.Pool, sum PriceSum) []error {
	ctx, cancel := context.WithTimeout(ctx, pricesTimeout)
	defer cancel()
	errs := backend.Map(pools, f.unpriceable)
	run := func(source *source, quotes prices.Quotes, keep bool) {
		for i, pool := range pools {
			if pool.Source != source.Name || errs[i] != nil {
				continue
			}
			if err := sum(i, pool, quotes); keep {
				errs[i] = err
			}
		}
	}
	spawn.Each(f.sources, 0, func(source *source) {
		source.prices.Ask(ctx, prices.Wanted(func(quotes prices.Quotes) { run(source, quotes, false) }), PricePatience)
	})
	// One source may have got what another was denied.
	for _, source := range f.sources {
		run(source, source.prices.Quote, true)
	}
	return errs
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
		if err := f.unpriceable(pool); err != nil {
			return withCost(pool, nil, err)
		}
		cost, err := prices.OfPool(pool, quotes)
		return withCost(pool, cost, err)
	})}
	return e.priced.pools
}
