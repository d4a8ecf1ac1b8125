package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/store"
)

// A pool's events cost several calls, from a budget that its autoscaler shares.
const (
	// Up to smallFleet pools, all are asked about. Of more, poolsAsked is shared out
	// among the regions by their size, though each may ask about poolsAskedAtLeast.
	smallFleet        = 100
	poolsAsked        = 70
	poolsAskedAtLeast = 10
	poolsAskedAtOnce  = 8
	askingTime        = 30 * time.Second
)

// sameChange is how far a pool's own date may be from that of the event that changed it.
const sameChange = 10 * time.Minute

var errNotAsked = backend.Errorf(backend.KindUnsupported, "not asked, to spare the cloud's rate limit").
	WithRemedy("narrow the filter, or run `pooldeck events` or `pooldeck report` with --ask-all")

// question is a pool whose cloud may know what happened to it.
type question struct {
	pool      *backend.Pool
	subject   *subject
	historian backend.Historian
	// scaling is what its region's history has, if that was read.
	scaling     []backend.Event
	scalingRead bool
}

// cloudEvents asks each region by itself, so that none waits for another.
func (e *enquiry) cloudEvents(ctx context.Context) (all Timeline) {
	regions, total := map[backend.Ref][]*question{}, 0
	for _, s := range e.listed {
		asked := map[store.PoolKey]bool{}
		for _, pool := range s.views[:s.listed] {
			api, _ := e.fleet.APIOf(pool.Ref) // without one there is nobody to ask
			if historian, ok := api.(backend.Historian); ok && (!pool.Stale || e.only != nil) && !asked[store.KeyOf(pool)] {
				place := placeOf(pool.Source, pool.Region)
				asked[store.KeyOf(pool)], regions[place] = true, append(regions[place], &question{pool: pool, subject: s, historian: historian})
				total++
			}
		}
	}
	for _, part := range spawn.Map(slices.SortedFunc(maps.Keys(regions), compareRefs), 0, func(place backend.Ref) Timeline {
		most := len(regions[place])
		if total > smallFleet {
			most = max(poolsAsked*most/total, poolsAskedAtLeast)
		}
		return e.askRegion(ctx, regions[place], most)
	}) {
		all.Entries, all.Gaps = append(all.Entries, part.Entries...), append(all.Gaps, part.Gaps...)
	}
	return all
}

// askRegion asks about at most so many single pools, the likeliest to have changed first.
func (e *enquiry) askRegion(ctx context.Context, questions []*question, most int) (told Timeline) {
	if e.AskAll {
		most = len(questions)
	} else {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, askingTime)
		defer cancel()
	}
	e.readScaling(ctx, questions)
	open := slices.DeleteFunc(slices.Clone(questions), func(q *question) bool { return q.scalingRead && !e.AskAll && !e.redefined(q.pool) })
	slices.SortStableFunc(open, func(a, b *question) int { return cmp.Compare(e.calm(a), e.calm(b)) })

	type answer struct {
		events []backend.Event
		err    error
	}
	answers := map[*question]answer{}
	for _, q := range open[min(most, len(open)):] {
		answers[q] = answer{err: errNotAsked}
	}
	for i, found := range spawn.Map(open[:min(most, len(open))], poolsAskedAtOnce, func(q *question) answer {
		if ctx.Err() != nil {
			return answer{err: errNotAsked}
		}
		ctx, cancel := context.WithTimeout(ctx, readTimeout)
		defer cancel()
		events, err := q.historian.Events(ctx, *q.pool)
		return answer{events, err}
	}) {
		answers[open[i]] = found
	}

	for _, q := range questions {
		found := answers[q]
		told.Gaps.add(Gap{What: "the cloud's events", Place: q.pool.Address, Err: asFailure(found.err)})
		for _, event := range found.events {
			if event.OldestRead && !q.scalingRead && !e.Since.IsZero() && event.At.After(e.Since) {
				cut := backend.Errorf(backend.KindUnsupported, "only %s's latest were read, back to %s", event.Origin, backend.Zoned(event.At.Local()))
				told.Gaps.add(Gap{What: "earlier events", Place: q.pool.Address, Err: cut})
			}
		}
		for _, event := range union(q.scaling, found.events) {
			if !event.OldestRead || event.Summary != "" {
				told.Entries = append(told.Entries, Entry{Event: event, From: FromCloud, Pool: q.pool, subject: q.subject})
			}
		}
	}
	return told
}

// readScaling reads one region's history of launches and terminations, where its cloud has one.
func (e *enquiry) readScaling(ctx context.Context, questions []*question) {
	source, err := e.fleet.source(questions[0].pool.Source)
	if err != nil || e.Since.IsZero() || len(questions) == 1 {
		return
	}
	historian, ok := source.Provider.(backend.RegionHistorian)
	questions = slices.DeleteFunc(slices.Clone(questions), func(q *question) bool { return q.pool.Kind == backend.InCluster })
	if !ok || len(questions) == 0 {
		return
	}
	byUID, err := historian.ScalingSince(ctx, backend.Map(questions, func(q *question) *backend.Pool { return q.pool }), e.Since)
	if err != nil {
		return // each pool is then asked about, or said not to have been
	}
	for _, q := range questions {
		q.scaling, q.scalingRead = byUID[q.pool.UID], true
	}
}

// redefined reports whether more than its machines may have changed in the window.
func (e *enquiry) redefined(pool *backend.Pool) bool {
	settled := pool.State == backend.StateActive || pool.State == backend.StateSuspended
	return !settled || !latest(pool.Modified, pool.Created).Before(e.Since)
}

// calm is lower the more that the listing suggests a change.
func (e *enquiry) calm(q *question) int {
	switch {
	case q.pool.Health != backend.HealthOK:
		return 0
	case e.redefined(q.pool):
		return 1
	case e.only == nil && q.subject.stirred.After(e.Since):
		return 2
	}
	return 3
}

// unexplained tells of the pools that their cloud dates to the window, with no event or write of ours to say why.
func (e *enquiry) unexplained(witnessed []Entry) (entries []Entry) {
	told := map[*subject][]time.Time{}
	for _, entry := range witnessed {
		if entry.From != FromNode && !entry.Failed {
			told[entry.subject] = append(told[entry.subject], entry.At)
		}
	}
	for _, s := range e.listed {
		pool := s.views[0]
		add := func(at time.Time, status, detail string) {
			ours := slices.ContainsFunc(s.writes, func(o *store.Operation) bool { return mayHaveEdited(o, at) })
			if !e.Since.IsZero() && !at.Before(e.Since) && !ours {
				entries = append(entries, Entry{From: FromCloud, Pool: pool, subject: s, Event: backend.Event{
					At: at, Origin: pool.Provider, Status: status, Summary: "the pool was " + status, Detail: detail,
				}})
			}
		}
		add(pool.Created, "created", "")
		if !slices.ContainsFunc(append(told[s], pool.Created), func(at time.Time) bool { return at.Sub(pool.Modified).Abs() < sameChange }) {
			add(pool.Modified, "modified", "no event that was read says how")
		}
	}
	return entries
}

// union adds to some events those of a later read that they lack.
func union(events, more []backend.Event) []backend.Event {
	type identity struct {
		at              int64
		origin, summary string
	}
	have := map[identity]bool{}
	for _, event := range events {
		have[identity{event.At.UnixNano(), event.Origin, event.Summary}] = true
	}
	return slices.Concat(events, slices.DeleteFunc(more, func(event backend.Event) bool {
		return have[identity{event.At.UnixNano(), event.Origin, event.Summary}]
	}))
}
