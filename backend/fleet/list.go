package fleet

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/internal/spawn"
)

const (
	listTimeout    = 15 * time.Minute
	clustersAtOnce = 16
)

// Listing is what a live read found, in order of address.
type Listing struct {
	Clusters []*backend.Cluster
	Pools    []*backend.Pool
	// Failures are the places that could not be read and might have held more.
	Failures []Failure
	// BadFilter is why the filter cannot mean what it says. There are then no rows.
	BadFilter error
}

// Failure is a source, or a region or cluster of it, that could not be read.
type Failure struct {
	Source, Region, Cluster string
	Err                     *backend.Error
}

// FailureAt is the failure to read a cluster.
func FailureAt(cluster backend.Ref, err error) Failure {
	return Failure{Source: cluster.Source, Region: cluster.Region, Cluster: cluster.Cluster, Err: asFailure(err)}
}

// Place names what failed.
func (f Failure) Place() string {
	return strings.Join(slices.DeleteFunc([]string{f.Source, f.Region, f.Cluster}, func(part string) bool { return part == "" }), "/")
}

func (f Failure) Error() string { return f.Place() + ": " + f.Err.Error() }

// reach says which places to read. The parts of place that are empty are not known yet.
type reach struct {
	includes func(provider string, place backend.Ref) bool
	noPools  bool
	// found, if set, hears of each cluster as soon as it is listed.
	found func(*source, backend.Cluster)
}

func everywhere(string, backend.Ref) bool { return true }

// Pools reads, live, the pools that pass a filter. It asks no source, region
// or cluster that the filter rules out.
func (f *Fleet) Pools(ctx context.Context, match filter.Filter) Listing {
	listing := f.listFor(ctx, match, nil)
	listing.Pools = slices.DeleteFunc(listing.Pools, func(pool *backend.Pool) bool { return !match.Match(pool) })
	return listing
}

// Clusters reads, live, the clusters that pass a filter, with all their pools.
func (f *Fleet) Clusters(ctx context.Context, match filter.Filter) Listing {
	listing := f.listFor(ctx, match, filter.NotOfClusters)
	listing.Clusters = slices.DeleteFunc(listing.Clusters, func(cluster *backend.Cluster) bool { return !match.MatchCluster(cluster) })
	kept := map[backend.Ref]bool{}
	for _, cluster := range listing.Clusters {
		kept[cluster.Ref] = true
	}
	listing.Pools = slices.DeleteFunc(listing.Pools, func(pool *backend.Pool) bool { return !kept[pool.ClusterRef()] })
	return listing
}

// listAndJudge asks each cluster while its cloud is still listing its pools.
func (f *Fleet) listAndJudge(ctx context.Context, includes func(string, backend.Ref) bool) Listing {
	began := time.Now()
	early, cancel := context.WithCancel(ctx)
	var asking spawn.Group
	defer asking.Wait()
	defer cancel()
	listing := f.list(ctx, reach{includes: includes, found: func(source *source, cluster backend.Cluster) {
		// Another provider's pools may turn out to have no nodes to ask about.
		if _, hasMachines := source.Provider.(backend.NodeLister); hasMachines {
			asking.Go(func() { f.look(early, source, cluster.Ref, began) })
		}
	}})
	f.judgeListing(ctx, &listing, began)
	return listing
}

// collector gathers a listing from many goroutines.
type collector struct {
	sync.Mutex
	Listing
}

func (c *collector) add(part Listing) {
	c.Lock()
	defer c.Unlock()
	c.Clusters = append(c.Clusters, part.Clusters...)
	c.Pools = append(c.Pools, part.Pools...)
	c.Failures = append(c.Failures, part.Failures...)
}

func (f *Fleet) list(ctx context.Context, within reach) Listing {
	var all collector
	spawn.Each(f.sources, 0, func(source *source) {
		if !within.includes(source.Type, placeOf(source, "")) {
			return
		}
		regions, failure := f.regionsOf(ctx, source)
		if failure != nil {
			all.add(Listing{Failures: []Failure{{Source: source.Name, Err: failure}}})
		}
		spawn.Each(regions, 0, func(region *region) {
			if within.includes(source.Type, placeOf(source, region.name)) {
				all.add(f.listRegion(ctx, source, region, within))
			}
		})
	})
	slices.SortFunc(all.Clusters, func(a, b *backend.Cluster) int { return compareRefs(a.Ref, b.Ref) })
	sortPools(all.Pools)
	slices.SortFunc(all.Failures, func(a, b Failure) int { return cmp.Compare(a.Place(), b.Place()) })
	return all.Listing
}

func placeOf(source *source, region string) backend.Ref {
	return backend.Ref{Address: backend.Address{Source: source.Name, Region: region}}
}

func sortPools(pools []*backend.Pool) {
	slices.SortFunc(pools, func(a, b *backend.Pool) int { return compareRefs(a.Ref, b.Ref) })
}

func compareRefs(a, b backend.Ref) int {
	return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Region, b.Region), cmp.Compare(a.Cluster, b.Cluster),
		cmp.Compare(a.ClusterID, b.ClusterID), cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.PoolID, b.PoolID))
}

// regionsOf asks the provider for its regions, the first time it answers.
func (f *Fleet) regionsOf(ctx context.Context, source *source) ([]*region, *backend.Error) {
	f.AskForCode(ctx, source.Name)
	f.mu.Lock()
	regions, settled := source.regions, source.settled
	f.mu.Unlock()
	if settled {
		return regions, nil
	}
	f.checkLogin(source)
	names, err := source.Provider.Regions(ctx)
	failure := asFailure(err)
	f.update(func() {
		switch {
		case source.settled:
		case failure != nil:
			for _, region := range source.regions {
				region.loading, region.failure = false, failure
			}
		default:
			source.settle(names)
		}
		regions = source.regions
	})
	if failure != nil {
		return nil, failure
	}
	return regions, nil
}

func (s *source) settle(names []string) {
	regions := make([]*region, len(names))
	for i, name := range names {
		regions[i] = newRegion(name)
		if j := slices.IndexFunc(s.regions, func(restored *region) bool { return restored.name == name }); j >= 0 {
			regions[i] = s.regions[j]
		}
	}
	s.regions, s.settled = regions, true
}

// checkLogin drops a source's rows if it has become someone else.
func (f *Fleet) checkLogin(source *source) backend.Login {
	login := source.Provider.Login()
	f.mu.Lock()
	same := source.login == login
	f.mu.Unlock()
	if !same {
		f.update(func() {
			if source.login.Fingerprint != login.Fingerprint {
				for _, region := range source.regions {
					region.clusters, region.read = nil, time.Time{}
				}
				for ref := range f.insides {
					if ref.Source == source.Name {
						f.forget(ref)
					}
				}
			}
			source.login = login
		})
	}
	return login
}

// listRegion reads a region, publishing each cluster's rows as they come.
func (f *Fleet) listRegion(ctx context.Context, source *source, region *region, within reach) Listing {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	login, started := f.checkLogin(source), time.Now()
	var found collector

	clusters, err := source.Provider.Clusters(ctx, region.name)
	if err != nil {
		found.Failures = []Failure{{Source: source.Name, Region: region.name, Err: asFailure(err)}}
	}
	clusters = slices.Clone(clusters)
	for i := range clusters {
		assessCluster(&clusters[i], source.Type, started)
	}
	f.update(func() {
		if source.login == login {
			region.setClusters(clusters, err == nil)
		}
	})

	wanted := slices.DeleteFunc(slices.Clone(clusters), func(cluster backend.Cluster) bool { return !within.includes(source.Type, cluster.Ref) })
	for _, cluster := range wanted {
		if within.found != nil {
			within.found(source, cluster)
		}
	}
	spawn.Each(wanted, clustersAtOnce, func(cluster backend.Cluster) {
		found.add(Listing{Clusters: []*backend.Cluster{&cluster}})
		if !within.noPools {
			found.add(f.listCluster(ctx, source, cluster))
		}
	})
	if len(wanted) == len(clusters) && !within.noPools {
		f.finishRegion(source, region, login, found.Failures)
		slog.Debug("listed", "source", source.Name, "region", region.name, "pools", len(found.Pools), "failures", len(found.Failures), "took", time.Since(started))
	}
	return found.Listing
}

func (f *Fleet) listCluster(ctx context.Context, source *source, cluster backend.Cluster) Listing {
	started := time.Now()
	read, err := source.Provider.Pools(ctx, cluster)
	if backend.KindOf(err) == backend.KindNotFound && len(read) == 0 {
		err = nil // the cluster went while it was being listed
	}
	listing := Listing{Pools: f.assess(source, &cluster, read, started)}
	if err != nil {
		listing.Failures = []Failure{FailureAt(cluster.Ref, err)}
	}
	f.update(func() {
		if rows := source.rowsOf(cluster.Ref); rows != nil {
			rows.setPools(listing.Pools, started, err == nil)
		}
	})
	return listing
}

func (f *Fleet) finishRegion(source *source, region *region, login backend.Login, failures []Failure) {
	f.update(func() {
		if region.failure != nil && len(failures) == 0 {
			f.wakeFollowers(source) // the login that was mended may be their way in
		}
		region.loading, region.failure = false, nil
		switch {
		case len(failures) == 0:
			region.read = time.Now()
		case failures[0].Cluster == "":
			region.failure = failures[0].Err
		default:
			region.failure = asFailure(fmt.Errorf("cluster %s: %w", failures[0].Cluster, failures[0].Err))
		}
	})
	if len(failures) == 0 {
		f.saveRegion(source, region, login)
	} else {
		slog.Warn("listing failed", "source", source.Name, "region", region.name, "error", failures[0].Err)
	}
}
