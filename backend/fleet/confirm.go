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
	// Pending are the unschedulable pods that a new node of the pool would take.
	Pending []kube.PendingPod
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
	pools, answer := f.askAndEvaluate(ctx, source, []*backend.Pool{pool}, pool.Seen.Add(-time.Second), dated)
	evaluated := pools[0]
	if needsTwin(evaluated) {
		if twin := f.readTwin(ctx, evaluated); twin != nil {
			through := f.confirm(ctx, twin, dated)
			if through.Inside != nil {
				return Confirmed{withTwinsNodes(evaluated, through.Pool), through.ReadyNodes, through.Pending}
			}
			evaluated.Unasked = cmp.Or(through.Unasked, evaluated.Unasked)
		}
	}
	inventory := answer.inventoryFor(pool)
	return Confirmed{evaluated, tallyNodes(pool, inventory).ready, inventory.Pending(*evaluated, pool.Members)}
}

// evaluateAll gives the pools of whole clusters the word of those clusters, which it asks all at once.
func (f *Fleet) evaluateAll(ctx context.Context, read []*backend.Pool, since time.Time) []*backend.Pool {
	pools := slices.Concat(spawn.Map(slices.Collect(maps.Values(ByCluster(read))), 0, func(pools []*backend.Pool) []*backend.Pool {
		if source, err := f.source(pools[0].Source); err == nil {
			pools, _ = f.askAndEvaluate(ctx, source, pools, since, true)
		}
		return pools
	})...)
	sortPools(pools)
	return pools
}

// askAndEvaluate takes pools of one cluster. If dated is true, it also asks the cloud when their machines started.
func (f *Fleet) askAndEvaluate(ctx context.Context, source *source, pools []*backend.Pool, since time.Time, dated bool) ([]*backend.Pool, clusterAnswer) {
	var answer clusterAnswer
	if slices.ContainsFunc(pools, (*backend.Pool).HasNodes) {
		answer = f.askCluster(ctx, source, pools[0].Ref, since)
	}
	if dated {
		spawn.Each(pools, poolsPerRound, func(pool *backend.Pool) { f.dateLaunches(ctx, source, pool, answer) })
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.evaluate(source, pools, answer).pools, answer
}

// evaluateListing adds to a listing all that the clusters say.
func (f *Fleet) evaluateListing(ctx context.Context, listing *Listing, since time.Time) {
	listed := len(listing.Pools)
	pools := f.evaluateAll(ctx, listing.Pools, since)
	pools = append(pools, f.evaluateAll(ctx, f.unlistedTwins(ctx, pools), since)...)
	linkTwins(pools)
	listing.Pools = pools[:listed]

	inCluster := ByCluster(listing.Pools)
	listing.Clusters = spawn.Map(listing.Clusters, 0, func(cluster *backend.Cluster) *backend.Cluster {
		source, _ := f.source(cluster.Source) // it has just listed the cluster
		return source.summed(listing.rowsOf(cluster), inCluster[cluster.Ref], unpooledIn(f.askCluster(ctx, source, cluster.Ref, since), inCluster[cluster.Ref]))
	})
	// A cluster with other pools has those to say that it is out of reach.
	listing.Unentered = slices.DeleteFunc(listing.Unentered, func(failure Failure) bool {
		unsaid := failure.Err.Kind != backend.KindUnsupported && !slices.ContainsFunc(listing.Pools, func(pool *backend.Pool) bool { return failure.Covers(pool.Ref) })
		if unsaid {
			listing.Unseen = append(listing.Unseen, failure)
		}
		return unsaid
	})
}

// rowsOf says how each kind of pool was read in a cluster.
func (l Listing) rowsOf(cluster *backend.Cluster) *clusterRows {
	rows := &clusterRows{cluster: cluster, reads: map[backend.PoolKind]kindRead{backend.SelfManaged: {}, backend.InCluster: {}}}
	for _, failure := range slices.Concat(l.Unentered, l.Unseen, l.Failures) {
		switch {
		case !failure.Covers(cluster.Ref):
		case failure.Kind != backend.Managed:
			rows.reads[failure.Kind] = kindRead{failure: failure.Err, present: failure.Present}
		case failure.Cluster != "":
			rows.partial = true
		}
	}
	return rows
}

// ByCluster groups pools by their cluster.
func ByCluster(pools []*backend.Pool) map[backend.Ref][]*backend.Pool {
	grouped := map[backend.Ref][]*backend.Pool{}
	for _, pool := range pools {
		grouped[pool.ClusterRef()] = append(grouped[pool.ClusterRef()], pool)
	}
	return grouped
}
