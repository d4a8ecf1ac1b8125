package modeltest

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/record"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
)

func onlyIfDue(step *ops.Step) bool { return strings.Contains(step.Command, " --due") }

// endInCloud is not found where the cloud has no sound record.
func endInCloud(pool sim.Pool) (end time.Time, found bool) {
	kept, err := record.Decode(pool.Record, pool.UID)
	return kept.Until, err == nil
}

func hasOtherEnd(operation store.Operation, pool sim.Pool) bool {
	end, found := endInCloud(pool)
	setsEnd := operation.Action == backend.Suspend && !operation.Untagged || operation.Action == backend.Reschedule
	return setsEnd && found && !end.Equal(operation.Until)
}

// checkDue holds a due resume to the time in the cloud's record.
func (w *world) checkDue(step *ops.Step) {
	key, _ := w.keyOf(store.Operation{Ref: step.Ref})
	end, found := endInCloud(w.truth()[key])
	if onlyIfDue(step) && found && step.Goes(ops.Overrides()) && (end.IsZero() || end.After(time.Now())) {
		w.fail("%s is suspended until %s, and would be woken", key.Name, end)
	}
}

func TestEveryShapeIsWokenAtItsLatestTime(t *testing.T) {
	for seed, name := range fleets {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, seed)
				for _, pool := range w.front.Cloud.Pools() {
					if pool.Name != "storefront" { // an app, which has no record
						w.sleepUntilDue(pool.Key)
					}
				}
			})
		})
	}
}

// sleepUntilDue has one machine suspend a pool, another give it longer, and a third wake it, where the cloud lets them.
func (w *world) sleepUntilDue(key sim.Key) {
	suspend, due, was := w.about(backend.Suspend, key), w.about(backend.Resume, key), w.sizesAt(key)
	suspend.Until, due.Due = time.Now().Add(time.Hour), true
	suspended := w.do("laptop", suspend)
	teammate, timer := "desk", "cron"
	if w.truth()[key].Record == "" {
		teammate, timer = "laptop", "laptop"
	}
	suspend.Until = suspend.Until.Add(time.Hour)
	if !suspended || !w.do(teammate, suspend) {
		w.fail("%s was not suspended, or not given longer", key.Name)
	}
	time.Sleep(time.Until(suspend.Until) - time.Minute)
	if w.do("laptop", due) || w.do(timer, due) {
		w.fail("%s was woken at its first time", key.Name)
	}
	time.Sleep(time.Minute)
	if !w.do(timer, due) || w.sizesAt(key) != was || w.truth()[key].Record != "" || w.do("laptop", due) {
		w.fail("%s was not woken, once, to %v: %+v", key.Name, was, w.truth()[key])
	}
}
