package ops

import (
	"context"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/store"
)

const (
	// longestSuspend is how far apart the records of one bulk suspend can be.
	longestSuspend = time.Hour
	// clockSlack allows for the cloud's clock against this machine's.
	clockSlack = 5 * time.Minute
)

// doubtZeros keeps a bulk resume from passing over a pool that a suspend without
// the right to tag may have left at zero. Such a suspend looks, from any other
// machine, just like a scale to zero, so the pool is skipped only on evidence.
func (p *planner) doubtZeros(ctx context.Context) {
	doubted := slices.DeleteFunc(slices.Clone(p.plan.Steps), func(step *Step) bool {
		return !step.NeedsSizes || step.Skipped == "" || step.Pool.Rules.Memory != backend.MemoryTag
	})
	lastSuspend := map[backend.Ref]time.Time{}
	for _, step := range doubted {
		if _, known := lastSuspend[step.Ref.ClusterRef()]; !known {
			lastSuspend[step.Ref.ClusterRef()] = p.lastTaggedSuspend(step.Ref.ClusterRef())
		}
	}
	spawn.Each(doubted, readsAtOnce, func(step *Step) {
		zeroed, wasResized := p.zeroedAt(ctx, step.Pool)
		foundAtZero := !zeroed.IsZero() && zeroed.Before(lastSuspend[step.Ref.ClusterRef()])
		if wasResized && !foundAtZero && !p.journalExplainsZero(step.Pool, zeroed) {
			step.refuseForSizes("the pool was set to zero and has no suspend record here, though its tag may have been removed, or its suspend denied tags " +
				"(if it is meant to stay at zero, leave it out of the resume)")
		}
	})
}

// zeroedAt dates the write that left a pool at zero, as nearly as its cloud can.
func (r *Runner) zeroedAt(ctx context.Context, pool *backend.Pool) (at time.Time, wasResized bool) {
	dater, ok := r.providerOf(pool.Ref).(backend.ZeroDater)
	if !ok {
		return pool.Modified, pool.Modified.IsZero() || !pool.Modified.Equal(pool.Created)
	}
	if at, err := dater.ZeroedAt(ctx, *pool); err == nil {
		return at, !at.IsZero()
	}
	return pool.Modified, true
}

// lastTaggedSuspend is when the latest suspend in a cluster that could store its records began.
func (p *planner) lastTaggedSuspend(cluster backend.Ref) time.Time {
	var times []time.Time
	for _, step := range p.plan.Steps {
		if step.Pool == nil || step.Ref.ClusterRef() != cluster {
			continue
		}
		if kept := recordOf(step.Pool); kept != nil && step.Pool.Suspension.InCloud && step.Pool.Sizes.AtZero() {
			// The stamp may be from a fast clock, and the pool may have been changed since: the earlier is safe.
			if times = append(times, kept.At); step.Pool.Modified.After(step.Pool.Created) && step.Pool.Modified.Before(kept.At) {
				times[len(times)-1] = step.Pool.Modified
			}
		}
		if own := p.lastLanded(step.Pool, func(o store.Operation) bool { return o.Record != "" && o.Outcome == store.Succeeded }); own != nil && !own.Untagged {
			times = append(times, own.At)
		}
	}
	if len(times) == 0 {
		return time.Time{}
	}
	slices.SortFunc(times, time.Time.Compare)
	first, _ := slices.BinarySearchFunc(times, times[len(times)-1].Add(-longestSuspend), time.Time.Compare)
	return times[first]
}

// journalExplainsZero is true where this machine scaled the pool to zero, or saw its own tagged suspend of it end.
func (r *Runner) journalExplainsZero(pool *backend.Pool, zeroed time.Time) bool {
	own := r.lastLanded(pool, func(o store.Operation) bool { return o.Action.Resizes() })
	switch {
	case own == nil || !own.After.Sizes.AtZero():
		return false
	case own.Action == backend.Suspend:
		local, err := r.store.Records([]store.PoolKey{own.Pool})
		return !own.Untagged && err == nil && local[own.Pool] != store.Spent(own.Record)
	}
	return zeroed.Before(own.SentAt.Add(clockSlack))
}

func (r *Runner) lastLanded(pool *backend.Pool, fits func(store.Operation) bool) *store.Operation {
	operations, _ := r.store.Operations(store.Query{Pool: store.KeyOf(pool)}) // without a journal there is less evidence
	if i := slices.IndexFunc(operations, func(o store.Operation) bool { return o.MayHaveLanded() && fits(o) }); i >= 0 {
		return &operations[i]
	}
	return nil
}
