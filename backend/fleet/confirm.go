package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/kube"
)

// Confirmed is a pool with its cluster's word, as far as that could be had.
type Confirmed struct {
	*backend.Pool
	// ReadyNodes leaves out the nodes whose machines are leaving or gone.
	ReadyNodes []kube.Node
}

// Confirm asks a pool's cluster about a pool that has just been read. It does
// not ask the cloud which machines are joining and which are down: see [Fleet.ConfirmWithAges].
func (f *Fleet) Confirm(ctx context.Context, pool *backend.Pool) Confirmed {
	return f.confirm(ctx, pool, false)
}

// ConfirmWithAges is [Fleet.Confirm] with the machines dated.
func (f *Fleet) ConfirmWithAges(ctx context.Context, pool *backend.Pool) Confirmed {
	return f.confirm(ctx, pool, true)
}

func (f *Fleet) confirm(ctx context.Context, pool *backend.Pool, dated bool) Confirmed {
	source, err := f.source(pool.Source)
	if err != nil || !pool.HasNodes() {
		return Confirmed{Pool: pool}
	}
	view := f.look(ctx, source, pool.Ref, pool.Seen.Add(-time.Second))
	if dated {
		f.date(ctx, source, pool, view)
	}
	f.mu.Lock()
	judged := f.judge(source, []*backend.Pool{pool}, view).pools[0]
	f.mu.Unlock()
	if needsTwin(judged) {
		if twin := f.readTwin(ctx, judged); twin != nil {
			through := f.confirm(ctx, twin, dated)
			if through.Inside != nil {
				return Confirmed{borrow(judged, through.Pool), through.ReadyNodes}
			}
			judged.Unasked = cmp.Or(through.Unasked, judged.Unasked)
		}
	}
	return Confirmed{judged, callRoll(pool, view.of(pool)).ready}
}

// judgeAll gives the pools of whole clusters the word of those clusters, which it asks all at once.
func (f *Fleet) judgeAll(ctx context.Context, read []*backend.Pool, since time.Time) []*backend.Pool {
	var judged collector
	spawn.Each(slices.Collect(maps.Values(byCluster(read))), 0, func(pools []*backend.Pool) {
		judged.add(Listing{Pools: f.judgeCluster(ctx, pools, since)})
	})
	sortPools(judged.Pools)
	return judged.Pools
}

func (f *Fleet) judgeCluster(ctx context.Context, pools []*backend.Pool, since time.Time) []*backend.Pool {
	source, err := f.source(pools[0].Source)
	if err != nil {
		return pools
	}
	var view sight
	if slices.ContainsFunc(pools, (*backend.Pool).HasNodes) {
		view = f.look(ctx, source, pools[0].Ref, since)
	}
	spawn.Each(pools, poolsPerRound, func(pool *backend.Pool) { f.date(ctx, source, pool, view) })
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.judge(source, pools, view).pools
}

// judgeListing adds to a listing all that the clusters say.
func (f *Fleet) judgeListing(ctx context.Context, listing *Listing, since time.Time) {
	listed := len(listing.Pools)
	pools := f.judgeAll(ctx, listing.Pools, since)
	pools = append(pools, f.judgeAll(ctx, f.unlistedTwins(ctx, pools), since)...)
	linkTwins(pools)
	listing.Pools = pools[:listed]

	unread := map[backend.Address]bool{}
	for _, failure := range listing.Failures {
		unread[backend.Address{Source: failure.Source, Region: failure.Region, Cluster: failure.Cluster}] = true
	}
	inCluster := byCluster(listing.Pools)
	for i, cluster := range listing.Clusters {
		listing.Clusters[i] = withPools(cluster, inCluster[cluster.Ref], !unread[cluster.Address])
	}
}

func byCluster(pools []*backend.Pool) map[backend.Ref][]*backend.Pool {
	grouped := map[backend.Ref][]*backend.Pool{}
	for _, pool := range pools {
		grouped[pool.ClusterRef()] = append(grouped[pool.ClusterRef()], pool)
	}
	return grouped
}
