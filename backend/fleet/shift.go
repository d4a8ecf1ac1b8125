package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/store"
)

// Shift is all that a handover or an incident note tells.
type Shift struct {
	Window
	Timeline
	Now time.Time
	// Pools has each pool once for each source that lists it, those of one pool together.
	Pools [][]*backend.Pool
	// Unfinished are the journal's rows, newest first, that did not succeed in the window, or are still open.
	Unfinished []Entry
	Cordoned   []CordonedNode
}

// CordonedNode is a node that stays in its pool, and takes no pods.
type CordonedNode struct {
	Pool *backend.Pool
	Name string
	// Since is zero where the cluster does not say.
	Since time.Time
	// By is the write in the window that closed it, or nil.
	By *store.Operation
}

// Shift gathers a handover of the pools of a listing.
func (f *Fleet) Shift(ctx context.Context, listing Listing, window Window) Shift {
	return f.enquire(listing, window).shift(ctx)
}

// Incident is the [Shift] of one pool, from a snapshot or from [Fleet.Describe].
func (f *Fleet) Incident(ctx context.Context, pool *backend.Pool, since time.Time) Shift {
	return f.enquireAbout(pool, since).shift(ctx)
}

func (e *enquiry) shift(ctx context.Context) Shift {
	shift := Shift{Window: e.Window, Timeline: e.timeline(ctx), Now: time.Now()}
	for _, s := range e.listed {
		shift.Pools = append(shift.Pools, s.views[:s.listed])
		shift.Cordoned = append(shift.Cordoned, s.cordoned()...)
		for _, pool := range s.views[:s.listed] {
			shift.Gaps.addOwn(pool)
		}
	}
	for _, entry := range shift.Entries {
		if o := entry.Operation; entry.From == FromJournal && (o.Outcome != store.Succeeded || !o.Finished) {
			shift.Unfinished = append(shift.Unfinished, entry)
		}
	}
	for _, query := range []store.Query{{Unfinished: true}, {LastOfPool: true}} {
		entries, gaps := e.journal(query)
		shift.Gaps = append(shift.Gaps, gaps...)
		for _, entry := range entries {
			if o := entry.Operation; o.At.Before(e.Since) && (query.Unfinished || o.Finished && leftOpen(o, entry.subject)) {
				shift.Unfinished = append(shift.Unfinished, entry)
			}
		}
	}
	slices.SortFunc(shift.Unfinished, func(a, b Entry) int { return cmp.Compare(b.Operation.ID, a.Operation.ID) })
	return shift
}

// leftOpen reports whether a pool's last write, which nothing will look at again, still needs a person.
func leftOpen(o *store.Operation, s *subject) bool {
	pool := s.viewOf(o.Ref)
	switch {
	case o.Outcome == store.Succeeded, s.listed == 0:
		return false
	case o.Outcome == store.Unknown:
		return true
	case len(o.Replacements) > 0:
		return o.Replacements[0].Stage != ""
	}
	return o.MayHaveLanded() && len(o.BegunSteps()) > 0 && pool.Sizes != o.Before.Sizes && pool.Sizes != o.After.Sizes
}

func (s *subject) cordoned() (nodes []CordonedNode) {
	for _, node := range s.nodes {
		if node.Live == nil || !node.Live.Cordoned || node.Phase == backend.Leaving {
			continue
		}
		found := CordonedNode{Pool: s.views[0], Name: node.Name, Since: node.Live.CordonedSince}
		if i := slices.IndexFunc(s.writes, func(o *store.Operation) bool { return cordonedBy(o, node.Name, found.Since) }); i >= 0 {
			found.By = s.writes[i]
		}
		nodes = append(nodes, found)
	}
	return nodes
}

// addOwn adds what a pool's health was judged without.
func (gaps *Gaps) addOwn(pool *backend.Pool) {
	for _, sentence := range pool.Gaps {
		why := backend.Errorf(backend.KindUnreachable, "%s", sentence)
		gaps.add(Gap{What: "some facts", Place: pool.Address, Err: why, Minor: true})
	}
	if pool.Inside != nil {
		for _, limit := range pool.Inside.Limits {
			gaps.add(Gap{What: "some facts", Place: pool.ClusterRef().Address, Err: limit, Minor: true})
		}
	}
}
