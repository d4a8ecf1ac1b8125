package fleet

import (
	"context"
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
}

// Nodes reads a pool's nodes. It connects to the pool's cluster.
func (f *Fleet) Nodes(ctx context.Context, pool *backend.Pool) NodeReport {
	var report NodeReport
	var machines []backend.Node
	machines, report.CloudErr = f.Machines(ctx, pool)

	var inventory *kube.Inventory
	if reason := pool.Rules.WhyNot(backend.Cordon); reason != "" {
		report.KubeErr = backend.Errorf(backend.KindUnsupported, "%s", reason)
	} else if client, err := f.Kube(ctx, pool.Ref); err != nil {
		report.KubeErr = err
	} else if inventory, report.KubeErr = client.Read(ctx); report.KubeErr == nil {
		report.Via, report.Pending = client.Via(), inventory.Pending(*pool, machines)
	}
	report.Nodes = inventory.Nodes(*pool, machines)
	return report
}

// Machines lists a pool's machines, if its cloud or its twin's knows them.
func (f *Fleet) Machines(ctx context.Context, pool *backend.Pool) ([]backend.Node, error) {
	if pool.Manages != "" && pool.Twin != nil {
		if twin := f.Snapshot().Pool(*pool.Twin); twin != nil {
			pool = twin
		}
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
	if err != nil {
		if pool := f.Snapshot().Pool(ref); pool != nil && pool.Manages != "" && pool.Twin != nil {
			return f.connect(ctx, pool.Twin.ClusterRef())
		}
	}
	return client, err
}

func (f *Fleet) connect(ctx context.Context, ref backend.Ref) (*kube.Client, error) {
	source, err := f.source(ref.Source)
	if err != nil {
		return nil, err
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
	}
	client, err := kube.Connect(ctx, source.Kube, *cluster, gateway)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clients[ref] = kubeSession{client: client, login: login, opened: time.Now()}
	return client, nil
}
