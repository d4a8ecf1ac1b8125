package crossplane

import (
	"context"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

const (
	pageSize = "250"
	// listingLife is how long a listing may wait for the Pools calls that follow it.
	listingLife = 5 * time.Second
)

type page[T any] struct {
	Kind     string `json:"kind"`
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
		Continue        string `json:"continue"`
	} `json:"metadata"`
	Items []T `json:"items"`
}

func (p *page[T]) genuine() bool { return strings.HasSuffix(p.Kind, "List") }

// each visits every item of a list, and returns the version from which to watch.
// Few are held at once: one page is visited while the server prepares the next.
func each[T any](ctx context.Context, c *client, path, fieldSelector string, visit func(*T)) (resourceVersion string, err error) {
	query := url.Values{"limit": {pageSize}}
	if fieldSelector != "" {
		query.Set("fieldSelector", fieldSelector)
	}
	var visiting spawn.Group
	defer visiting.Wait()
	for range wire.MaxPages {
		list, err := get[page[T]](ctx, c, path, query)
		if err != nil {
			return "", err
		}
		visiting.Wait()
		visiting.Go(func() {
			for i := range list.Items {
				visit(&list.Items[i])
			}
		})
		if list.Metadata.Continue == "" {
			return list.Metadata.ResourceVersion, nil
		}
		query.Set("continue", list.Metadata.Continue)
	}
	return "", wire.ErrTooManyPages
}

// list converts only the objects that differ from those in known.
func (p *provider) list(ctx context.Context, k kind, known map[string]*entry) (listed shelf, resourceVersion string) {
	entries := map[string]*entry{}
	resourceVersion, err := each(ctx, p.api, k.collection(""), "", func(o *object) {
		e := known[o.Metadata.UID]
		if e == nil || e.resourceVersion != o.Metadata.ResourceVersion {
			e = k.read(o).entry()
		}
		entries[o.Metadata.UID] = e
	})
	if err != nil {
		return shelf{err: err}, ""
	}
	return shelf{entries: entries}, resourceVersion
}

func (p *provider) listAll(ctx context.Context, kinds []kind) map[kind]shelf {
	shelves := map[kind]shelf{}
	var mu sync.Mutex
	spawn.Each(kinds, 0, func(k kind) {
		listed, _ := p.list(ctx, k, nil)
		mu.Lock()
		defer mu.Unlock()
		shelves[k] = listed
	})
	return shelves
}

func (p *provider) survey(ctx context.Context) *inventory {
	kinds, err := p.discover(ctx)
	if err != nil {
		return &inventory{err: err, poolsErr: err}
	}
	return arrange(p.api.conn.Source, kinds, p.listAll(ctx, kinds))
}

// recentListing lets one listing answer for each cluster once. The API cannot
// list a single cluster's NodeGroups, so each would otherwise read them all.
type recentListing struct {
	// outdated is set by a write.
	outdated atomic.Bool

	turn      turn
	inventory *inventory
	at        time.Time
	answered  map[clusterKey]bool
}

// inventory answers for a cluster's pools or, given the zero key, for the clusters.
func (p *provider) inventory(ctx context.Context, key clusterKey) (*inventory, error) {
	if m := p.mirror.Load(); m != nil {
		if inv := m.inventory(ctx); inv != nil {
			return inv, nil
		}
	}
	recent := &p.recent
	if err := recent.turn.take(ctx); err != nil {
		return nil, err
	}
	defer recent.turn.release()
	if recent.outdated.Swap(false) || key == (clusterKey{}) || recent.answered[key] || time.Since(recent.at) > listingLife {
		inv := p.survey(ctx)
		if ctx.Err() != nil {
			recent.outdated.Store(true)
			return nil, abandoned(ctx)
		}
		recent.inventory, recent.at, recent.answered = inv, time.Now(), map[clusterKey]bool{}
	}
	recent.answered[key] = true
	return recent.inventory, nil
}

func (p *provider) Clusters(ctx context.Context, _ string) ([]backend.Cluster, error) {
	inv, err := p.inventory(ctx, clusterKey{})
	if err != nil {
		return nil, err
	}
	return inv.clusterList(), inv.err
}

func (p *provider) Pools(ctx context.Context, cluster backend.Cluster) ([]backend.Pool, error) {
	inv, err := p.inventory(ctx, keyOf(cluster.Ref))
	if err != nil {
		return nil, err
	}
	return inv.poolList(cluster.Ref), inv.poolsErr
}
