package fleet

import (
	"cmp"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/kube"
	"pooldeck/backend/record"
	"pooldeck/backend/store"
)

// clockSkew is how far a cluster's clock may be from ours.
const clockSkew = time.Minute

// subject is one pool of a timeline, however many sources show it or define it.
type subject struct {
	// views has those that were listed first, and counts them in listed.
	views  []*backend.Pool
	listed int
	keys   []store.PoolKey

	writes []*store.Operation
	nodes  []kube.Node
	// stirred is when its nodes last changed.
	stirred time.Time
}

// subjects sorts pools, and the journal's rows, by the pool that they are about.
type subjects struct {
	listed []*subject
	byKey  map[store.PoolKey]*subject
	byRef  map[backend.Ref]*subject
	// unlisted are those that only the journal has, and nil where they fail the filter.
	unlisted map[backend.Ref]*subject
}

// newSubjects takes the other pools that are known too: as twins, and as what the filter has ruled out.
func newSubjects(listed, known []*backend.Pool) *subjects {
	all := &subjects{byKey: map[store.PoolKey]*subject{}, byRef: map[backend.Ref]*subject{}, unlisted: map[backend.Ref]*subject{}}
	byUID := map[string]*subject{}
	for i, pool := range slices.Concat(listed, known) {
		if all.byRef[pool.Ref] != nil {
			continue
		}
		key, uid := store.KeyOf(pool), cmp.Or(pool.Manages, pool.UID)
		s := cmp.Or(all.byKey[key], byUID[uid], &subject{})
		if all.byKey[key] == nil {
			s.keys = append(s.keys, key)
		}
		byUID[uid] = s
		all.byKey[key], all.byRef[pool.Ref], s.views = s, s, append(s.views, pool)
		if i < len(listed) {
			if s.listed++; s.listed == 1 {
				all.listed = append(all.listed, s)
			}
		}
	}
	return all
}

// knownPools are all that the sources have listed, as their clouds gave them.
func (f *Fleet) knownPools() (pools []*backend.Pool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, source := range f.sources {
		for _, region := range source.regions {
			for _, rows := range region.clusters {
				pools = append(pools, rows.pools...)
			}
		}
	}
	return pools
}

// subjectOf is nil for a write to a pool that the filter rules out.
func (all *subjects) subjectOf(o *store.Operation, match filter.Filter) *subject {
	if s := cmp.Or(all.byKey[o.Pool], all.byRef[o.Chosen]); s != nil {
		if s.listed == 0 {
			return nil
		}
		return s
	}
	s, judged := all.unlisted[o.Ref]
	if !judged {
		pool := &backend.Pool{Ref: o.Ref, Spec: o.After, Provider: o.Provider, Health: backend.HealthUnknown, State: backend.StateUnknown}
		if o.Action == backend.Delete {
			pool.Spec = o.Before
		}
		if match.Match(pool) {
			s = &subject{views: []*backend.Pool{pool}}
		}
		all.unlisted[o.Ref] = s
	}
	return s
}

// viewOf prefers the pool as it was written to.
func (s *subject) viewOf(ref backend.Ref) *backend.Pool {
	return s.views[max(indexOf(s.views[:s.listed], ref), 0)]
}

// writeBehind finds the journaled write that another witness's entry tells of, or nil.
func (s *subject) writeBehind(entry *Entry) *store.Operation {
	for _, o := range s.writes {
		var same bool
		switch entry.From {
		case FromRecord:
			same = stamped(o, entry.Pool)
		case FromCloud:
			same = entry.Task != "" && (entry.Task == o.Receipt.TaskID || entry.Task == o.StepReceipt.TaskID)
		case FromNode:
			same = entry.Status == statusCordoned && cordonedBy(o, entry.Node, entry.At)
		}
		if same {
			return o
		}
	}
	return nil
}

// stamped reports whether a pool's record has the time and author that a write gave it. A later write may have changed the rest.
func stamped(o *store.Operation, pool *backend.Pool) bool {
	kept := pool.Suspension.Record
	if o.Action != backend.Suspend && kept.At.Before(o.At.Truncate(time.Second)) {
		return false
	}
	return slices.ContainsFunc(append([]string{o.Record}, o.Drafts...), func(text string) bool {
		wrote, err := record.Decode(text, pool.UID)
		return err == nil && wrote.At.Equal(kept.At) && wrote.Actor == kept.Actor
	})
}

// cordonedBy reports whether a write was closing a node at the time.
func cordonedBy(o *store.Operation, node string, at time.Time) bool {
	named := slices.Contains(o.Nodes, node) || slices.ContainsFunc(o.Replacements, func(turn store.Replacement) bool { return turn.Node == node })
	return named && o.Action != backend.Uncordon && o.Phase != store.Queued && at.After(o.At.Add(-clockSkew)) && (o.Ended.IsZero() || at.Before(o.Ended.Add(clockSkew)))
}
