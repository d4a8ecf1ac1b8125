package fleet

import (
	"cmp"
	"slices"
	"time"

	"pooldeck/backend"
)

// Snapshot is the fleet at one moment. Nothing in it is ever changed.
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
	Regions   []RegionStatus
	Obstacles []Obstacle
	// Awaited are the clusters that have neither answered nor failed yet.
	Awaited []string
}

// waitsForSameLogin is true of an obstacle that a region's failure already explains.
func (s SourceStatus) waitsForSameLogin(obstacle Obstacle) bool {
	return obstacle.Err.Login != "" && slices.ContainsFunc(s.Regions, func(region RegionStatus) bool {
		return region.Failure != nil && region.Failure.Login == obstacle.Err.Login
	})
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
	var all []*clusterRows
	var sources []*source // of each of those
	bounds := []int{0}    // of each source's pools
	for _, source := range f.sources {
		status := SourceStatus{Name: source.Name, Type: source.Type, Login: source.login.Label, ReadOnly: source.ReadOnly, Protected: source.Protected}
		for _, region := range source.regions {
			status.Regions = append(status.Regions, RegionStatus{
				Name: region.name, Loading: region.loading || region.awaitsContext(), Read: region.read, Failure: cmp.Or(region.failure, region.contextFailure()),
				Clusters: len(region.clusters), Pools: region.poolCount(),
			})
			for _, rows := range region.clusters {
				snapshot.Pools = append(snapshot.Pools, f.priced(source, f.evaluated(source, rows))...)
				all, sources = append(all, rows), append(sources, source)
			}
		}
		snapshot.Sources, bounds = append(snapshot.Sources, status), append(bounds, len(snapshot.Pools))
	}
	linkTwins(snapshot.Pools)
	// A source's pools lie together, and within those a cluster's.
	rest := snapshot.Pools
	for i, rows := range all {
		snapshot.Clusters = append(snapshot.Clusters, sources[i].summed(rows, rest[:len(rows.pools)], rows.evaluation.unpooled))
		rest = rest[len(rows.pools):]
	}
	for i := range snapshot.Sources {
		own := snapshot.Pools[bounds[i]:bounds[i+1]]
		snapshot.Sources[i].Obstacles, snapshot.Sources[i].Awaited = append(Obstacles(own), f.sources[i].unseenKinds()...), awaited(own)
		snapshot.Sources[i].Obstacles = slices.DeleteFunc(snapshot.Sources[i].Obstacles, snapshot.Sources[i].waitsForSameLogin)
	}
	f.snapshot = snapshot
	return snapshot
}

// Pool finds a pool in the snapshot, or returns nil.
func (s *Snapshot) Pool(ref backend.Ref) *backend.Pool {
	if i := indexOf(s.Pools, ref); i >= 0 {
		return s.Pools[i]
	}
	return nil
}
