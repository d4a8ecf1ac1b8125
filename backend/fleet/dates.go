package fleet

import (
	"context"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

const (
	// joinGrace is how long a machine may take to become a Ready node.
	joinGrace = 10 * time.Minute
	// datesLast bounds the use of a date that is not tied to one machine.
	datesLast = 2 * time.Minute
)

// doubts are where a pool's machines and nodes disagree. Only the cloud can
// tell whether that is a fault, a machine that is joining, or an old row.
type doubts struct {
	machines         []string
	unnamed, missing int
}

func (r *roll) doubts(now time.Time) doubts {
	young := slices.DeleteFunc(slices.Clone(r.notReady), func(node kube.Node) bool { return now.Sub(bornBy(node)) >= joinGrace })
	return doubts{machines: keysOf(slices.Concat(r.absent, young, r.strays)), unnamed: r.unnamed, missing: r.missing}
}

func (d doubts) none() bool { return len(d.machines) == 0 && d.unnamed == 0 && d.missing == 0 }

// bornBy is the latest that a node's machine can have started.
func bornBy(node kube.Node) time.Time { return earliest(node.Live.Registered, node.Live.Since) }

// earliest passes over times that are zero.
func earliest(times ...time.Time) (first time.Time) {
	for _, at := range times {
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// dates are the cloud's answer to some doubts. What has come up since is taken
// to be new, until the cloud has been asked again.
type dates struct {
	backend.Launches
	answer doubts
	err    error
	read   time.Time
}

func (d *dates) settle(asked doubts, now time.Time) bool {
	if d == nil || asked.unnamed != d.answer.unnamed || asked.missing != d.answer.missing {
		return false
	}
	if (d.err != nil || asked.unnamed > 0 || asked.missing > 0) && now.Sub(d.read) >= datesLast {
		return false
	}
	return !slices.ContainsFunc(asked.machines, func(key string) bool { return !slices.Contains(d.answer.machines, key) })
}

// date asks the cloud about the doubts in a pool that has just been read, unless it has answered them.
func (f *Fleet) date(ctx context.Context, source *source, pool *backend.Pool, view sight) {
	dater, ok := source.Provider.(backend.LaunchDater)
	if !ok {
		return
	}
	called, now := callRoll(pool, view.of(pool)), time.Now()
	found := &dates{answer: called.doubts(now), read: now}
	f.mu.Lock()
	settled := f.traceOf(pool.Ref).dates.settle(found.answer, now)
	f.mu.Unlock()
	if settled || found.answer.none() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	found.Launches, found.err = dater.Launches(ctx, *pool)
	f.update(func() {
		f.traceOf(pool.Ref).dates = found
		source.rejudge(pool.Ref)
	})
}
