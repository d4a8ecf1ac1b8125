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
				inBed(t, func(b *bed) {
					b.failUpdates(fault, times)
					operation, pool := b.try(scaleTo(apps, 5)), b.dev("apps")
					want := map[int]store.Outcome{5: store.Succeeded, 3: store.Failed}[pool.Desired]
					if operation.Outcome != want || pool.Nodes != pool.Desired {
						b.t.Errorf("%s (%s) with %d of %d nodes", operation.Outcome, operation.Error, pool.Nodes, pool.Desired)
					}
				})
			})
		}
	}
}

func TestAcceptedIsNotSucceeded(t *testing.T) {
	inBed(t, func(b *bed) {
		b.wantOutcome(b.try(scaleTo("shop/gpu", 6)), store.Failed, "capacity")

		operation := b.Apply(b.Plan(scaleTo(apps, 8)), ops.Confirmation{Timeout: time.Second})[0]
		b.wantOutcome(operation, store.Unknown, "timed out")
		settled, err := b.Ops.Wait(b.t.Context(), "", 0)
		if err != nil || len(settled) != 1 {
			b.t.Fatal(settled, err)
		}
		b.wantOutcome(settled[0], store.Succeeded, "")
	})
}

func TestWhatHappensMidWatch(t *testing.T) {
	for name, test := range map[string]struct {
		happens func(*bed)
		outcome store.Outcome
		says    string
	}{
		"deleted":       {func(b *bed) { b.AWS.Remove(appsKey) }, store.Failed, "deleted"},
		"login expires": {func(b *bed) { b.AWS.SetLoginExpired(true) }, store.Unknown, "pooldeck wait 1"},
		"changed":       {func(b *bed) { b.AWS.Resize(appsKey, 1, 2, 8) }, store.Failed, "desired 8 → 2"},
		"login renewed": {func(b *bed) {
			b.AWS.SetLoginExpired(true)
			time.Sleep(time.Minute)
			b.AWS.SetLoginExpired(false)
		}, store.Succeeded, ""},
		"our next write": {func(b *bed) { b.Do(scaleTo(apps, 2)) }, store.Unknown, "operation 2"},
	} {
		t.Run(name, func(t *testing.T) {
			inBed(t, func(b *bed) {
				batch := b.Begin(b.Plan(scaleTo(apps, 8)), ops.Confirmation{})
				for pool := b.dev("apps"); pool.Desired != 8 || pool.Busy; pool = b.dev("apps") {
					time.Sleep(100 * time.Millisecond)
				}
				test.happens(b)
				batch.Wait(b.t.Context())
				b.wantOutcome(batch.Operations()[0], test.outcome, test.says)
			})
		})
	}
}

func TestTheNextStartSettlesWithoutSending(t *testing.T) {
	for name, landed := range map[string]bool{"killed before the write": false, "killed after it": true} {
		t.Run(name, func(t *testing.T) {
			inBed(t, func(b *bed) {
				outcome, sizes := store.Failed, "1/3/8"
				if atUpdate(b.Process, b.Kill, nil); landed {
					outcome, sizes = store.Succeeded, "0/0/8"
					atUpdate(b.Process, nil, b.Kill)
				}
				b.try(on(backend.Suspend, apps))

				updates := b.failUpdates(sim.NoFault, 0)
				settled, err := b.Start("laptop").Ops.Wait(b.t.Context(), "", 0)
				if err != nil || len(settled) != 1 || *updates != 0 {
					b.t.Fatal(settled, err, *updates)
				}
				b.wantOutcome(settled[0], outcome, "")
				b.wantSizes(b.dev("apps"), sizes)
			})
		})
	}
}

func TestTheNextStartRemovesAResumesRecordUnlessReadOnly(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		atUpdate(b.Process, nil, b.Kill)
		b.try(on(backend.Resume, apps))
		time.Sleep(time.Minute)

		sent := len(b.Writes())
		b.Start("laptop", func(source *fleet.Source) { source.ReadOnly = true }).Ops.Settle(b.t.Context())
		if len(b.Writes()) != sent {
			b.t.Error("a read-only run wrote")
		}
		b.Start("laptop").Ops.Settle(b.t.Context())
		if text := b.dev("apps").Record; text != "" {
			b.t.Errorf("the record %q is left", text)
		}
	})
}

func TestALivingProcessKeepsItsOperations(t *testing.T) {
	inBed(t, func(b *bed) {
		batch := b.Begin(b.Plan(ops.Request{Action: backend.Suspend, ClusterName: "dev"}), ops.Confirmation{})
		other := b.Start("laptop")
		other.Ops.Settle(b.t.Context())
		watched, err := other.Ops.Wait(b.t.Context(), batch.ID, 0)
		if err != nil || len(watched) != 3 {
			b.t.Fatal(watched, err)
		}
		for _, operation := range watched {
			b.wantOutcome(operation, store.Succeeded, "")
		}
	})
}

func TestALostAnswerMakesOnePool(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
			if call.Write {
				return sim.LostAnswer
			}
			return sim.NoFault
		})
		before := len(b.AWS.Pools())
		clone := ops.Request{Action: backend.Clone, Names: []string{apps}, Copy: ops.Copy{Name: "apps-2"}}
		b.Do(clone)
		b.wantRefusal(b.Plan(clone), "already has a pool named apps-2")
		if made := len(b.AWS.Pools()) - before; made != 1 {
			b.t.Errorf("%d pools were made", made)
		}
		wantText(b.t, b.Do(on(backend.Delete, "dev/apps-2")).Definition, "m6i.large")
		if len(b.AWS.Pools()) != before {
			b.t.Error("the clone is still there")
		}
	})
}
