package ops_test

import (
	"strconv"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
)

func TestEveryFaultEndsInATrueOutcome(t *testing.T) {
	for _, fault := range sim.Faults {
		for _, times := range []int{1, 1000} {
			t.Run(string(fault)+"/"+strconv.Itoa(times), func(t *testing.T) {
				withFixture(t, func(f *fixture) {
					f.failUpdates(fault, times)
					operation, pool := f.try(scaleTo(apps, 5)), f.dev("apps")
					want := map[int]store.Outcome{5: store.Succeeded, 3: store.Failed}[pool.Desired]
					if operation.Outcome != want || pool.Nodes != pool.Desired {
						f.t.Errorf("%s (%s) with %d of %d nodes", operation.Outcome, operation.Error, pool.Nodes, pool.Desired)
					}
				})
			})
		}
	}
}

func TestAcceptedIsNotSucceeded(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.wantOutcome(f.try(scaleTo("shop/gpu", 6)), store.Failed, "capacity")

		operation := f.Apply(f.Plan(scaleTo(apps, 8)), ops.Confirmation{Timeout: time.Second})[0]
		f.wantOutcome(operation, store.Unknown, "timed out")
		settled, err := f.Ops.Wait(f.t.Context(), "", 0)
		if err != nil || len(settled) != 1 {
			f.t.Fatal(settled, err)
		}
		f.wantOutcome(settled[0], store.Succeeded, "")
	})
}

func TestWhatHappensMidWatch(t *testing.T) {
	for name, test := range map[string]struct {
		happens func(*fixture)
		outcome store.Outcome
		says    string
	}{
		"deleted":       {func(f *fixture) { f.AWS.Remove(appsKey) }, store.Failed, "deleted"},
		"login expires": {func(f *fixture) { f.AWS.SetLoginExpired(true) }, store.Unknown, "pooldeck wait 1"},
		"changed":       {func(f *fixture) { f.AWS.Resize(appsKey, 1, 2, 8) }, store.Failed, "desired 8 → 2"},
		"login renewed": {func(f *fixture) {
			f.AWS.SetLoginExpired(true)
			time.Sleep(time.Minute)
			f.AWS.SetLoginExpired(false)
		}, store.Succeeded, ""},
		"our next write": {func(f *fixture) { f.Do(scaleTo(apps, 2)) }, store.Unknown, "operation 2"},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				batch := f.Begin(f.Plan(scaleTo(apps, 8)), ops.Confirmation{})
				for pool := f.dev("apps"); pool.Desired != 8 || pool.Busy; pool = f.dev("apps") {
					time.Sleep(100 * time.Millisecond)
				}
				test.happens(f)
				batch.Wait(f.t.Context())
				f.wantOutcome(batch.Operations()[0], test.outcome, test.says)
			})
		})
	}
}

func TestTheNextStartSettlesWithoutSending(t *testing.T) {
	for name, landed := range map[string]bool{"killed before the write": false, "killed after it": true} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				outcome, sizes := store.Failed, "1/3/8"
				atUpdate(f.Process, f.Kill, nil)
				if landed {
					outcome, sizes = store.Succeeded, "0/0/8"
					atUpdate(f.Process, nil, f.Kill)
				}
				f.try(on(backend.Suspend, apps))

				updates := f.failUpdates(sim.NoFault, 0)
				settled, err := f.Start("laptop").Ops.Wait(f.t.Context(), "", 0)
				if err != nil || len(settled) != 1 || *updates != 0 {
					f.t.Fatal(settled, err, *updates)
				}
				f.wantOutcome(settled[0], outcome, "")
				f.wantSizes(f.dev("apps"), sizes)
			})
		})
	}
}

func TestTheNextStartRemovesAResumesRecordUnlessReadOnly(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		atUpdate(f.Process, nil, f.Kill)
		f.try(on(backend.Resume, apps))
		time.Sleep(time.Minute)

		sent := len(f.Writes())
		f.Start("laptop", func(source *fleet.Source) { source.ReadOnly = true }).Ops.Settle(f.t.Context())
		if len(f.Writes()) != sent {
			f.t.Error("a read-only run wrote")
		}
		f.Start("laptop").Ops.Settle(f.t.Context())
		if text := f.dev("apps").Record; text != "" {
			f.t.Errorf("the record %q is left", text)
		}
	})
}

func TestALivingProcessKeepsItsOperations(t *testing.T) {
	withFixture(t, func(f *fixture) {
		batch := f.Begin(f.Plan(ops.Request{Action: backend.Suspend, ClusterName: "dev"}), ops.Confirmation{})
		other := f.Start("laptop")
		other.Ops.Settle(f.t.Context())
		watched, err := other.Ops.Wait(f.t.Context(), batch.ID, 0)
		if err != nil || len(watched) != 3 {
			f.t.Fatal(watched, err)
		}
		for _, operation := range watched {
			f.wantOutcome(operation, store.Succeeded, "")
		}
	})
}

func TestALostAnswerMakesOnePool(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
			if call.Write {
				return sim.LostAnswer
			}
			return sim.NoFault
		})
		before := len(f.AWS.Pools())
		clone := ops.Request{Action: backend.Clone, Names: []string{apps}, Copy: ops.Copy{Name: "apps-2"}}
		f.Do(clone)
		f.wantRefusal(f.Plan(clone), "already has a pool named apps-2")
		if made := len(f.AWS.Pools()) - before; made != 1 {
			f.t.Errorf("%d pools were made", made)
		}
		wantText(f.t, f.Do(on(backend.Delete, "dev/apps-2")).Definition, "m6i.large")
		if len(f.AWS.Pools()) != before {
			f.t.Error("the clone is still there")
		}
	})
}
