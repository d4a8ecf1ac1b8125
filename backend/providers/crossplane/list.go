package crossplane

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

const (
	pageSize = 250
	// screenful is a first page that somebody is waiting to see. The server's
	// time for a page grows with its size.
	screenful = 50
	// listingLife is how long a listing may wait for the Pools calls that follow it.
	listingLife = 5 * time.Second
)

type page[T any] struct {
	Kind     string          `json:"kind"`
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []T             `json:"items"`
}

func (p *page[T]) genuine() bool { return strings.HasSuffix(p.Kind, "List") }

func (p *page[T]) last() bool { return p.Metadata.Continue == "" }

// listRequest has no resourceVersion. The server's cache would answer sooner,
// but may be behind by any length of time, and plans are made from listings.
type listRequest struct {
	path, fieldSelector string
	// firstPageSize is pageSize if zero.
	firstPageSize int
}

// eachPage visits a list's pages in order, and returns the version from which
// to watch. Few are held at once: one is visited while the server prepares the next.
func eachPage[T any](ctx context.Context, c *client, asked listRequest, visit func(*page[T])) (resourceVersion string, err error) {
	query := url.Values{"limit": {strconv.Itoa(cmp.Or(asked.firstPageSize, pageSize))}}
	if asked.fieldSelector != "" {
		query.Set("fieldSelector", asked.fieldSelector)
	}
	var visiting spawn.Group
	defer visiting.Wait()
	err = wire.Pages("", func(token string) (string, error) {
		if token != "" {
			query.Set("continue", token)
			query.Set("limit", strconv.Itoa(pageSize))
		}
		list, err := get[page[T]](ctx, c, asked.path, query)
		if err != nil {
			return "", err
		}
		visiting.Wait()
		visiting.Go(func() { visit(list) })
		resourceVersion = list.Metadata.ResourceVersion
		return list.Metadata.Continue, nil
	})
	return resourceVersion, err
}

func each[T any](ctx context.Context, c *client, asked listRequest, visit func(*T)) error {
	_, err := eachPage(ctx, c, asked, func(list *page[T]) {
		for i := range list.Items {
			visit(&list.Items[i])
		}
	})
	return err
}

// list converts only the objects that differ from those in known. If begun is
// not nil, it is given a screenful of them ahead of the rest.
func (p *provider) list(ctx context.Context, k kind, known map[string]*entry, begun func(kindListing)) (listed kindListing, resourceVersion string) {
	asked := listRequest{path: k.collection("")}
	if begun != nil {
		asked.firstPageSize = screenful
	}
	entries := map[string]*entry{}
	resourceVersion, err := eachPage(ctx, p.api, asked, func(list *page[object]) {
		for i := range list.Items {
			o := &list.Items[i]
			e := known[o.Metadata.UID]
			if e == nil || e.resourceVersion != o.Metadata.ResourceVersion {
				e = k.read(o).entry()
			}
			entries[o.Metadata.UID] = e
		}
		if begun != nil && !list.last() {
			begun(kindListing{entries: maps.Clone(entries)})
			begun = nil
		}
	})
	if err != nil {
		return kindListing{err: err}, ""
	}
	return kindListing{entries: entries}, resourceVersion
}

func (p *provider) listAll(ctx context.Context, kinds []kind) map[kind]kindListing {
	listed := spawn.Map(kinds, 0, func(k kind) kindListing {
		listing, _ := p.list(ctx, k, nil, nil)
		return listing
	})
	listings := map[kind]kindListing{}
	for i, k := range kinds {
		listings[k] = listed[i]
	}
	return listings
}

func (p *provider) listEverything(ctx context.Context) *inventory {
	kinds, err := p.discover(ctx)
	if err != nil {
		return &inventory{err: err, poolsErr: err}
	}
	return newInventory(p.api.conn.Source, kinds, p.listAll(ctx, kinds))
}

// recentListing lets one listing answer for each cluster once. The API cannot
// list a single cluster's NodeGroups, so each would otherwise read them all.
type recentListing struct {
	// outdated is set by a write.
	outdated atomic.Bool

	// lock guards the rest. It is held across calls, so a waiter must be able to give up.
	lock      *semaphore.Weighted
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
	if err := recent.lock.Acquire(ctx, 1); err != nil {
		return nil, wire.Unanswered(err, false)
	}
	defer recent.lock.Release(1)
	if recent.outdated.Swap(false) || key == (clusterKey{}) || recent.answered[key] || time.Since(recent.at) > listingLife {
		inv := p.listEverything(ctx)
		if ctx.Err() != nil {
			recent.outdated.Store(true)
			return nil, wire.Unanswered(ctx.Err(), false)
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
