package fleet

import (
	"log/slog"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/store"
)

// A watched source answers at every change, which is too often to save.
const saveEvery = 20 * time.Second

// Restore fills the fleet with the rows that each source's present login saw
// last, marked stale. It reads local files only. [Fleet.Run] begins with it.
func (f *Fleet) Restore() { spawn.Each(f.sources, 0, f.restore) }

func (f *Fleet) restore(source *source) {
	f.mu.Lock()
	known := source.regionsKnown || source.login != backend.Login{}
	f.mu.Unlock()
	if known {
		return
	}
	var regions []*region
	for _, listing := range f.store.Listings(source.Name, f.checkLogin(source).Fingerprint) {
		regions = append(regions, restoredRegion(listing))
	}
	f.update(func() {
		if !source.regionsKnown && len(regions) > 0 {
			source.regions = regions
		}
	})
}

func restoredRegion(listing store.Listing) *region {
	for _, pool := range listing.Pools {
		pool.Stale = true
	}
	restored, pools := newRegion(listing.Region), ByCluster(listing.Pools)
	for _, cluster := range listing.Clusters {
		cluster.Stale = true
		restored.clusters = append(restored.clusters, &clusterRows{cluster: &cluster, pools: pools[cluster.Ref]})
		restored.read = cluster.Seen
	}
	return restored
}

// saveAgain is for rows that a cluster has told of after its region was saved.
func (f *Fleet) saveAgain(source *source, cluster backend.Ref) {
	f.mu.Lock()
	i := slices.IndexFunc(source.regions, func(r *region) bool { return !r.saved.IsZero() && r.failure == nil && r.rowsOf(cluster) != nil })
	regions, login := source.regions, source.login
	if i >= 0 {
		regions[i].saved = time.Time{}
	}
	f.mu.Unlock()
	if i >= 0 {
		f.saveRegion(source, regions[i], login)
	}
}

func (f *Fleet) saveRegion(source *source, region *region, login backend.Login) {
	listing := store.Listing{Source: source.Name, Region: region.name, Login: login.Fingerprint}
	f.mu.Lock()
	due := source.login == login && time.Since(region.saved) >= saveEvery
	if due {
		region.saved = time.Now()
		for _, rows := range region.clusters {
			listing.Clusters = append(listing.Clusters, *rows.cluster)
			listing.Pools = append(listing.Pools, f.evaluated(source, rows).pools...)
		}
	}
	f.mu.Unlock()
	if !due {
		return
	}
	if err := f.store.SaveListing(listing); err != nil {
		slog.Warn("listing not saved", "source", source.Name, "error", err)
	}
}
