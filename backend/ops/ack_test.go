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
		next.Ops.Settle(b.t.Context())
		operations, err := next.Store.Operations(store.Query{})
		if err != nil {
			b.t.Fatal(err)
		}
		b.wantOutcome(operations[0], store.Failed, "min was lowered to 0, and it was not deleted")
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
