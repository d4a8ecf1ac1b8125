package ops_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
)

// The tests here are of "nothing to do", which a script takes for done.

const runners = "mgmt/eu-west-1/platform/platform-runners" // min 0, max 8, and desired left to an autoscaler

var (
	runnersInAWS        = sim.Key{Region: "eu-west-1", Cluster: "platform", Name: "runners"}
	runnersInCrossplane = sim.Key{Region: "eu-west-1", Cluster: "platform", Name: "platform-runners"}
)

// autoscaleUnseen leaves Crossplane showing one size for runners, while AWS has another.
func (f *fixture) autoscaleUnseen(shown, actual int) {
	f.AWS.Autoscale(runnersInAWS, shown)
	time.Sleep(11 * time.Minute)
	f.Crossplane.Pools()
	f.AWS.Autoscale(runnersInAWS, actual)
}

func (f *fixture) wantRunners(sizes string, pinned bool) {
	f.t.Helper()
	f.wantSizes(f.Truth("eks", "platform", "runners"), sizes)
	defined, _, _ := strings.Cut(f.Crossplane.Spec(runnersInCrossplane), `"initProvider"`)
	if strings.Contains(defined, "desiredSize") != pinned {
		f.t.Errorf("want desired pinned: %t, in %s", pinned, defined)
	}
}

func TestAnObservedZeroDoesNotStopASuspend(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.autoscaleUnseen(0, 3)
		f.AWS.Deny("eks:DescribeNodegroup")
		f.Do(on(backend.Suspend, runners))
		f.wantRunners("0/0/8", true)
		wantText(f.t, f.Plan(on(backend.Suspend, runners)).Steps[0].Skipped.String(), "already suspended")
		f.Start("desk").Do(on(backend.Resume, runners))
		f.wantRunners("0/1/8", false)
	}, "crossplane")
}

func TestAnObservedSizeDoesNotStopAScale(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.autoscaleUnseen(2, 5)
		scale := f.Do(scaleTo(runners, 2))
		f.wantRunners("0/2/8", true)
		f.wantOutcome(f.Apply(f.planUndo(scale.Batch), ops.Confirmation{})[0], store.Succeeded, "")
		f.wantRunners("0/5/8", false)
	}, "crossplane")
}

func TestAnObservedSizeDoesNotPassForAWrite(t *testing.T) {
	for _, fault := range []sim.Fault{sim.Reset, sim.Throttle} {
		t.Run(string(fault), func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				f.autoscaleUnseen(0, 0)
				f.Fronts["crossplane"].Inject(func(call sim.Call) sim.Fault {
					return map[bool]sim.Fault{true: fault}[call.Write]
				})
				if f.try(scaleTo(runners, 0)).Outcome == store.Succeeded {
					f.t.Error("a scale that never landed succeeded")
				}
				f.wantOutcome(f.try(on(backend.Suspend, runners)), store.Failed, "")
				step := f.Plan(on(backend.Suspend, runners)).Steps[0]
				if step.Skips() || fault == sim.Throttle && step.Pool.Suspension != nil {
					f.t.Errorf("skipped %q, suspension %+v", step.Skipped, step.Pool.Suspension)
				}
			}, "crossplane")
		})
	}
}

func TestNothingToDoSaysWhatWasNotSeen(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		f.AWS.Autoscale(appsKey, 3)
		f.AWS.Deny("autoscaling:DescribeAutoScalingGroups")
		wantText(f.t, f.Plan(on(backend.Suspend, apps)).Steps[0].Skipped.String(), "may lag an autoscaler")
	})
}

func TestASuspendUnderWayIsNotPassedOver(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.wantOutcome(f.Apply(f.Plan(on(backend.Suspend, apps)), ops.Confirmation{Timeout: time.Millisecond})[0], store.Unknown, "timed out")
		f.wantRefusal(f.Plan(scaleTo(apps, 3)), "pooldeck wait 1")
		f.wantRefusal(f.Start("desk").Plan(on(backend.Resume, apps)), "suspend under way")
	})
}

func TestABulkResumeNamesPoolsWhoseRecordMayBeElsewhere(t *testing.T) {
	t.Run("on another machine", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			f.Do(matching(f.t, backend.Suspend, "source:msk"))
			f.wantRefusal(f.Start("desk").Plan(matching(f.t, backend.Resume, "source:msk")), "another machine")
		}, "k2")
	})
	t.Run("with an owner that cannot be read", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			f.Do(matching(f.t, backend.Suspend, "source:aws-prod name:runners"))
			f.Crossplane.SetLoginExpired(true)
			f.wantRefusal(f.Start("desk").Plan(matching(f.t, backend.Resume, "source:aws-prod name:runners")), "Crossplane")
		}, "crossplane")
	})
	t.Run("in a damaged journal", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			f.AWS.Deny("eks:TagResource")
			f.Do(on(backend.Suspend, apps))
			f.Close()
			if err := os.WriteFile(filepath.Join(f.StateDir("laptop"), "pooldeck.db"), []byte("not a database"), 0o600); err != nil {
				f.t.Fatal(err)
			}
			f.wantRefusal(f.Start("laptop").Plan(matching(f.t, backend.Resume, "cluster:dev name:apps")), "journal")
		})
	})
}
