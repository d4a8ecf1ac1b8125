package ops_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

func TestMain(m *testing.M) { rig.Main(m) }

// fixture is the demo fleet, with a laptop running pooldeck.
type fixture struct {
	*rig.Rig
	*rig.Process
	t *testing.T
}

func withFixture(t *testing.T, test func(*fixture), clouds ...string) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		clouds := rig.New(t, sandbox.Options{Clouds: append(clouds, "eks"), Step: 5 * time.Second})
		test(&fixture{Rig: clouds, Process: clouds.Start("laptop"), t: t})
	})
}

const apps = "aws-dev/eu-central-1/dev/apps" // min 1, desired 3, max 8

var appsKey = sim.Key{Region: "eu-central-1", Cluster: "dev", Name: "apps"}

func on(action backend.Action, names ...string) ops.Request {
	return ops.Request{Action: action, Names: names}
}

func scaleTo(name string, desired int) ops.Request {
	return ops.Request{Action: backend.Scale, Names: []string{name}, Resize: backend.Resize{Desired: ops.Exactly(desired)}}
}

func (f *fixture) dev(name string) sim.Pool { return f.Truth("eks", "dev", name) }

func (f *fixture) wantSizes(pool sim.Pool, want string) {
	f.t.Helper()
	if got := fmt.Sprintf("%d/%d/%d", pool.Min, pool.Desired, pool.Max); got != want {
		f.t.Errorf("%s has sizes %s, want %s", pool.Name, got, want)
	}
}

func (f *fixture) wantNoWrites() {
	f.t.Helper()
	if writes := f.Writes(); len(writes) > 0 {
		f.t.Errorf("writes were sent: %v", writes)
	}
}

func (f *fixture) wantOutcome(operation store.Operation, outcome store.Outcome, says string) {
	f.t.Helper()
	if operation.Outcome != outcome || !strings.Contains(operation.Error, says) {
		f.t.Errorf("outcome %s: %q, want %s: %q", operation.Outcome, operation.Error, outcome, says)
	}
}

func (f *fixture) wantRefusal(plan *ops.Plan, says string) {
	f.t.Helper()
	wantText(f.t, ops.Explain(plan.Steps[0].Refusals), says)
	if _, err := f.Ops.Start(f.t.Context(), plan, ops.Confirmation{Name: plan.Steps[0].Ref.Pool}); err == nil {
		f.t.Error("a refused plan was started")
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to hold %q", got, want)
	}
}

func (f *fixture) try(request ops.Request) store.Operation {
	f.t.Helper()
	return f.Apply(f.Plan(request), ops.Confirmation{})[0]
}

func (f *fixture) lastOperation(process *rig.Process) store.Operation {
	f.t.Helper()
	operations, err := process.Store.Operations(store.Query{Limit: 1})
	if len(operations) == 0 {
		f.t.Fatalf("the journal is empty: %v", err)
	}
	return operations[0]
}

func isUpdate(path string) bool { return strings.HasSuffix(path, "/update-config") }

// failUpdates spoils the first times updates of a node group, and counts them all.
func (f *fixture) failUpdates(fault sim.Fault, times int) *int {
	count := new(0)
	f.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
		if !isUpdate(call.Path) {
			return sim.NoFault
		}
		*count++
		if *count > times {
			return sim.NoFault
		}
		return fault
	})
	return count
}

// atUpdate calls before and after, either of which may be nil, around a process's updates.
func atUpdate(process *rig.Process, before, after func()) {
	process.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if isUpdate(request.URL.Path) && before != nil {
			before()
		}
		if isUpdate(request.URL.Path) && after != nil {
			defer after()
		}
		return send()
	}
}
