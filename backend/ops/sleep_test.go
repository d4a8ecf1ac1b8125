package ops_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
)

func TestSomeoneElseResumes(t *testing.T) {
	withFixture(t, func(f *fixture) {
		atUpdate(f.Process, func() {
			if f.dev("apps").Record == "" {
				f.t.Error("the pool was shrunk before its record was in the cloud")
			}
		}, nil)
		f.Apply(f.Plan(on(backend.Suspend, apps)), ops.Confirmation{Reason: "the weekend"})
		f.wantSizes(f.dev("apps"), "0/0/8")

		desk := f.Start("desk")
		plan := desk.Plan(on(backend.Resume, apps))
		if kept := plan.Steps[0].Pool.Suspension.Record; kept.Actor != "laptop" || kept.Note != "the weekend" {
			f.t.Errorf("record: %+v", kept)
		}
		desk.Apply(plan, ops.Confirmation{})
		f.wantSizes(f.dev("apps"), "1/3/8")
		if pool := f.dev("apps"); pool.Record != "" || pool.Nodes != 3 {
			f.t.Errorf("after the resume: %+v", pool)
		}
	})
}

func TestZeroIsNeverRemembered(t *testing.T) {
	withFixture(t, func(f *fixture) {
		var people sync.WaitGroup
		for i, machine := range []string{"laptop", "laptop", "desk", "cron"} {
			process := f.Start(machine)
			plan := process.Plan(on(backend.Suspend, apps))
			people.Go(func() {
				time.Sleep(time.Duration(1+i*i) * time.Second)
				process.Apply(plan, ops.Confirmation{Unattended: true})
			})
		}
		people.Wait()
		wantText(f.t, f.Plan(on(backend.Suspend, apps)).Steps[0].Skipped.String(), "already suspended")
		f.Start("monday").Do(on(backend.Resume, apps))
		f.wantSizes(f.dev("apps"), "1/3/8")
	})
}

func TestSuspendedButRunning(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		f.AWS.Autoscale(appsKey, 2)
		f.Do(on(backend.Suspend, apps))
		wantText(f.t, f.dev("apps").Record, "min=1 desired=3 max=8")

		f.AWS.Autoscale(appsKey, 5)
		f.Do(on(backend.Suspend, apps))
		wantText(f.t, f.dev("apps").Record, "min=1 desired=5 max=8")

		f.AWS.Autoscale(appsKey, 7)
		f.Do(on(backend.Resume, apps))
		f.wantSizes(f.dev("apps"), "1/7/8")
	})
}

func TestAResumeThatOnlyRemovesTheRecord(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, "dev/ci"))
		f.AWS.Autoscale(f.dev("ci").Key, 4)
		updates := f.failUpdates(sim.NoFault, 0)
		f.Do(on(backend.Resume, "dev/ci"))
		if *updates != 0 || f.dev("ci").Record != "" {
			f.t.Errorf("%d updates, record %q", *updates, f.dev("ci").Record)
		}
	})
}

func TestAStaleRecordIsReplaced(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		f.AWS.Resize(appsKey, 2, 4, 6)
		wantText(f.t, f.Plan(on(backend.Resume, apps)).Steps[0].Skipped.String(), "stale")
		warnings := strings.Join(f.Do(on(backend.Suspend, apps)).Warnings, " ")
		wantText(f.t, warnings, "min 1, desired 3, max 8")
		wantText(f.t, warnings, "min 2, desired 4, max 6")
		f.Do(on(backend.Resume, apps))
		f.wantSizes(f.dev("apps"), "2/4/6")
	})
}

func TestAScaleDoesNotReviveAStaleRecord(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		f.AWS.Resize(appsKey, 2, 4, 8)
		f.Do(ops.Request{Action: backend.Scale, Names: []string{apps}, Resize: backend.Resize{Min: ops.Exactly(0)}})
		if pool := f.Plan(on(backend.Resume, apps)).Steps[0].Pool; pool.Suspension != nil {
			f.t.Errorf("suspension: %+v", pool.Suspension)
		}
	})
}

func TestWithoutTagsTheRecordIsLocal(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.AWS.Deny("eks:TagResource", "eks:UntagResource")
		suspend := f.Do(on(backend.Suspend, apps))
		wantText(f.t, strings.Join(suspend.Warnings, " "), "pooldeck resume "+apps+" --min 1 --desired 3 --max 8")
		if step := f.Start("desk").Plan(on(backend.Resume, apps)).Steps[0]; !step.NeedsSizes || step.Offer != nil {
			f.t.Errorf("another machine: %+v", step)
		}
		f.Do(on(backend.Resume, apps))
		f.wantSizes(f.dev("apps"), "1/3/8")
	})
}

func TestARecordThatMayYetBeStoredStopsTheSuspend(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
			if call.Write && !isUpdate(call.Path) {
				return sim.ServerError
			}
			return sim.NoFault
		})
		f.wantOutcome(f.try(on(backend.Suspend, apps)), store.Failed, "not shrunk")
		f.wantSizes(f.dev("apps"), "1/3/8")
	})
}

func TestARefusedSuspendLeavesNoRecord(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.K2.RefuseZeroNodes(true)
		f.AWS.FailNextUpdate(appsKey, "InternalFailure", "it broke")
		for _, name := range []string{"billing/invoices", apps} {
			f.wantOutcome(f.try(on(backend.Suspend, name)), store.Failed, "")
			if pool := f.Plan(on(backend.Resume, name)).Steps[0].Pool; pool.Suspension != nil {
				f.t.Errorf("%s keeps %+v", name, pool.Suspension)
			}
		}
	}, "k2")
}

func TestAFailedResumeKeepsTheRecord(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		f.AWS.FailNextUpdate(appsKey, "InternalFailure", "it broke")
		f.wantOutcome(f.try(on(backend.Resume, apps)), store.Failed, "it broke")
		f.Start("desk").Do(on(backend.Resume, apps))
		f.wantSizes(f.dev("apps"), "1/3/8")
	})
}

func TestARecordThatCannotBeReadIsNotGuessedAt(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		good := f.dev("apps").Record
		for text, says := range map[string]string{
			strings.Replace(good, "desired=3", "desired=7", 1): "edited or cut short",
			good[:len(good)/2]: "edited or cut short",
			"v=2 anything":     "newer pooldeck",
		} {
			f.AWS.SetRecord(appsKey, text)
			f.wantRefusal(f.Start("desk").Plan(on(backend.Resume, apps)), says)
			f.wantRefusal(f.Plan(on(backend.Resume, apps)), "--min 1 --desired 3 --max 8")
		}
		f.AWS.SetRecord(appsKey, "v=2 anything")
		f.AWS.Resize(appsKey, 1, 2, 8)
		f.wantRefusal(f.Plan(on(backend.Suspend, apps)), "upgrade pooldeck")
	})
}

func TestTheJournalOffersSizesForAPoolScaledToZero(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(ops.Request{Action: backend.Scale, Names: []string{apps}, Resize: backend.Resize{Min: ops.Exactly(0), Desired: ops.Exactly(0)}})
		f.wantRefusal(f.Plan(on(backend.Resume, apps)), "--min 1 --desired 3 --max 8")
		for _, step := range f.Plan(ops.Request{Action: backend.Resume, ClusterName: "dev"}).Steps {
			if !step.Skips() {
				f.t.Errorf("a bulk resume would not leave %s alone", step.Ref.Pool)
			}
		}
	})
}

func TestScalingASuspendedPoolResumesIt(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		wantText(f.t, f.Plan(scaleTo(apps, 0)).Steps[0].Skipped.String(), "stays so")
		if operation := f.Do(scaleTo(apps, 2)); operation.Action != backend.Resume || f.dev("apps").Record != "" {
			f.t.Errorf("action %s, record %q", operation.Action, f.dev("apps").Record)
		}
		f.wantSizes(f.dev("apps"), "1/2/8")
	})
}

func TestAResumeRemovesItsRecordBeforeTheNodesCome(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		f.Begin(f.Plan(on(backend.Resume, apps)), ops.Confirmation{}).WaitSent(f.t.Context())
		if pool := f.dev("apps"); pool.Record != "" || pool.Nodes == 3 {
			f.t.Errorf("record %q with %d nodes", pool.Record, pool.Nodes)
		}
	})
}

func TestAPoolWokenMidWatchKeepsItsRecord(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.AWS.Autoscale(f.dev("ci").Key, 7)
		batch := f.Begin(f.Plan(on(backend.Suspend, "dev/ci")), ops.Confirmation{})
		for f.dev("ci").Desired != 0 {
			time.Sleep(100 * time.Millisecond)
		}
		f.AWS.Autoscale(f.dev("ci").Key, 1)
		batch.Wait(f.t.Context())
		f.wantOutcome(batch.Operations()[0], store.Failed, "desired 0 → 1")
		wantText(f.t, f.dev("ci").Record, "desired=7")
	})
}

func resumeTo(name string, least, desired, most int) ops.Request {
	request := on(backend.Resume, name)
	request.Resize = backend.Resize{Min: ops.Exactly(least), Desired: ops.Exactly(desired), Max: ops.Exactly(most)}
	return request
}

func TestAResumeWithSizesNeverShrinks(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		f.AWS.Autoscale(appsKey, 5)
		f.Do(resumeTo(apps, 1, 3, 8))
		f.wantSizes(f.dev("apps"), "1/5/8")

		f.AWS.Resize(appsKey, 4, 6, 20)
		wantText(f.t, f.Plan(resumeTo(apps, 1, 3, 8)).Steps[0].Skipped.String(), "never shrinks")

		fixedAtFour := on(backend.Resume, "edge/general")
		fixedAtFour.Resize = backend.Resize{Autoscaling: backend.On, Min: ops.Exactly(1), Max: ops.Exactly(2)}
		wantText(f.t, f.Plan(fixedAtFour).Steps[0].Skipped.String(), "never shrinks")
	}, "nubes")
}

func TestABulkResumeWithSizesLeavesRunningPoolsAlone(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, apps))
		f.Do(ops.Request{Action: backend.Resume, ClusterName: "dev", Resize: backend.Resize{Desired: ops.Exactly(3)}})
		f.wantSizes(f.dev("apps"), "1/3/8")
		f.wantSizes(f.dev("ci"), "0/2/10")
	})
}

func TestAPoolThatCannotGetItsNodesCanBeSuspended(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(on(backend.Suspend, "shop-sg/transcode"))
		wantText(f.t, f.Truth("ack", "shop-sg", "transcode").Record, "desired=3")
	}, "ack")
}

func TestTheLoserOfTwoSuspendsSeesTheResume(t *testing.T) {
	withFixture(t, func(f *fixture) {
		desk, beaten := f.Start("desk"), false
		f.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			if !beaten && request.Method == http.MethodPatch {
				beaten = true
				desk.Do(on(backend.Suspend, runners))
			}
			return send()
		}
		f.wantOutcome(f.try(on(backend.Suspend, runners)), store.Failed, "someone else")
		desk.Do(on(backend.Resume, runners))
		if pool := f.Plan(on(backend.Resume, runners)).Steps[0].Pool; pool.Suspended() {
			f.t.Errorf("it is still suspended here: %+v", pool.Suspension)
		}
	}, "crossplane")
}

func TestWhoeverDidNotWaitSeesTheResume(t *testing.T) {
	withFixture(t, func(f *fixture) {
		for _, name := range []string{runners, "dev/ci"} {
			friday := f.Start("cron")
			friday.Begin(friday.Plan(on(backend.Suspend, name)), ops.Confirmation{}).WaitSent(f.t.Context())
			friday.Close()
			time.Sleep(time.Hour)
			f.Do(scaleTo(name, 4))

			monday := f.Start("cron")
			monday.Ops.Settle(f.t.Context())
			if pool := monday.Plan(on(backend.Resume, name)).Steps[0].Pool; pool.Suspended() {
				f.t.Errorf("%s is still suspended here: %+v", name, pool.Suspension)
			}
		}
	}, "crossplane")
}
