package fleet

import (
	"slices"
	"time"

	"pooldeck/backend"
)

const samplesKept = 240

// Sample is a pool's node counts from one moment until the next sample.
type Sample struct {
	At             time.Time
	Desired, Ready backend.Count
}

// trace is what this run has seen of a pool.
type trace struct {
	samples    []Sample
	shortSince time.Time
}

// Samples returns a pool's counts each time they changed during this run,
// oldest first, without I/O.
func (f *Fleet) Samples(ref backend.Ref) []Sample {
	f.mu.Lock()
	defer f.mu.Unlock()
	if trace := f.traces[ref]; trace != nil {
		return slices.Clone(trace.samples)
	}
	return nil
}

// observe notes a read, and returns since when the pool has been short of
// nodes without gaining any, if it is.
func (f *Fleet) observe(pool *backend.Pool) (shortSince time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	seen := f.traces[pool.Ref]
	if seen == nil {
		seen = &trace{}
		f.traces[pool.Ref] = seen
	}
	var last Sample
	if len(seen.samples) > 0 {
		last = seen.samples[len(seen.samples)-1]
	}
	if pool.Seen.Before(last.At) {
		return time.Time{}
	}
	sample := Sample{At: pool.Seen, Desired: pool.Wanted().Or(pool.Total), Ready: pool.Ready}
	if last.At.IsZero() || sample.Desired != last.Desired || sample.Ready != last.Ready {
		seen.samples = append(seen.samples[max(0, len(seen.samples)+1-samplesKept):], sample)
	}
	switch short := !pool.Asleep && pool.Ready.Known && pool.Ready.N < needed(pool).N; {
	case !short:
		seen.shortSince = time.Time{}
	case seen.shortSince.IsZero() || sample.Ready.N > last.Ready.N:
		seen.shortSince = pool.Seen
	}
	return seen.shortSince
}
