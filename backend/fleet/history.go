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

// poolHistory is what this run has seen of a pool.
type poolHistory struct {
	samples []Sample
	// launches is nil until the pool's machines and nodes have been seen to agree, or the cloud has been asked why not.
	launches *launchDates
	// rechecked is when [Fleet.Run] last set out to ask.
	rechecked time.Time
}

// Samples returns a pool's counts each time they changed during this run,
// oldest first, without I/O.
func (f *Fleet) Samples(ref backend.Ref) []Sample {
	f.mu.Lock()
	defer f.mu.Unlock()
	if history := f.histories[ref]; history != nil {
		return slices.Clone(history.samples)
	}
	return nil
}

// historyOf needs Fleet.mu.
func (f *Fleet) historyOf(ref backend.Ref) *poolHistory {
	if f.histories[ref] == nil {
		f.histories[ref] = &poolHistory{}
	}
	return f.histories[ref]
}

func (h *poolHistory) observe(pool *backend.Pool, now time.Time) {
	sample := Sample{At: now, Desired: pool.Wanted().Or(pool.Total), Ready: pool.Ready, ReadyFrom: pool.ReadyFrom}
	if len(h.samples) > 0 {
		last := h.samples[len(h.samples)-1]
		if sample.Desired == last.Desired && sample.Ready == last.Ready && sample.ReadyFrom == last.ReadyFrom {
			return
		}
	}
	h.samples = append(h.samples[max(0, len(h.samples)+1-samplesKept):], sample)
}
