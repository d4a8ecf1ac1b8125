package nubes

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/internal/wire"
)

const (
	// realmPrefix starts the id of a cluster that is only the realm of some apps.
	realmPrefix = "realm:"
	// listingLife is how long a listing may wait for the Pools calls that follow it.
	listingLife = 5 * time.Second
)

var onlyApps = url.Values{"serviceId": {strconv.Itoa(serviceApp)}}

type listedPools struct {
	pools []backend.Pool
	err   error
	at    time.Time
}

// readInstances reads every instance that a list shows, by name. It returns those it
// could read with the first failure.
func (p *provider) readInstances(ctx context.Context, filter url.Values) (instances []*instance, failure error) {
	listed, err := p.summaries(ctx, filter)
	if err != nil {
		return nil, err
	}
	instances, failure = wire.ReadEach(listed, defaultBudget.InFlight, func(s summary) (*instance, error) {
		in, err := p.instance(ctx, s.UID)
		if err == nil && s.LastOperationUID != "" {
			in.LastOperation, in.LastOperationUID = s.LastOperation, s.LastOperationUID
			p.withHistory(ctx, in)
		}
		return in, err
	})
	slices.SortFunc(instances, func(a, b *instance) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID)) })
	return instances, failure
}

// Clusters reads the pools too, since only an app itself says which realm it is in.
func (p *provider) Clusters(ctx context.Context, _ string) (clusters []backend.Cluster, err error) {
	instances, err := p.readInstances(ctx, nil)
	listed := map[string]listedPools{}
	for _, in := range instances {
		cluster := in.cluster(p.conn.Source)
		held, known := listed[cluster.ClusterID]
		if !known {
			clusters = append(clusters, cluster)
		}
		held.pools, held.at = append(held.pools, in.pools(p.conn.Source)...), time.Now()
		if in.isApp() {
			held.err = err
		}
		listed[cluster.ClusterID] = held
	}
	p.remember(listed)
	return clusters, err
}

func (p *provider) remember(listed map[string]listedPools) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listed = listed
}

func (p *provider) Pools(ctx context.Context, cluster backend.Cluster) (pools []backend.Pool, err error) {
	p.mu.Lock()
	held := p.listed[cluster.ClusterID]
	delete(p.listed, cluster.ClusterID)
	p.mu.Unlock()
	if time.Since(held.at) < listingLife {
		return held.pools, held.err
	}
	realm, isRealm := strings.CutPrefix(cluster.ClusterID, realmPrefix)
	if !isRealm {
		in, err := p.find(ctx, cluster.Ref)
		if err != nil {
			return nil, err
		}
		return p.withHistory(ctx, in).pools(p.conn.Source), nil
	}
	apps, err := p.readInstances(ctx, onlyApps)
	for _, app := range apps {
		if app.isApp() && app.realm() == realm {
			pools = append(pools, app.pools(p.conn.Source)...)
		}
	}
	return pools, err
}

// find reads the instance that ref is or is in: a cluster, or an app.
func (p *provider) find(ctx context.Context, ref backend.Ref) (*instance, error) {
	isRealm := strings.HasPrefix(ref.ClusterID, realmPrefix)
	if isRealm && ref.PoolID != "" {
		return p.instance(ctx, uid(ref.PoolID))
	} else if !isRealm && ref.ClusterID != "" {
		return p.instance(ctx, uid(ref.ClusterID))
	}
	listed, err := p.summaries(ctx, nil)
	if err != nil {
		return nil, err
	}
	var found []*instance
	for _, s := range listed {
		if ref.Region != "" || s.isApp() && !s.named(ref.Pool) || s.isCluster() && !s.named(ref.Cluster) {
			continue
		}
		in, err := p.instance(ctx, s.UID)
		if err != nil {
			return nil, err
		}
		if in.isCluster() || in.realm() == strings.TrimPrefix(ref.Cluster, realmPrefix) {
			in.LastOperation, in.LastOperationUID = s.LastOperation, s.LastOperationUID
			found = append(found, in)
		}
	}
	switch len(found) {
	case 0:
		return nil, backend.Errorf(backend.KindNotFound, "Nubes has nothing at %s", ref.Address)
	case 1:
		return found[0], nil
	}
	return nil, backend.Errorf(backend.KindRejected, "more than one instance is named %s", found[0].name()).
		WithRemedy("use " + string(found[0].UID) + " or " + string(found[1].UID) + " in its place")
}

func (p *provider) Pool(ctx context.Context, ref backend.Ref) (backend.Pool, error) {
	in, err := p.find(ctx, ref)
	if err != nil {
		return backend.Pool{}, err
	}
	return p.withHistory(ctx, in).pool(p.conn.Source, ref)
}

func (p *provider) Cluster(ctx context.Context, ref backend.Ref) (backend.Cluster, error) {
	in, err := p.find(ctx, ref.ClusterRef())
	if err == nil {
		return p.withHistory(ctx, in).cluster(p.conn.Source), nil
	}
	if backend.KindOf(err) != backend.KindNotFound || ref.Region != "" {
		return backend.Cluster{}, err
	}
	apps, unread := p.readInstances(ctx, onlyApps)
	for _, app := range apps {
		if app.isApp() && app.realm() == strings.TrimPrefix(ref.Cluster, realmPrefix) {
			return app.cluster(p.conn.Source), nil
		}
	}
	return backend.Cluster{}, cmp.Or(unread, err)
}

func (p *provider) Document(ctx context.Context, ref backend.Ref) ([]byte, error) {
	if strings.HasPrefix(ref.ClusterID, realmPrefix) && ref.Pool == "" {
		return nil, backend.Errorf(backend.KindUnsupported, "this cluster of apps has no document of its own; each of its apps has one")
	}
	in, err := p.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	return mask.Document(in.raw, in.secrets()...)
}
