package fleet

import (
	"slices"
	"time"

	"pooldeck/backend"
)

// Snapshot is the fleet at one moment. Nothing in it is ever changed, and a
// pool that has not been read again is the same pointer in the next one.
type Snapshot struct {
	Sources  []SourceStatus
	Clusters []*backend.Cluster
	Pools    []*backend.Pool
}

// SourceStatus is how a source is doing.
type SourceStatus struct {
	Name, Type          string
	Login               string
	ReadOnly, Protected bool
	// Regions has one entry without a name where the source has no regions,
	// or has not yet said which.
	Regions []RegionStatus
}

// RegionStatus is how one region of a source is doing.
type RegionStatus struct {
	Name string
	// Loading is true until the first answer, and during a refresh that was asked for.
	Loading bool
	// Read is the time of the last complete listing, perhaps in an earlier run.
	Read            time.Time
	Failure         *backend.Error
	Clusters, Pools int
}

// Snapshot returns what is known now, without I/O.
func (f *Fleet) Snapshot() *Snapshot {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.snapshot != nil {
		return f.snapshot
	}
	snapshot := &Snapshot{}
	for _, source := range f.sources {
		status := SourceStatus{Name: source.Name, Type: source.Type, Login: source.login.Label, ReadOnly: source.ReadOnly, Protected: source.Protected}
		for _, region := range source.regions {
			status.Regions = append(status.Regions, RegionStatus{
				Name: region.name, Loading: region.loading, Read: region.read, Failure: region.failure,
				Clusters: len(region.clusters), Pools: region.poolCount(),
			})
			for _, rows := range region.clusters {
				snapshot.Clusters = append(snapshot.Clusters, rows.cluster)
				snapshot.Pools = append(snapshot.Pools, rows.pools...)
			}
		}
		snapshot.Sources = append(snapshot.Sources, status)
	}
	linkTwins(snapshot.Pools)
	f.snapshot = snapshot
	return snapshot
}

// linkTwins replaces each pool that is also seen through another source with a
// copy that points there.
func linkTwins(pools []*backend.Pool) {
	definers := map[string]int{}
	for i, pool := range pools {
		if pool.Manages == "" {
			continue
		}
		// Of several definitions, one that only observes is not the one to write to.
		if _, taken := definers[pool.Manages]; !taken || pool.Rules.Blocked == "" {
			definers[pool.Manages] = i
		}
	}
	if len(definers) == 0 {
		return
	}
	for i, pool := range pools {
		if j, ok := definers[pool.UID]; ok && j != i {
			pools[i], pools[j] = withTwin(pool, pools[j].Ref), withTwin(pools[j], pool.Ref)
		}
	}
}

func withTwin(pool *backend.Pool, twin backend.Ref) *backend.Pool {
	linked := *pool
	linked.Twin = &twin
	return &linked
}

// Pool finds a pool in the snapshot, or returns nil.
func (s *Snapshot) Pool(ref backend.Ref) *backend.Pool {
	if i := slices.IndexFunc(s.Pools, func(pool *backend.Pool) bool { return pool.Ref == ref }); i >= 0 {
		return s.Pools[i]
	}
	return nil
}
