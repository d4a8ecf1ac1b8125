package ops_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

func matching(t testing.TB, action backend.Action, text string) ops.Request {
	match, err := filter.Parse(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return ops.Request{Action: action, Filter: match}
}

func TestSystemPoolsSleepAndWakeFirst(t *testing.T) {
	withFixture(t, func(f *fixture) {
		for _, action := range []backend.Action{backend.Suspend, backend.Resume} {
			operations := f.Apply(f.Plan(ops.Request{Action: action, ClusterName: "dev"}), ops.Confirmation{})
			if len(operations) != 3 || operations[0].Ref.Pool != "system" {
				f.t.Fatalf("%s: %+v", action, operations)
			}
			for _, later := range operations[1:] {
				f.wantOutcome(later, store.Succeeded, "")
				if later.SentAt.Before(operations[0].Ended) {
					f.t.Errorf("%s of %s did not wait for the system pool", action, later.Ref.Pool)
				}
			}
		}
	})
}

func TestOneFailureDoesNotStopTheOthers(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.AWS.FailNextUpdate(f.dev("system").Key, "InternalFailure", "it broke")
		all := matching(f.t, backend.Suspend, "source:aws-dev")
		plan := f.Plan(all)
		if got := plan.Totals(nil).String(); got != "6 pools to change (14 → 0 nodes)" {
			f.t.Errorf("totals: %s", got)
		}
		f.Apply(plan, ops.Confirmation{})
		if got := f.Plan(all).Totals(nil); got.Going != 1 || got.Skipped != 5 {
			f.t.Errorf("left to do: %s", got)
		}
		f.Do(all)
		f.wantSizes(f.dev("system"), "0/0/3")
	})
}

func TestAFilterMustBeExactAndMatch(t *testing.T) {
	withFixture(t, func(f *fixture) {
		for text, says := range map[string]string{"cluster:nowhere": "no pool matches", "dev": "plain text", "": "no pool was named"} {
			if _, err := f.Ops.Plan(f.t.Context(), matching(f.t, backend.Suspend, text)); err == nil || !strings.Contains(err.Error(), says) {
				f.t.Errorf("%q: %v", text, err)
			}
		}
		if _, err := f.Ops.Plan(f.t.Context(), on(backend.Delete, apps, "dev/ci")); err == nil {
			f.t.Error("a delete of two pools was planned")
		}
	})
}

func TestWhatABulkPlanCannotReachIsNamed(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.K2.SetLoginExpired(true)
		f.AWS.Kube("analytics").Silence(true)
		plan := f.Plan(matching(f.t, backend.Suspend, "cluster:analytics"))
		if len(plan.Unread) != 1 || plan.Unread[0].Source != "msk" || len(plan.Going(nil)) == 0 {
			f.t.Errorf("unread %v, totals %s", plan.Unread, plan.Totals(nil))
		}
		wantText(f.t, strings.Join(ops.Sentences(plan.Warnings), " "), "Karpenter")
	}, "k2")
}

func TestABulkScaleWakesNoPool(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		f.Do(ops.Request{Action: backend.Scale, ClusterName: "dev", Resize: backend.Resize{Desired: ops.Exactly(3)}})
		f.wantSizes(f.dev("apps"), "0/0/8")
		f.wantSizes(f.dev("ci"), "0/3/10")
	})
}

func TestTwinsAreOneTargetWrittenThroughCrossplane(t *testing.T) {
	withFixture(t, func(f *fixture) {
		for _, text := range []string{"cluster:platform name:*runners", "source:aws-prod name:runners"} {
			plan := f.Plan(matching(f.t, backend.Suspend, text))
			if len(plan.Steps) != 1 || plan.Steps[0].Ref.Source != "mgmt" || plan.ConfirmName(nil) != "aws-prod" {
				f.t.Fatalf("%s: %d steps, the first at %s, confirmed by %q", text, len(plan.Steps), plan.Steps[0].Ref.Address, plan.ConfirmName(nil))
			}
		}
		f.Do(matching(f.t, backend.Suspend, "source:aws-prod name:runners"))
		f.wantSizes(f.Truth("eks", "platform", "runners"), "0/0/8")
		f.Do(matching(f.t, backend.Resume, "source:aws-prod name:runners"))
		f.wantSizes(f.Truth("eks", "platform", "runners"), "0/2/8")
	}, "crossplane")
}

// The time runs from the request to the last write's acceptance, planning included.
func BenchmarkSuspend200Pools(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		clouds := rig.New(b, sandbox.Options{Clouds: []string{"eks"}, Pools: 200, Regions: 5, Latency: 50 * time.Millisecond, Step: time.Minute})
		process := clouds.Start("cron")
		b.StartTimer()
		batch := process.Begin(process.Plan(matching(b, backend.Suspend, "provider:eks")), ops.Confirmation{Unattended: true})
		batch.WaitSent(b.Context())
		b.StopTimer()
		for _, operation := range batch.Operations() {
			if operation.Phase != store.Accepted || len(batch.Operations()) != 200 {
				b.Fatalf("%s: %s %s", operation.Ref.Address, operation.Phase, operation.Error)
			}
		}
		process.Close()
		b.StartTimer()
	}
}

// suspend20 suspends 20 EKS pools to the end, and counts the calls.
func suspend20(t testing.TB, latency time.Duration, throttled bool) int {
	clouds := rig.New(t, sandbox.Options{Clouds: []string{"eks"}, Pools: 20, Latency: latency})
	tried := map[string]bool{}
	clouds.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
		if !throttled || !isUpdate(call.Path) || tried[call.Path] {
			return sim.NoFault
		}
		tried[call.Path] = true
		return sim.Throttle
	})
	process := clouds.Start("cron")
	defer process.Close()
	operations := process.Apply(process.Plan(matching(t, backend.Suspend, "provider:eks")), ops.Confirmation{Unattended: true})
	if len(operations) != 20 || slices.ContainsFunc(operations, func(o store.Operation) bool { return o.Outcome != store.Succeeded }) {
		t.Fatalf("%+v", operations)
	}
	return clouds.Fronts["eks"].Calls()
}

func TestABulkSuspendSpendsFewCallsOnEachPool(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		if calls := suspend20(t, 50*time.Millisecond, false); calls > 20*9 {
			t.Errorf("%d calls", calls)
		}
	})
}

func BenchmarkSuspend20Pools(b *testing.B) {
	for _, name := range []string{"unthrottled", "each shrink throttled once"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(suspend20(b, 50*time.Millisecond, name != "unthrottled")), "calls/op")
			}
		})
	}
}

func TestAClusterThatCannotBeReadIsNamedAndTheOthersGoOn(t *testing.T) {
	withFixture(t, func(f *fixture) {
		dev := f.Plan(on(backend.Suspend, apps)).Steps[0].Ref.ClusterRef()
		gone := dev
		gone.Cluster = "gone"
		plan := f.Plan(ops.Request{Action: backend.Suspend, Clusters: []backend.Ref{gone, dev}})
		if len(plan.Steps) != 3 || len(plan.Unread) != 1 || plan.Unread[0].Cluster != "gone" {
			f.t.Errorf("%d steps, and unread %v", len(plan.Steps), plan.Unread)
		}
	})
}
