package ops_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
)

// workers is autoscaled from 2 to 20, so its deletion takes two writes.
var workersKey = sim.Key{Region: "cn-hangzhou", Cluster: "shop-cn", Name: "workers"}

func deleteWorkers() ops.Request { return on(backend.Delete, "shop-cn/workers") }

func (b *bed) hasWorkers() bool {
	return slices.ContainsFunc(b.ACK.Pools(), func(pool sim.Pool) bool { return pool.Key == workersKey })
}

func TestAnACKDeleteIsTrueWhicheverWriteMeetsAFault(t *testing.T) {
	for _, fault := range sim.Faults {
		for _, method := range []string{http.MethodPut, http.MethodDelete} {
			t.Run(fmt.Sprint(fault, " ", method), func(t *testing.T) {
				inBed(t, func(b *bed) {
					struck := false
					b.Fronts["ack"].Inject(func(call sim.Call) sim.Fault {
						if struck || call.Method != method {
							return sim.NoFault
						}
						struck = true
						return fault
					})
					operation := b.try(deleteWorkers())
					if !struck || (operation.Outcome == store.Succeeded) == b.hasWorkers() {
						b.t.Fatalf("struck: %t; %s (%s), and the pool exists: %t", struck, operation.Outcome, operation.Error, b.hasWorkers())
					}
					if !b.hasWorkers() {
						return
					}
					if b.Truth("ack", "shop-cn", "workers").Min != 2 {
						b.wantOutcome(operation, store.Failed, "--min 2")
					}
					b.Do(deleteWorkers())
				}, "ack")
			})
		}
	}
}

func TestACrashBetweenTheWritesOfAnACKDeleteIsNamed(t *testing.T) {
	t.Run("with its steps journaled", func(t *testing.T) { crashInACKDelete(t, func(*store.Operation) {}) })
	t.Run("as the first release journaled it", func(t *testing.T) {
		crashInACKDelete(t, func(op *store.Operation) { op.Steps, op.Step, op.StepReceipt = nil, 0, backend.Receipt{} })
	})
}

func crashInACKDelete(t *testing.T, rewrite func(*store.Operation)) {
	inBed(t, func(b *bed) {
		dying := b.Start("cron")
		dying.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			if request.Method == http.MethodDelete {
				dying.Kill()
			}
			return send()
		}
		dying.Apply(dying.Plan(deleteWorkers()), ops.Confirmation{})
		time.Sleep(time.Hour)

		next := b.Start("cron")
		crashed := b.lastOperation(next)
		if crashed.Phase != store.Sending || crashed.Receipt.TaskID != "" {
			b.t.Errorf("an earlier release would take this for a delete that was answered: %+v", crashed)
		}
		rewrite(&crashed)
		if err := next.Store.Save(crashed); err != nil {
			b.t.Fatal(err)
		}
		next.Ops.Settle(b.t.Context())
		b.wantOutcome(b.lastOperation(next), store.Failed, "min was lowered to 0, and it was not deleted")
		next.Do(deleteWorkers())
	}, "ack")
}

func TestAnACKDeleteThatFailedIsTakenAgain(t *testing.T) {
	inBed(t, func(b *bed) {
		b.ACK.FailNextTask(sim.Key{Region: "cn-hangzhou", Cluster: "shop-cn", Name: "api"}, "DrainFailed", "a budget")
		b.wantOutcome(b.try(on(backend.Delete, "shop-cn/api")), store.Failed, "a budget")
		b.wantRefusal(b.Plan(scaleTo("shop-cn/api", 5)), "delete it again")
		b.Do(on(backend.Delete, "shop-cn/api"))
	}, "ack")
}

func TestAnACKPoolThatIsNotDeletedKeepsItsMin(t *testing.T) {
	for says, spoil := range map[string]func(*bed){
		"allow cs:DeleteClusterNodepool": func(b *bed) { b.ACK.Deny("cs:DeleteClusterNodepool") },
		"allow cs:ModifyClusterNodePool": func(b *bed) { b.ACK.Deny("cs:ModifyClusterNodePool") },
		"lowered to 0: Oops":             func(b *bed) { b.ACK.FailNextTask(workersKey, "Oops", "no") },
		"Throttling": func(b *bed) {
			b.Fronts["ack"].Inject(func(call sim.Call) sim.Fault {
				return map[string]sim.Fault{http.MethodDelete: sim.Throttle}[call.Method]
			})
		},
		"the pool was not changed": func(b *bed) { time.AfterFunc(2500*time.Millisecond, b.Ops.Close) },
	} {
		t.Run(says, func(t *testing.T) {
			inBed(t, func(b *bed) {
				plan := b.Plan(deleteWorkers())
				spoil(b)
				operation := b.Apply(plan, ops.Confirmation{})[0]
				b.wantOutcome(operation, store.Failed, says)
				if pool := b.Truth("ack", "shop-cn", "workers"); pool.Min != 2 || pool.Max != 20 || pool.Nodes != 5 || operation.MayHaveLanded() {
					b.t.Errorf("in phase %s, the pool is left as %+v", operation.Phase, pool)
				}
			}, "ack")
		})
	}
	t.Run("or says that it has not", func(t *testing.T) {
		inBed(t, func(b *bed) {
			b.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
				if request.Method == http.MethodDelete {
					b.ACK.SetLoginExpired(true)
				}
				return send()
			}
			operation := b.try(deleteWorkers())
			b.wantOutcome(operation, store.Failed, "min may now be 0")
			b.wantOutcome(operation, store.Failed, "--min 2")
		}, "ack")
	})
}

func TestAnACKDeleteGoesOnWhereMinCannotSettle(t *testing.T) {
	t.Run("while launches fail", func(t *testing.T) {
		inBed(t, func(b *bed) {
			grow := ops.Request{Action: backend.Scale, Names: []string{"shop-sg/transcode"}, Resize: ops.Resize{Min: backend.Known(3), Max: backend.Known(5), Autoscaling: backend.On}}
			b.Begin(b.Plan(grow), ops.Confirmation{}).WaitSent(b.t.Context())
			time.Sleep(time.Minute)
			b.Do(on(backend.Delete, "shop-sg/transcode"))
		}, "ack")
	})
	t.Run("after a deletion that failed", func(t *testing.T) {
		inBed(t, func(b *bed) {
			b.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
				if request.Method == http.MethodDelete {
					b.ACK.Resize(workersKey, 2, -1, 20)
				}
				return send()
			}
			b.wantOutcome(b.try(deleteWorkers()), store.Failed, "instances not empty")
			b.ACK.EmptyGroup(workersKey)
			time.Sleep(time.Minute)
			b.Start("desk").Do(deleteWorkers())
		}, "ack")
	})
}
