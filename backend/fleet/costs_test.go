package fleet_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

func priceCalls(clouds *rig.Rig) int {
	return clouds.AWS.Calls("pricing:GetProducts") + clouds.AWS.Calls("ec2:DescribeSpotPriceHistory")
}

func TestAListingAsksOnceForEachTypeAndRegionAndThenNeverAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clouds := rig.New(t, sandbox.Options{Clouds: []string{"eks"}, Pools: 40, Regions: 2, Clusters: 2})
		first := clouds.Start("laptop").Fleet
		pools := first.Pools(t.Context(), filter.Filter{}).Pools
		if calls := priceCalls(clouds); calls > 0 {
			t.Fatalf("a plain listing made %d price calls", calls)
		}
		kinds := map[backend.PriceQuery]bool{}
		for _, pool := range pools {
			kinds[backend.PriceQuery{Region: pool.Region, Type: pool.InstanceTypes[0], Spot: pool.Spot}] = true
		}
		cold, notes := first.WithCosts(t.Context(), pools)
		warm, _ := clouds.Start("laptop").Fleet.WithCosts(t.Context(), pools)
		if total := backend.TotalCost(cold); total.Unpriced > 0 || len(notes) > 0 || total.String() != backend.TotalCost(warm).String() {
			t.Errorf("%s, then %s: %v", total, backend.TotalCost(warm), notes)
		}
		if calls := priceCalls(clouds); calls != len(kinds) {
			t.Errorf("%d calls for %d prices", calls, len(kinds))
		}
	})
}

func TestAMissingRightIsSaidOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clouds := rig.New(t, sandbox.Options{Clouds: []string{"eks"}, Pools: 40, Regions: 2, Clusters: 2})
		clouds.AWS.Deny("pricing:GetProducts")
		all := clouds.Start("laptop").Fleet
		pools, notes := all.WithCosts(t.Context(), all.Pools(t.Context(), filter.Filter{}).Pools)
		if len(notes) != 1 || !strings.Contains(notes[0], "pricing:GetProducts") {
			t.Errorf("notes: %q", notes)
		}
		for _, pool := range pools {
			if (pool.Cost != nil) != pool.Spot {
				t.Errorf("%s, spot %t, costs %v", pool.Pool, pool.Spot, pool.Cost)
			}
		}
	})
}

func TestSnapshotsGainCostsThatAreNeverSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clouds := rig.New(t, sandbox.Options{Clouds: []string{"eks"}, Pools: 8})
		console := clouds.Start("laptop").Fleet
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { console.Run(ctx) })
		running.Go(func() { console.KeepPrices(ctx) })
		time.Sleep(5 * time.Second)
		if pools := console.Snapshot().Pools; len(pools) != 8 || backend.TotalCost(pools).Unpriced != 8 {
			t.Errorf("the first snapshot has %d rows, costing %s", len(pools), backend.TotalCost(pools))
		}
		time.Sleep(5 * time.Second)
		asked := priceCalls(clouds)
		time.Sleep(2 * time.Minute)
		if total := backend.TotalCost(console.Snapshot().Pools); total.Unpriced > 0 || priceCalls(clouds) != asked {
			t.Errorf("%s, after %d and then %d calls", total, asked, priceCalls(clouds))
		}
		stop()
		running.Wait()

		next := clouds.Start("laptop").Fleet
		next.Restore()
		saved := next.Snapshot().Pools
		priced, _ := next.WithCosts(t.Context(), saved)
		if len(saved) != 8 || slices.ContainsFunc(slices.Concat(saved, priced), func(pool *backend.Pool) bool { return pool.Cost != nil }) {
			t.Errorf("%d saved rows cost %s", len(saved), backend.TotalCost(priced))
		}
	})
}
