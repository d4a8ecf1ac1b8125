package fleet

import (
	"slices"
	"time"

	"pooldeck/backend"
)

// region is one listing of a source. Fleet.mu guards it.
type region struct {
	name     string
	clusters []*clusterRows
	loading  bool
	read     time.Time // of the last complete listing
	saved    time.Time
	failure  *backend.Error
	wake     chan struct{}
}

func newRegion(name string) *region {
	return &region{name: name, loading: true, wake: make(chan struct{}, 1)}
}

// clusterRows points to values that snapshots share, so they are replaced, never changed.
type clusterRows struct {
	cluster *backend.Cluster
	// pools are as their cloud gave them.
	pools []*backend.Pool
	// partial is true until they are listed, and if that listing was not whole.
	partial bool
	// judgement is nil when out of date.
	judgement  *judgement
	lastJudged []*backend.Pool
}

func (c *clusterRows) hasNodes() bool {
	return slices.ContainsFunc(c.pools, func(pool *backend.Pool) bool { return !pool.Stale && pool.HasNodes() })
}

// judged gives a cluster's rows as they stand now, and needs Fleet.mu.
func (f *Fleet) judged(source *source, rows *clusterRows) *judgement {
	former := rows.judgement
	if former != nil && (former.next.IsZero() || time.Now().Before(former.next)) {
		return former
	}
	if former != nil {
		f.snapshot = nil
		signal(f.changed)
	}
	rows.judgement = f.judge(source, rows.pools, f.sightOf(source, rows.cluster.Ref))
	rows.lastJudged = rows.judgement.pools
	for _, pool := range rows.judgement.pools {
		if !pool.Stale {
			f.traceOf(pool.Ref).observe(pool, rows.judgement.now)
		}
	}
	return rows.judgement
}

func (s *source) rejudge(ref backend.Ref) {
	if rows := s.rowsOf(ref); rows != nil {
		rows.judgement = nil
	}
}

func (r *region) rowsOf(ref backend.Ref) *clusterRows {
	ref = ref.ClusterRef()
	for _, rows := range r.clusters {
		if rows.cluster.Ref == ref {
			return rows
		}
	}
	return nil
}

func (s *source) rowsOf(ref backend.Ref) *clusterRows {
	for _, region := range s.regions {
		if rows := region.rowsOf(ref); rows != nil {
			return rows
		}
	}
	return nil
}

func (r *region) poolCount() int {
	count := 0
	for _, rows := range r.clusters {
		count += len(rows.pools)
	}
	return count
}

// setClusters takes in a listing of clusters. One that a partial listing lacks
// may still exist, so it stays, as stale.
func (r *region) setClusters(clusters []backend.Cluster, complete bool) {
	former := make(map[backend.Ref]*clusterRows, len(r.clusters))
	for _, rows := range r.clusters {
		former[rows.cluster.Ref] = rows
	}
	current := make([]*clusterRows, len(clusters))
	for i, cluster := range clusters {
		current[i] = &clusterRows{cluster: &cluster, partial: true}
		if rows := former[cluster.Ref]; rows != nil {
			*current[i] = *rows
			current[i].cluster = &cluster
			delete(former, cluster.Ref)
		}
	}
	for _, rows := range r.clusters {
		if !complete && former[rows.cluster.Ref] != nil {
			rows.markStale()
			current = append(current, rows)
		}
	}
	r.clusters = current
}

// setPools takes in a listing that began at started. A row that was read
// since then is newer than the listing's, and stays.
func (c *clusterRows) setPools(pools []*backend.Pool, started time.Time, complete bool) {
	pools = slices.Clone(pools)
	position := make(map[backend.Ref]int, len(pools))
	for i, pool := range pools {
		position[pool.Ref] = i
	}
	for _, former := range c.pools {
		i, listed := position[former.Ref]
		switch newer := !former.Stale && former.Seen.After(started); {
		case listed && newer:
			pools[i] = former
		case newer:
			pools = append(pools, former)
		case !listed && !complete:
			pools = append(pools, c.stale(former))
		}
	}
	c.pools, c.partial, c.judgement = pools, !complete, nil
}

func (c *clusterRows) setPool(pool *backend.Pool) {
	c.judgement = nil
	switch i := c.index(pool.Ref); {
	case i < 0:
		c.pools = append(c.pools, pool)
	case c.pools[i].Stale || !c.pools[i].Seen.After(pool.Seen):
		c.pools[i] = pool
	}
}

func (c *clusterRows) index(ref backend.Ref) int {
	return slices.IndexFunc(c.pools, func(pool *backend.Pool) bool { return pool.Ref == ref })
}

func (c *clusterRows) markStale() {
	cluster := *c.cluster
	cluster.Stale = true
	c.cluster = &cluster
	for i, pool := range c.pools {
		c.pools[i] = c.stale(pool)
	}
	c.judgement = nil
}

// stale freezes a row as it was last judged: the cloud's word alone might be a false "ok".
func (c *clusterRows) stale(pool *backend.Pool) *backend.Pool {
	if pool.Stale {
		return pool
	}
	marked := *pool
	if i := slices.IndexFunc(c.lastJudged, func(judged *backend.Pool) bool { return judged.Ref == pool.Ref }); i >= 0 {
		marked = *c.lastJudged[i]
	}
	marked.Stale = true
	return &marked
}
