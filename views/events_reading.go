package views

import (
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
)

// A timeline costs the clouds' calls, so it is read again only this long after the last: by itself, and once it is known to be behind.
const timelineFreshFor, timelineRest = 2 * time.Minute, 10 * time.Second

// TimelineNeed is the timeline that the Events screen wants next.
type TimelineNeed struct {
	Span  time.Duration
	Pools filter.Filter
	// Due is when to read it, and zero for at once.
	Due time.Time
}

// Same reports whether one read serves both.
func (n TimelineNeed) Same(other TimelineNeed) bool {
	return n.Span == other.Span && n.Due.Equal(other.Due) && n.Pools.String() == other.Pools.String()
}

// TimelineRead answers a [TimelineNeed].
type TimelineRead struct {
	TimelineNeed
	fleet.Timeline
	// At is when the read began, and Listed how far the fleet was known then.
	At     time.Time
	Listed Listed
}

// Listed differs between two snapshots if the later may give a fuller timeline.
type Listed struct {
	pools, failing   int
	loading, awaited bool
}

// ListedIn sums up a snapshot.
func ListedIn(snapshot *fleet.Snapshot) Listed {
	listed := Listed{pools: len(snapshot.Pools)}
	stale := slices.ContainsFunc(snapshot.Pools, func(pool *backend.Pool) bool { return pool.Stale })
	for _, source := range snapshot.Sources {
		listed.loading = listed.loading || slices.ContainsFunc(source.Regions, func(region fleet.RegionStatus) bool {
			return region.Loading && (stale || region.Read.IsZero())
		})
		listed.failing += len(failedRegions(source))
		listed.awaited = listed.awaited || len(source.Awaited) > 0
	}
	return listed
}

// timelineReading decides when the Events screen is read.
type timelineReading struct {
	// span and pools are what the user asks for, and again that they asked for it afresh.
	span  time.Duration
	pools filter.Filter
	again bool

	read      *TimelineRead // nil until the first
	snapshot  *fleet.Snapshot
	listed    Listed
	lastWrite time.Time
}

func (r *timelineReading) noteWrites(journal *Journal) {
	for _, operation := range journal.operations {
		r.lastWrite = slices.MaxFunc([]time.Time{r.lastWrite, operation.At, operation.Ended}, time.Time.Compare)
	}
}

// waiting reports whether the last read does not answer what is asked. A whole fleet's serves every filter,
// unless it has gaps: fewer pools may all be asked about.
func (r *timelineReading) waiting() bool {
	if r.read == nil || r.again || r.span > r.read.Span {
		return true
	}
	return r.read.Pools.String() != r.pools.String() && (!r.read.Pools.Empty() || r.read.Gaps.Incomplete())
}

// Needs implements [Screen].
func (s *Events) Needs() PaneNeed {
	need := TimelineNeed{Span: s.span, Pools: s.pools}
	switch {
	case s.waiting():
	case !s.listed.loading && s.read.Listed.loading:
		need.Due = s.read.At
	case !s.listed.loading && s.listed != s.read.Listed, s.lastWrite.After(s.read.At):
		need.Due = s.read.At.Add(timelineRest)
	default:
		need.Due = s.read.At.Add(timelineFreshFor)
	}
	if !s.waiting() && s.read.Pools.Empty() {
		need.Pools = s.read.Pools
	}
	return PaneNeed{What: TimelineReading, Timeline: need}
}

// Waiting implements [Screen].
func (s *Events) Waiting() bool { return s.waiting() }
