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
	ReadyFrom      backend.Reporter
}

// trace is what this run has seen of a pool.
type trace struct {
	samples []Sample
	// dates is nil until the pool's machines and nodes have been seen to agree, or the cloud has been asked why not.
	dates *dates
	// rechecked is when [Fleet.Run] last set out to ask.
	rechecked time.Time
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

// traceOf needs Fleet.mu.
func (f *Fleet) traceOf(ref backend.Ref) *trace {
	if f.traces[ref] == nil {
		f.traces[ref] = &trace{}
	}
	return f.traces[ref]
}

func (t *trace) observe(pool *backend.Pool, now time.Time) {
	sample := Sample{At: now, Desired: pool.Wanted().Or(pool.Total), Ready: pool.Ready, ReadyFrom: pool.ReadyFrom}
	if last := len(t.samples) - 1; last < 0 || sample.Desired != t.samples[last].Desired || sample.Ready != t.samples[last].Ready || sample.ReadyFrom != t.samples[last].ReadyFrom {
		t.samples = append(t.samples[max(0, len(t.samples)+1-samplesKept):], sample)
	}
}
