package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

// Access through a cloud is short-lived, so a client is not kept for long.
const kubeSessionLife = 5 * time.Minute

type kubeSession struct {
	client *kube.Client
	login  string
	opened time.Time
}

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
	failure := f.look(ctx, source, pool.Ref, time.Now().Add(-failureLasts)).failure
	// Where there is no way in, a twin's may serve.
	if failure == nil || failure.Kind == backend.KindUnsupported {
		return nil
	}
	return failure
}

// AwaitNodes is [Fleet.Nodes] for work that cannot go on without the cluster.
func (f *Fleet) AwaitNodes(ctx context.Context, pool *backend.Pool) NodeReport {
	var report NodeReport
	var machines []backend.Node
	machines, report.CloudErr = f.Machines(ctx, pool)
	var inventory *kube.Inventory
	if reason := pool.Rules.WhyNot(backend.Cordon); reason != "" {
		report.KubeErr = backend.Errorf(backend.KindUnsupported, "%s", reason)
	} else if client, err := f.Kube(ctx, pool.Ref); err != nil {
		report.KubeErr = err
	} else if inventory, report.KubeErr = client.Read(ctx); report.KubeErr == nil {
		report.Via, report.Pending, report.PodsErr = client.Via(), inventory.Pending(*pool, machines), inventory.PodsErr
		report.Matched = inventory.CanMatch(*pool) && (client.Proven() || inventory.HasAny(machines) || f.holdsOtherPools(ctx, pool, inventory))
	}
	report.Nodes = inventory.Nodes(*pool, machines)
	return report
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
	source, err := f.source(pool.Source)
	if err != nil {
		return nil, err
	}
	if lister, ok := source.Provider.(backend.NodeLister); ok {
		return lister.Nodes(ctx, *pool)
	}
	return nil, nil
}

// Kube connects to the cluster that ref is or is in. A pool that only defines
// another is reached through that one, if its own source has no way in.
func (f *Fleet) Kube(ctx context.Context, ref backend.Ref) (*kube.Client, error) {
	client, err := f.connect(ctx, ref.ClusterRef())
	if backend.KindOf(err) != backend.KindUnsupported || errors.Is(err, ErrCloudOnly) || ref.Pool == "" {
		return client, err
	}
	if source, _ := f.source(ref.Source); source != nil && source.Defines {
		if pool, _ := f.ReadPool(ctx, ref); pool != nil && pool.Manages != "" { // without it, err stands
			if twin := f.twinOf(ctx, pool); twin != nil {
				return f.connect(ctx, twin.ClusterRef())
			}
		}
	}
	return nil, err
}

func (f *Fleet) connect(ctx context.Context, ref backend.Ref) (*kube.Client, error) {
	source, err := f.source(ref.Source)
	if err != nil {
		return nil, err
	}
	if source.CloudOnly {
		return nil, ErrCloudOnly
	}
	login := source.Provider.Login().Fingerprint
	f.mu.Lock()
	session := f.clients[ref]
	f.mu.Unlock()
	if session.client != nil && session.login == login && time.Since(session.opened) < kubeSessionLife {
		return session.client, nil
	}

	cluster, err := f.ClusterOf(ctx, ref)
	if err != nil {
		return nil, err
	}
	gateway, _ := source.Provider.(backend.KubeGateway)
	// A listing may leave out the endpoint, by which a kubeconfig context is found.
	if cluster.Endpoint == "" && gateway != nil {
		if whole, err := f.ReadCluster(ctx, ref); err == nil {
			cluster = whole
		}
		f.noteSignIn(ctx)
	}
	client, err := kube.Connect(ctx, source.Kube, *cluster, gateway)
	f.noteSignIn(ctx)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clients[ref] = kubeSession{client: client, login: login, opened: time.Now()}
	return client, nil
}

// disconnect has the next connection look for a way in afresh.
func (f *Fleet) disconnect(cluster backend.Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.clients, cluster)
}
