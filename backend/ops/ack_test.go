package ops_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
)

// workers is autoscaled from 2 to 20, so its deletion takes two writes.
var workersKey = sim.Key{Region: "cn-hangzhou", Cluster: "shop-cn", Name: "workers"}

func deleteWorkers() ops.Request { return on(backend.Delete, "shop-cn/workers") }

func (f *fixture) hasWorkers() bool {
	return slices.ContainsFunc(f.ACK.Pools(), func(pool sim.Pool) bool { return pool.Key == workersKey })
}

func TestAnACKDeleteIsTrueWhicheverWriteMeetsAFault(t *testing.T) {
	for _, fault := range sim.Faults {
		for _, method := range []string{http.MethodPut, http.MethodDelete} {
			t.Run(fmt.Sprint(fault, " ", method), func(t *testing.T) {
				withFixture(t, func(f *fixture) {
					struck := false
					f.Fronts["ack"].Inject(func(call sim.Call) sim.Fault {
						if struck || call.Method != method {
							return sim.NoFault
						}
						struck = true
						return fault
					})
					operation := f.try(deleteWorkers())
					if !struck || (operation.Outcome == store.Succeeded) == f.hasWorkers() {
						f.t.Fatalf("struck: %t; %s (%s), and the pool exists: %t", struck, operation.Outcome, operation.Error, f.hasWorkers())
					}
					if !f.hasWorkers() {
						return
					}
					if f.Truth("ack", "shop-cn", "workers").Min != 2 {
						f.wantOutcome(operation, store.Failed, "--min 2")
					}
					f.Do(deleteWorkers())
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
	withFixture(t, func(f *fixture) {
		dying := f.Start("cron")
		dying.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			if request.Method == http.MethodDelete {
				dying.Kill()
			}
			return send()
		}
		dying.Apply(dying.Plan(deleteWorkers()), ops.Confirmation{})
		time.Sleep(time.Hour)

		next := f.Start("cron")
		crashed := f.lastOperation(next)
		if crashed.Phase != store.Sending || crashed.Receipt.TaskID != "" {
			f.t.Errorf("an earlier release would take this for a delete that was answered: %+v", crashed)
		}
		rewrite(&crashed)
		if err := next.Store.Save(crashed); err != nil {
			f.t.Fatal(err)
		}
		next.Ops.Settle(f.t.Context())
		f.wantOutcome(f.lastOperation(next), store.Failed, "min was lowered to 0, and it was not deleted")
		next.Do(deleteWorkers())
	}, "ack")
}

func TestAnACKDeleteThatFailedIsTakenAgain(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.ACK.FailNextTask(sim.Key{Region: "cn-hangzhou", Cluster: "shop-cn", Name: "api"}, "DrainFailed", "a budget")
		f.wantOutcome(f.try(on(backend.Delete, "shop-cn/api")), store.Failed, "a budget")
		f.wantRefusal(f.Plan(scaleTo("shop-cn/api", 5)), "delete it again")
		f.Do(on(backend.Delete, "shop-cn/api"))
	}, "ack")
}

// meddled lets a test act just after each read of a pool.
type meddled struct {
	backend.Provider
	afterRead func(backend.Pool)
}

func (p meddled) Pool(ctx context.Context, ref backend.Ref) (backend.Pool, error) {
	pool, err := p.Provider.Pool(ctx, ref)
	p.afterRead(pool)
	return pool, err
}

func (p meddled) Steps(change backend.Change) []backend.WriteStep {
	return backend.StepsOf(p.Provider, change)
}

func TestAnACKPoolThatIsNotDeletedKeepsItsMin(t *testing.T) {
	for says, spoil := range map[string]func(*fixture){
		"allow cs:DeleteClusterNodepool": func(f *fixture) { f.ACK.Deny("cs:DeleteClusterNodepool") },
		"allow cs:ModifyClusterNodePool": func(f *fixture) { f.ACK.Deny("cs:ModifyClusterNodePool") },
		"lowered to 0: Oops":             func(f *fixture) { f.ACK.FailNextTask(workersKey, "Oops", "no") },
		"Throttling": func(f *fixture) {
			f.Fronts["ack"].Inject(func(call sim.Call) sim.Fault {
				return map[string]sim.Fault{http.MethodDelete: sim.Throttle}[call.Method]
			})
		},
		"the pool was not changed": func(f *fixture) { time.AfterFunc(2500*time.Millisecond, f.Ops.Close) },
	} {
		t.Run(says, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				plan := f.Plan(deleteWorkers())
				spoil(f)
				operation := f.Apply(plan, ops.Confirmation{})[0]
				f.wantOutcome(operation, store.Failed, says)
				if pool := f.Truth("ack", "shop-cn", "workers"); pool.Min != 2 || pool.Max != 20 || pool.Nodes != 5 || operation.MayHaveLanded() {
					f.t.Errorf("in phase %s, the pool is left as %+v", operation.Phase, pool)
				}
			}, "ack")
		})
	}
	t.Run("unless someone has changed it since", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			reads := 0
			process := f.Start("desk", func(source *fleet.Source) {
				source.Provider = meddled{source.Provider, func(pool backend.Pool) {
					if pool.Sizes.Min.Is(0) && pool.State == backend.StateActive {
						reads++
					}
					if reads == 1 {
						f.ACK.Resize(workersKey, 0, -1, 30)
					}
				}}
			})
			operation := process.Apply(process.Plan(deleteWorkers()), ops.Confirmation{})[0]
			f.wantOutcome(operation, store.Failed, "between two steps; its min may now be 0")
			f.wantSizes(f.Truth("ack", "shop-cn", "workers"), "0/-1/30")
			if !operation.MayHaveLanded() {
				f.t.Errorf("min was lowered, and the journal has the phase %s", operation.Phase)
			}
		}, "ack")
	})
	t.Run("or says that it has not", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			f.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
				if request.Method == http.MethodDelete {
					f.ACK.SetLoginExpired(true)
				}
				return send()
			}
			operation := f.try(deleteWorkers())
			f.wantOutcome(operation, store.Failed, "min may now be 0")
			f.wantOutcome(operation, store.Failed, "--min 2")
		}, "ack")
	})
}

func TestAnACKDeleteGoesOnWhereMinCannotSettle(t *testing.T) {
	t.Run("while launches fail", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			grow := ops.Request{Action: backend.Scale, Names: []string{"shop-sg/transcode"}, Resize: backend.Resize{Min: ops.Exactly(3), Max: ops.Exactly(5), Autoscaling: backend.On}}
			f.Begin(f.Plan(grow), ops.Confirmation{}).WaitSent(f.t.Context())
			time.Sleep(time.Minute)
			f.Do(on(backend.Delete, "shop-sg/transcode"))
		}, "ack")
	})
	t.Run("after a deletion that failed", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			f.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
				if request.Method == http.MethodDelete {
					f.ACK.Resize(workersKey, 2, -1, 20)
				}
				return send()
			}
			f.wantOutcome(f.try(deleteWorkers()), store.Failed, "instances not empty")
			f.ACK.EmptyGroup(workersKey)
			time.Sleep(time.Minute)
			f.Start("desk").Do(deleteWorkers())
		}, "ack")
	})
}
