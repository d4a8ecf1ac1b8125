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
	// launchDatesLast bounds the use of a date that is not tied to one machine.
	launchDatesLast = 2 * time.Minute
)

// mismatch is where a pool's machines and nodes disagree. Only the cloud can
// tell whether that is a fault, a machine that is joining, or an old row.
type mismatch struct {
	machines         []string
	unnamed, missing int
}

func (t *nodeTally) mismatch(now time.Time) mismatch {
	young := slices.DeleteFunc(slices.Clone(t.notReady), func(node kube.Node) bool { return now.Sub(bornBy(node)) >= joinGrace })
	return mismatch{machines: backend.Map(slices.Concat(t.nodeless, young, t.strays), kube.Node.Key), unnamed: t.unnamed, missing: t.missing}
}

func (m mismatch) none() bool { return len(m.machines) == 0 && m.unnamed == 0 && m.missing == 0 }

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

// launchDates are the cloud's answer to a mismatch. What has come up since is taken
// to be new, until the cloud has been asked again.
type launchDates struct {
	backend.Launches
	explains mismatch
	err      error
	read     time.Time
}

func (d *launchDates) cover(asked mismatch, now time.Time) bool {
	if d == nil || asked.unnamed != d.explains.unnamed || asked.missing != d.explains.missing {
		return false
	}
	if (d.err != nil || asked.unnamed > 0 || asked.missing > 0) && now.Sub(d.read) >= launchDatesLast {
		return false
	}
	return !slices.ContainsFunc(asked.machines, func(key string) bool { return !slices.Contains(d.explains.machines, key) })
}

// ownDates are for a pool whose machines come dated, or whose cloud cannot be asked.
func ownDates(pool *backend.Pool) (dates backend.Launches) {
	for _, machine := range pool.Members {
		if !machine.Launched.IsZero() {
			if dates.ByMachine == nil {
				dates.ByMachine = make(map[string]time.Time, len(pool.Members))
			}
			dates.ByMachine[machine.ID] = machine.Launched
		}
	}
	return dates
}

// dateLaunches asks the cloud about the mismatch in a pool that has just been read, unless it has answered it.
func (f *Fleet) dateLaunches(ctx context.Context, source *source, pool *backend.Pool, answer clusterAnswer) {
	dater, ok := source.apiOf(pool.Kind).(backend.LaunchDater)
	if !ok {
		return
	}
	tally, now := tallyNodes(pool, answer.inventoryFor(pool)), time.Now()
	found := &launchDates{explains: tally.mismatch(now), read: now}
	f.mu.Lock()
	covered := f.historyOf(pool.Ref).launches.cover(found.explains, now)
	f.mu.Unlock()
	if covered || found.explains.none() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	found.Launches, found.err = dater.Launches(ctx, *pool)
	f.update(func() {
		f.historyOf(pool.Ref).launches = found
		source.invalidate(pool.Ref)
	})
}
