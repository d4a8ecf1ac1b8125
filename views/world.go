// Package views holds the console's screens and dialogs. Each draws what it is
// given and answers keys with an [Intent]; none does any I/O.
package views

import (
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/kube"
	"pooldeck/backend/store"
	"pooldeck/keymap"
)

// World is what the views draw. The root model owns it, and keeps it current.
type World struct {
	Keys  *keymap.Map
	Now   time.Time
	Fleet *fleet.Snapshot
	// Samples gives a pool's node counts over this run, from memory.
	Samples    func(backend.Ref) []fleet.Sample
	ConfigPath string
	Version    string
	// JournalSeen is when Operations was last on screen. The header counts what has gone wrong since.
	JournalSeen time.Time
	Demo        bool

	journal    []*store.Operation
	journalErr error
	latest     map[backend.Ref]*store.Operation
	running    int
	// underWay has the running operations of each pool or whole cluster, newest first; lastOnNodes a pool's last drain or uncordon.
	underWay    map[backend.Ref][]*store.Operation
	lastOnNodes map[backend.Ref]*store.Operation
}

// SetJournal takes in the operations, newest first, or why they cannot be read.
func (w *World) SetJournal(operations []*store.Operation, err error) {
	w.journal, w.journalErr = operations, err
	w.latest, w.running = map[backend.Ref]*store.Operation{}, 0
	w.underWay, w.lastOnNodes = map[backend.Ref][]*store.Operation{}, map[backend.Ref]*store.Operation{}
	for _, operation := range slices.Backward(operations) {
		w.latest[operation.Ref] = operation
		if len(operation.Nodes) > 0 && operation.Action != backend.Cordon {
			w.lastOnNodes[operation.Ref] = operation
		}
		if operation.Outcome == store.Running {
			on := operation.Ref
			if w.running++; on.Pool == backend.WholeCluster {
				on = on.ClusterRef()
			}
			w.underWay[on] = slices.Insert(w.underWay[on], 0, operation)
		}
	}
}

// LatestIn is the last operation in a cluster, or nil.
func (w *World) LatestIn(cluster backend.Ref) *store.Operation {
	for _, operation := range w.journal {
		if operation.Ref.ClusterRef() == cluster {
			return operation
		}
	}
	return nil
}

func (w *World) countOperations(counts func(*store.Operation) bool) (count int) {
	for _, operation := range w.journal {
		if counts(operation) {
			count++
		}
	}
	return count
}

func (w *World) batchSize(batch string) int {
	return w.countOperations(func(operation *store.Operation) bool { return operation.Batch == batch })
}

// Latest is the last operation on a pool, or on its twin, or nil.
func (w *World) Latest(pool *backend.Pool) *store.Operation {
	latest := w.latest[pool.Ref]
	if pool.Twin != nil {
		if other := w.latest[*pool.Twin]; other != nil && (latest == nil || other.ID > latest.ID) {
			return other
		}
	}
	return latest
}

// allRunningOn lists what is under way on a pool, its twin, or all of its cluster.
func (w *World) allRunningOn(pool *backend.Pool) []*store.Operation {
	if w.running == 0 {
		return nil
	}
	var twin []*store.Operation
	if pool.Twin != nil {
		twin = w.underWay[*pool.Twin]
	}
	return slices.Concat(w.underWay[pool.Ref], twin, w.underWay[pool.ClusterRef()])
}

// runningOn is the operation that a pool's row shows, or nil. One that is blocked needs a person most.
func (w *World) runningOn(pool *backend.Pool) *store.Operation {
	running := w.allRunningOn(pool)
	if len(running) == 0 {
		return nil
	}
	return running[max(slices.IndexFunc(running, func(o *store.Operation) bool { return kube.BriefBlock(o.Progress) != "" }), 0)]
}

// blockedDrain is the drain that a budget held until its time ran out, while nodes are still cordoned; or nil.
func (w *World) blockedDrain(pool *backend.Pool) *store.Operation {
	last := w.lastOnNodes[pool.Ref]
	if last == nil || pool.Inside == nil || pool.Inside.Cordoned == 0 || w.Now.Sub(last.Ended) > blockIsNewsFor || kube.BriefBlock(last.Error) == "" {
		return nil
	}
	return last
}

// TwinCan reports whether the same pool in another source supports an action.
func (w *World) TwinCan(pool *backend.Pool, action backend.Action) bool {
	if pool.Twin == nil {
		return false
	}
	twin := w.Fleet.Pool(*pool.Twin)
	return twin != nil && twin.Rules.WhyNot(action) == ""
}

// Source is how a source is doing. It is the zero status for an unknown name.
func (w *World) Source(name string) fleet.SourceStatus {
	for _, source := range w.Fleet.Sources {
		if source.Name == name {
			return source
		}
	}
	return fleet.SourceStatus{}
}

// sourceNames includes those that only the journal still knows.
func (w *World) sourceNames() (names []string) {
	for _, source := range w.Fleet.Sources {
		names = append(names, source.Name)
	}
	for ref := range w.latest {
		names = append(names, ref.Source)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (w *World) loading() bool { return slices.ContainsFunc(w.Fleet.Sources, isLoading) }

func isLoading(source fleet.SourceStatus) bool {
	return slices.ContainsFunc(source.Regions, func(region fleet.RegionStatus) bool { return region.Loading })
}
