package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

// NodeReport is a pool's nodes, from whichever of its cloud and its cluster answered.
type NodeReport struct {
	Nodes []kube.Node
	// Pending are the waiting pods that would fit the pool.
	Pending []kube.PendingPod
	// Via says how the cluster was reached.
	Via               string
	CloudErr, KubeErr error
	// Matched is true where a machine that has no node here can be believed to have none.
	Matched bool
	// PodsErr is set where the nodes were read without their pods.
	PodsErr *backend.Error
}

// Nodes reads a pool's nodes, and does not wait on a cluster that is silent.
func (f *Fleet) Nodes(ctx context.Context, pool *backend.Pool) NodeReport {
	if err := f.CheckReachable(ctx, pool); err != nil {
		machines, cloudErr := f.Machines(ctx, pool)
		return NodeReport{Nodes: (*kube.Inventory)(nil).Nodes(*pool, machines), CloudErr: cloudErr, KubeErr: err}
	}
	return f.AwaitNodes(ctx, pool)
}

// CheckReachable says, soon, why a pool's cluster cannot be asked, or returns nil.
func (f *Fleet) CheckReachable(ctx context.Context, pool *backend.Pool) error {
	source, err := f.source(pool.Source)
	if err != nil || !pool.HasNodes() {
		return err
	}
	failure := f.askCluster(ctx, source, pool.Ref, time.Now().Add(-failureLasts)).failure
	// Where there is no way in, a twin's may serve.
	if failure == nil || failure.Kind == backend.KindUnsupported {
		return nil
	}
	return failure
}

// AwaitNodes is [Fleet.Nodes] for work that cannot go on without the cluster.
func (f *Fleet) AwaitNodes(ctx context.Context, pool *backend.Pool) NodeReport {
	machines, cloudErr := f.Machines(ctx, pool)
	client, inventory, err := f.readInventory(ctx, pool)
	if pool.Rules.TraitsOnNodes {
		told := *pool
		tally := tallyNodes(pool, inventory)
		takeTraits(&told, slices.Concat(tally.ready, tally.notReady))
		pool = &told
	}
	report := NodeReport{Nodes: inventory.Nodes(*pool, machines), CloudErr: cloudErr, KubeErr: err}
	if err == nil {
		report.Via, report.Pending, report.PodsErr = client.Via(), inventory.Pending(*pool, machines), inventory.PodsErr
		report.Matched = inventory.CanMatch(*pool) && (client.Proven() || pool.Kind == backend.InCluster || inventory.HasAny(machines) || f.holdsOtherPools(ctx, pool, inventory))
	}
	return report
}

// readInventory reads a pool's cluster with all its pods.
func (f *Fleet) readInventory(ctx context.Context, pool *backend.Pool) (*kube.Client, *kube.Inventory, error) {
	if !pool.HasNodes() {
		return nil, nil, errNoNodes(pool)
	}
	client, err := f.Kube(ctx, pool.Ref)
	if err != nil {
		return nil, nil, err
	}
	inventory, err := client.Read(ctx)
	return client, inventory, err
}

// holdsOtherPools reports whether the inventory has a machine of any pool of the cluster, and so is that cluster's.
func (f *Fleet) holdsOtherPools(ctx context.Context, pool *backend.Pool, inventory *kube.Inventory) bool {
	cluster, err := f.ClusterOf(ctx, pool.Ref)
	return err == nil && slices.ContainsFunc(f.PoolsOf(ctx, cluster).Pools, func(other *backend.Pool) bool { return inventory.HasAny(other.Members) })
}

// Machines lists a pool's machines, if its cloud or its twin's knows them.
func (f *Fleet) Machines(ctx context.Context, pool *backend.Pool) ([]backend.Node, error) {
	if pool.Manages != "" {
		pool = cmp.Or(f.twinOf(ctx, pool), pool)
	}
	api, err := f.APIOf(pool.Ref)
	if err != nil {
		return nil, err
	}
	if lister, ok := api.(backend.NodeLister); ok {
		return lister.Nodes(ctx, *pool)
	}
	return nil, nil
}
