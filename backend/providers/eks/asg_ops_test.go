package eks_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	awssim "pooldeck/backend/providers/eks/sim"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

// desk is pooldeck as a whole, with one self-managed group added to the demo.
type desk struct {
	*rig.Rig
	*rig.Process
	t   *testing.T
	key sim.Key
}

const workers = "dev/asg:workers"

var plain = awssim.SelfManaged{Min: 1, Desired: 3, Max: 6, Labels: map[string]string{"role": "workers"}, Taints: []string{"dedicated=work:NoSchedule"}}

func atDesk(t *testing.T, group awssim.SelfManaged, test func(*desk)) {
	synctest.Test(t, func(t *testing.T) {
		clouds := rig.New(t, sandbox.Options{Clouds: []string{"eks"}, Step: 5 * time.Second})
		test(&desk{Rig: clouds, Process: clouds.Start("laptop"), t: t, key: clouds.AWS.AddSelfManaged("dev", "workers", group)})
	})
}

func on(action backend.Action) ops.Request {
	return ops.Request{Action: action, Names: []string{workers}}
}

func scaleTo(desired int) ops.Request {
	request := on(backend.Scale)
	request.Resize.Desired = ops.Exactly(desired)
	return request
}

func (d *desk) replace(machine int, shrink bool) ops.Request {
	request := on(backend.Replace)
	request.Nodes, request.Shrink = []string{d.AWS.Machines(d.key)[machine].ID}, shrink
	return request
}

func (d *desk) says(got any, want string) {
	d.t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, want) {
		d.t.Errorf("%q is not in %q", want, text)
	}
}

func (d *desk) has(want string) {
	d.t.Helper()
	pool := d.Truth("eks", "dev", d.key.Name)
	if got := fmt.Sprintf("%d/%d/%d, %d nodes, record %t", pool.Min, pool.Desired, pool.Max, pool.Nodes, pool.Record != ""); got != want {
		d.t.Errorf("the group has %s, want %s", got, want)
	}
}

func (d *desk) ends(request ops.Request, outcome store.Outcome, says string) {
	d.t.Helper()
	operation := d.Apply(d.Plan(request), ops.Confirmation{Timeout: 3 * time.Minute})[0]
	if operation.Outcome != outcome || !strings.Contains(operation.Error, says) {
		d.t.Errorf("outcome %s: %q, want %s: %q", operation.Outcome, operation.Error, outcome, says)
	}
}

func (d *desk) refuses(request ops.Request, says string) {
	d.t.Helper()
	d.says(ops.Explain(d.Plan(request).Steps[0].Refusals), says)
}

func TestASelfManagedGroupFromEndToEnd(t *testing.T) {
	atDesk(t, plain, func(d *desk) {
		d.Do(scaleTo(4))
		d.has("1/4/6, 4 nodes, record false")
		d.Do(on(backend.Suspend))
		d.has("0/0/0, 0 nodes, record true")
		if d.AWS.Autoscale(d.key, 1) {
			d.t.Error("an autoscaler could wake it")
		}
		d.Start("other").Do(on(backend.Resume))
		d.has("1/4/6, 4 nodes, record false")

		request := d.replace(0, false)
		d.Do(request)
		d.has("1/4/6, 4 nodes, record false")
		if left := fmt.Sprint(d.AWS.Machines(d.key)); strings.Contains(left, request.Nodes[0]) {
			d.t.Errorf("the machine is still there: %s", left)
		}
		d.Do(d.replace(0, true))
		d.has("1/3/6, 3 nodes, record false")
		d.refuses(on(backend.Delete), "where it is defined")
	})
}

func TestAWeightedGroupFromEndToEnd(t *testing.T) {
	atDesk(t, awssim.SelfManaged{Desired: 8, Max: 32, Weight: 4}, func(d *desk) {
		d.Do(scaleTo(14))
		d.has("0/14/32, 4 nodes, record false")
		d.Do(scaleTo(8))
		d.Do(on(backend.Suspend))
		d.Start("other").Do(on(backend.Resume))
		d.has("0/8/32, 2 nodes, record false")
		d.ends(scaleTo(6), store.Unknown, "2 units")
	})
}

func TestALostAnswerIsSettledByReadingBack(t *testing.T) {
	atDesk(t, plain, func(d *desk) {
		d.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
			if call.Write && call.Path == "/" {
				return sim.LostAnswer
			}
			return sim.NoFault
		})
		d.Do(scaleTo(5))
		d.Do(d.replace(0, true))
		d.has("1/4/6, 4 nodes, record false")
		d.Do(on(backend.Suspend))
		d.has("0/0/0, 0 nodes, record true")
	})
}

func TestMachinesThatStayAreNeverDone(t *testing.T) {
	for says, hold := range map[string]func(*desk){
		"scale-in protection": func(d *desk) { d.AWS.SetProtected(d.key, true) },
		"standby":             func(d *desk) { d.AWS.EnterStandby(d.key, d.AWS.Machines(d.key)[0].ID) },
		"Terminate process":   func(d *desk) { d.AWS.SuspendProcesses(d.key, "Terminate") },
	} {
		atDesk(t, plain, func(d *desk) {
			hold(d)
			d.says(d.Plan(on(backend.Suspend)).Steps[0].Warnings, says)
			d.ends(on(backend.Suspend), store.Unknown, says)
		})
	}
	atDesk(t, awssim.SelfManaged{Desired: 2, Max: 2, TerminationWait: time.Hour}, func(d *desk) {
		d.ends(on(backend.Suspend), store.Unknown, "a lifecycle hook on 2 machines")
	})
}

func TestMachinesThatDoNotComeAreNeverDone(t *testing.T) {
	atDesk(t, plain, func(d *desk) {
		d.AWS.SuspendProcesses(d.key, "Launch")
		d.refuses(d.replace(0, false), "no replacement would start")
		d.ends(scaleTo(4), store.Unknown, "")
	})
	atDesk(t, plain, func(d *desk) {
		d.AWS.EnterStandby(d.key, d.AWS.Machines(d.key)[0].ID)
		d.refuses(d.replace(0, true), "is on standby")
		d.AWS.SuspendProcesses(d.key, "Launch")
		d.ends(scaleTo(3), store.Unknown, "")
	})
	atDesk(t, plain, func(d *desk) {
		d.AWS.SellOut("dev", "m6i.large")
		d.ends(scaleTo(4), store.Failed, "InsufficientInstanceCapacity")
	})
	atDesk(t, plain, func(d *desk) {
		d.AWS.SetNeverJoins(d.key, true)
		d.ends(scaleTo(4), store.Unknown, "")
	})
	atDesk(t, awssim.SelfManaged{Desired: 8, Max: 32, Weight: 4, TerminationWait: time.Hour}, func(d *desk) {
		d.says(d.Plan(scaleTo(4)).Steps[0].Summary, "desired 8 → 4 (in units)")
		d.ends(scaleTo(4), store.Unknown, "still to go")
		d.AWS.SellOut("dev", "m6i.large")
		d.ends(scaleTo(8), store.Failed, "only 4 of 8")
	})
}

func TestAScheduledActionWakesASuspendedGroup(t *testing.T) {
	atDesk(t, plain, func(d *desk) {
		scheduled := plain
		scheduled.Schedule = []awssim.ScheduledAction{{Name: "mornings", At: time.Now().Add(time.Hour), Min: new(2), Max: new(5)}}
		d.AWS.AddSelfManaged("dev", "workers", scheduled)
		d.says(d.Plan(on(backend.Suspend)).Steps[0].Warnings, "mornings sets MinSize=2 MaxSize=5 at 2000-01-01 01:00:00 UTC")
		d.Do(on(backend.Suspend))
		time.Sleep(2 * time.Hour)
		d.has("2/2/5, 2 nodes, record true")
	})
}

func TestAGroupWithAnOperatorIsNotWritten(t *testing.T) {
	atDesk(t, awssim.SelfManaged{Desired: 2, Max: 4, Operator: "ecs.amazonaws.com"}, func(d *desk) {
		for _, request := range []ops.Request{scaleTo(3), on(backend.Suspend), d.replace(0, false)} {
			d.refuses(request, "only ecs.amazonaws.com may change")
		}
	})
}

func TestASuspendGoesOnWithoutTheRightToTag(t *testing.T) {
	atDesk(t, plain, func(d *desk) {
		d.AWS.Deny("autoscaling:CreateOrUpdateTags", "autoscaling:DeleteTags", "autoscaling:DescribeScheduledActions")
		d.says(d.Plan(on(backend.Suspend)).Steps[0].Warnings, "Scheduled actions were not checked")
		d.Do(on(backend.Suspend))
		d.has("0/0/0, 0 nodes, record false")
		d.Do(on(backend.Resume))
		d.has("1/3/6, 3 nodes, record false")
	})
}

func TestAnEmptyGroupIsSuspendedByItsMax(t *testing.T) {
	atDesk(t, awssim.SelfManaged{Max: 6}, func(d *desk) {
		d.Do(on(backend.Suspend))
		d.has("0/0/0, 0 nodes, record true")
		d.says(d.Plan(on(backend.Suspend)).Steps[0].Skipped, "already suspended")
		d.Start("stranger").Do(on(backend.Resume))
		d.has("0/0/6, 0 nodes, record false")
		d.says(d.Plan(on(backend.Resume)).Steps[0].Skipped, "not suspended")
	})
}

func TestMachinesAtDesiredZeroHoldASuspend(t *testing.T) {
	atDesk(t, awssim.SelfManaged{Desired: 3, Max: 6}, func(d *desk) {
		d.AWS.SetProtected(d.key, true)
		d.AWS.Resize(d.key, 0, 0, 6)
		d.says(d.Plan(on(backend.Suspend)).Steps[0].Warnings, "scale-in protection")
		d.ends(on(backend.Suspend), store.Unknown, "3 nodes still to go")
	})
}

func TestAMaxThatIsPutBackLosesNoSize(t *testing.T) {
	atDesk(t, awssim.SelfManaged{Desired: 3, Max: 6}, func(d *desk) {
		d.Do(on(backend.Suspend))
		d.AWS.Resize(d.key, 0, 0, 6)
		d.AWS.SetRecord(d.key, "")
		time.Sleep(time.Minute)
		d.says(ops.Explain(d.Plan(on(backend.Resume)).Steps[0].Refusals), "--desired 3")
		d.Do(on(backend.Suspend))
		d.Do(on(backend.Resume))
		d.has("0/3/6, 3 nodes, record false")
	})
}

func TestAFilterOnTraitsThatNoNodeTellsDecidesNothing(t *testing.T) {
	atDesk(t, plain, func(d *desk) {
		by := func(action backend.Action, words string) ops.Request {
			match, err := filter.Parse("cluster:dev kind:self-managed "+words, nil)
			if err != nil {
				t.Fatal(err)
			}
			return ops.Request{Action: action, Filter: match}
		}
		blind := d.Start("blind", func(source *fleet.Source) { source.CloudOnly = true })
		d.says(ops.Explain(blind.Plan(by(backend.Suspend, "!taint:dedicated")).Steps[0].Refusals), "no Ready node to read")
		grow := by(backend.Resume, "!taint:dedicated")
		grow.Resize.Desired = ops.Exactly(5)
		d.says(ops.Explain(blind.Plan(grow).Steps[0].Refusals), "no Ready node to read")
		d.Do(by(backend.Suspend, "role=workers"))
		_, err := d.Ops.Plan(d.t.Context(), by(backend.Resume, "role=workers"))
		d.says(err, "asg:workers is at zero, and it has no Ready node")
	})
}

func TestAnUntaggedSuspendOfAnEmptyGroupIsNotPassedOver(t *testing.T) {
	atDesk(t, awssim.SelfManaged{Max: 6}, func(d *desk) {
		d.AWS.Deny("autoscaling:CreateOrUpdateTags")
		d.Do(on(backend.Suspend))
		plan := d.Start("runner").Plan(ops.Request{Action: backend.Resume, ClusterName: "dev", AllKinds: true})
		d.says(sim.Find(plan.Steps, func(step *ops.Step) bool { return step.Ref.Pool == d.key.Name }).Refusals, "no suspend record here")
	})
}

func TestADeletedClustersTagHidesNoGroup(t *testing.T) {
	atDesk(t, awssim.SelfManaged{Desired: 1, Max: 6, Tags: map[string]string{"kubernetes.io/cluster/blue": "owned"}}, func(d *desk) {
		d.Do(scaleTo(2))
		d.has("0/2/6, 2 nodes, record false")
		d.AWS.Deny("eks:ListClusters")
		d.says(d.Plan(ops.Request{Action: backend.Resume, ClusterName: "aws-dev/eu-central-1/dev", AllKinds: true}).Unread, "which of its clusters has workers")
	})
}

func TestAGroupInMiBTakesItsRealSize(t *testing.T) {
	atDesk(t, awssim.SelfManaged{Desired: 16384, Max: 65536, Weight: 8192, Unit: "memory-mib", TerminationWait: time.Hour}, func(d *desk) {
		d.ends(scaleTo(8192), store.Unknown, "still to go")
		request := scaleTo(24576)
		if err := request.CheckSizes(); err != nil {
			t.Fatal(err)
		}
		d.Do(request)
	})
}
