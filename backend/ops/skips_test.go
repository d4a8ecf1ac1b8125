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
func (b *bed) autoscaleUnseen(shown, actual int) {
	b.AWS.Autoscale(runnersInAWS, shown)
	time.Sleep(11 * time.Minute)
	b.Crossplane.Pools()
	b.AWS.Autoscale(runnersInAWS, actual)
}

func (b *bed) wantRunners(sizes string, pinned bool) {
	b.t.Helper()
	b.wantSizes(b.Truth("eks", "platform", "runners"), sizes)
	defined, _, _ := strings.Cut(b.Crossplane.Spec(runnersInCrossplane), `"initProvider"`)
	if strings.Contains(defined, "desiredSize") != pinned {
		b.t.Errorf("want desired pinned: %t, in %s", pinned, defined)
	}
}

func TestAnObservedZeroDoesNotStopASuspend(t *testing.T) {
	inBed(t, func(b *bed) {
		b.autoscaleUnseen(0, 3)
		b.AWS.Deny("eks:DescribeNodegroup")
		b.Do(on(backend.Suspend, runners))
		b.wantRunners("0/0/8", true)
		wantText(b.t, b.Plan(on(backend.Suspend, runners)).Steps[0].Skipped.String(), "already suspended")
		b.Start("desk").Do(on(backend.Resume, runners))
		b.wantRunners("0/1/8", false)
	}, "crossplane")
}

func TestAnObservedSizeDoesNotStopAScale(t *testing.T) {
	inBed(t, func(b *bed) {
		b.autoscaleUnseen(2, 5)
		scale := b.Do(scaleTo(runners, 2))
		b.wantRunners("0/2/8", true)
		b.wantOutcome(b.Apply(b.planUndo(scale.Batch), ops.Confirmation{})[0], store.Succeeded, "")
		b.wantRunners("0/5/8", false)
	}, "crossplane")
}

func TestAnObservedSizeDoesNotPassForAWrite(t *testing.T) {
	for _, fault := range []sim.Fault{sim.Reset, sim.Throttle} {
		t.Run(string(fault), func(t *testing.T) {
			inBed(t, func(b *bed) {
				b.autoscaleUnseen(0, 0)
				b.Fronts["crossplane"].Inject(func(call sim.Call) sim.Fault {
					return map[bool]sim.Fault{true: fault}[call.Write]
				})
				if b.try(scaleTo(runners, 0)).Outcome == store.Succeeded {
					b.t.Error("a scale that never landed succeeded")
				}
				b.wantOutcome(b.try(on(backend.Suspend, runners)), store.Failed, "")
				step := b.Plan(on(backend.Suspend, runners)).Steps[0]
				if step.Skips() || fault == sim.Throttle && step.Pool.Suspension != nil {
					b.t.Errorf("skipped %q, suspension %+v", step.Skipped, step.Pool.Suspension)
				}
			}, "crossplane")
		})
	}
}

func TestNothingToDoSaysWhatWasNotSeen(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		b.AWS.Autoscale(appsKey, 3)
		b.AWS.Deny("autoscaling:DescribeAutoScalingGroups")
		wantText(b.t, b.Plan(on(backend.Suspend, apps)).Steps[0].Skipped.String(), "may lag an autoscaler")
	})
}

func TestASuspendUnderWayIsNotPassedOver(t *testing.T) {
	inBed(t, func(b *bed) {
		b.wantOutcome(b.Apply(b.Plan(on(backend.Suspend, apps)), ops.Confirmation{Timeout: time.Millisecond})[0], store.Unknown, "timed out")
		b.wantRefusal(b.Plan(scaleTo(apps, 3)), "pooldeck wait 1")
		b.wantRefusal(b.Start("desk").Plan(on(backend.Resume, apps)), "suspend under way")
	})
}

func TestABulkResumeNamesPoolsWhoseRecordMayBeElsewhere(t *testing.T) {
	t.Run("on another machine", func(t *testing.T) {
		inBed(t, func(b *bed) {
			b.Do(matching(b.t, backend.Suspend, "source:msk"))
			b.wantRefusal(b.Start("desk").Plan(matching(b.t, backend.Resume, "source:msk")), "another machine")
		}, "k2")
	})
	t.Run("with an owner that cannot be read", func(t *testing.T) {
		inBed(t, func(b *bed) {
			b.Do(matching(b.t, backend.Suspend, "source:aws-prod name:runners"))
			b.Crossplane.SetLoginExpired(true)
			b.wantRefusal(b.Start("desk").Plan(matching(b.t, backend.Resume, "source:aws-prod name:runners")), "Crossplane")
		}, "crossplane")
	})
	t.Run("in a damaged journal", func(t *testing.T) {
		inBed(t, func(b *bed) {
			b.AWS.Deny("eks:TagResource")
			b.Do(on(backend.Suspend, apps))
			b.Close()
			if err := os.WriteFile(filepath.Join(b.StateDir("laptop"), "pooldeck.db"), []byte("not a database"), 0o600); err != nil {
				b.t.Fatal(err)
			}
			b.wantRefusal(b.Start("laptop").Plan(matching(b.t, backend.Resume, "cluster:dev name:apps")), "journal")
		})
	})
}
