package fleet

import (
	"cmp"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
)

// region is one listing of a source. Fleet.mu guards it.
type region struct {
	name     string
	clusters []*clusterRows
	loading  bool
	read     time.Time // of the last complete listing
	saved    time.Time
	failure  *backend.Error
	wake     spawn.Signal
}

func newRegion(name string) *region {
	return &region{name: name, loading: true, wake: spawn.NewSignal()}
}

// clusterRows points to values that snapshots share, so they are replaced, never changed.
type clusterRows struct {
	cluster *backend.Cluster
	// pools are as their cloud gave them.
	pools []*backend.Pool
	// partial is true until they are listed, and if that listing was not whole.
	partial bool
	// reads has the other kinds whose listing has ended.
	reads map[backend.PoolKind]kindRead
	// evaluation is nil when out of date.
	evaluation    *evaluation
	lastEvaluated []*backend.Pool
}

func (c *clusterRows) hasNodes() bool {
	return slices.ContainsFunc(c.pools, func(pool *backend.Pool) bool { return !pool.Stale && pool.HasNodes() })
}

// evaluated gives a cluster's rows as they stand now, and needs Fleet.mu.
func (f *Fleet) evaluated(source *source, rows *clusterRows) *evaluation {
	former := rows.evaluation
	if former != nil && (former.next.IsZero() || time.Now().Before(former.next)) {
		return former
	}
	if former != nil {
		f.snapshot = nil
		f.changed.Notify()
	}
	rows.evaluation = f.evaluate(source, rows.pools, f.answerOf(source, rows.cluster.Ref))
	rows.lastEvaluated = rows.evaluation.pools
	for _, pool := range rows.evaluation.pools {
		if !pool.Stale {
			f.historyOf(pool.Ref).observe(pool, rows.evaluation.now)
		}
	}
	return rows.evaluation
}

func (s *source) invalidate(ref backend.Ref) {
	if rows := s.rowsOf(ref); rows != nil {
		rows.evaluation = nil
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

// setPools takes in a listing of one kind that began at started. A row that was read
// since then is newer than the listing's, and stays.
func (c *clusterRows) setPools(kind backend.PoolKind, pools []*backend.Pool, started time.Time, complete bool) {
	pools = slices.Clone(pools)
	position := make(map[backend.Ref]int, len(pools))
	for i, pool := range pools {
		position[pool.Ref] = i
	}
	for _, former := range c.pools {
		i, listed := position[former.Ref]
		newer := !former.Stale && former.Seen.After(started)
		switch {
		case former.Kind != kind && (former.Kind.OptIn() || kind.OptIn()): // a provider lists its apps with its managed pools
			pools = append(pools, former)
		case listed && newer:
			pools[i] = former
		case newer:
			pools = append(pools, former)
		case !listed && !complete:
			pools = append(pools, c.stale(former))
		}
	}
	slices.SortStableFunc(pools, func(a, b *backend.Pool) int { return cmp.Compare(a.Kind.Prefix(), b.Kind.Prefix()) })
	c.pools, c.evaluation = pools, nil
	if kind == backend.Managed {
		c.partial = !complete
	}
}

func (c *clusterRows) setRead(kind backend.PoolKind, read kindRead) {
	if c.reads == nil {
		c.reads = map[backend.PoolKind]kindRead{}
	}
	c.reads[kind] = read
}

func (c *clusterRows) setPool(pool *backend.Pool) {
	c.evaluation = nil
	switch i := indexOf(c.pools, pool.Ref); {
	case i < 0:
		c.pools = append(c.pools, pool)
	case c.pools[i].Stale || !c.pools[i].Seen.After(pool.Seen):
		c.pools[i] = pool
	}
}

func indexOf(pools []*backend.Pool, ref backend.Ref) int {
	return slices.IndexFunc(pools, func(pool *backend.Pool) bool { return pool.Ref == ref })
}

func (c *clusterRows) markStale() {
	cluster := *c.cluster
	cluster.Stale = true
	c.cluster = &cluster
	for i, pool := range c.pools {
		c.pools[i] = c.stale(pool)
	}
	c.evaluation = nil
}

// stale freezes a row as it was last evaluated: the cloud's word alone might be a false "ok".
func (c *clusterRows) stale(pool *backend.Pool) *backend.Pool {
	if pool.Stale {
		return pool
	}
	marked := *pool
	if i := indexOf(c.lastEvaluated, pool.Ref); i >= 0 {
		marked = *c.lastEvaluated[i]
	}
	marked.Stale = true
	return &marked
}

// contextFailure is why a source that is only a kubeconfig context has no pools to show.
func (r *region) contextFailure() *backend.Error {
	for _, rows := range r.clusters {
		if failure := rows.reads[backend.InCluster].failure; rows.cluster.Context != "" && failure != ErrCloudOnly {
			return failure
		}
	}
	return nil
}

func (r *region) awaitsContext() bool {
	return slices.ContainsFunc(r.clusters, func(rows *clusterRows) bool {
		_, ended := rows.reads[backend.InCluster]
		return rows.cluster.Context != "" && !rows.cluster.Stale && !ended
	})
}
