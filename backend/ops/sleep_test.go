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
	inBed(t, func(b *bed) {
		atUpdate(b.Process, func() {
			if b.dev("apps").Record == "" {
				b.t.Error("the pool was shrunk before its record was in the cloud")
			}
		}, nil)
		b.Apply(b.Plan(on(backend.Suspend, apps)), ops.Confirmation{Reason: "the weekend"})
		b.wantSizes(b.dev("apps"), "0/0/8")

		desk := b.Start("desk")
		plan := desk.Plan(on(backend.Resume, apps))
		if kept := plan.Steps[0].Pool.Suspension.Record; kept.Actor != "laptop" || kept.Note != "the weekend" {
			b.t.Errorf("record: %+v", kept)
		}
		desk.Apply(plan, ops.Confirmation{})
		b.wantSizes(b.dev("apps"), "1/3/8")
		if pool := b.dev("apps"); pool.Record != "" || pool.Nodes != 3 {
			b.t.Errorf("after the resume: %+v", pool)
		}
	})
}

func TestZeroIsNeverRemembered(t *testing.T) {
	inBed(t, func(b *bed) {
		var people sync.WaitGroup
		for i, machine := range []string{"laptop", "laptop", "desk", "cron"} {
			process := b.Start(machine)
			plan := process.Plan(on(backend.Suspend, apps))
			people.Go(func() {
				time.Sleep(time.Duration(1+i*i) * time.Second)
				process.Apply(plan, ops.Confirmation{Unattended: true})
			})
		}
		people.Wait()
		wantText(b.t, b.Plan(on(backend.Suspend, apps)).Steps[0].Skipped.String(), "already suspended")
		b.Start("monday").Do(on(backend.Resume, apps))
		b.wantSizes(b.dev("apps"), "1/3/8")
	})
}

func TestSuspendedButRunning(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		b.AWS.Autoscale(appsKey, 2)
		b.Do(on(backend.Suspend, apps))
		wantText(b.t, b.dev("apps").Record, "min=1 desired=3 max=8")

		b.AWS.Autoscale(appsKey, 5)
		b.Do(on(backend.Suspend, apps))
		wantText(b.t, b.dev("apps").Record, "min=1 desired=5 max=8")

		b.AWS.Autoscale(appsKey, 7)
		b.Do(on(backend.Resume, apps))
		b.wantSizes(b.dev("apps"), "1/7/8")
	})
}

func TestAResumeThatOnlyRemovesTheRecord(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, "dev/ci"))
		b.AWS.Autoscale(b.dev("ci").Key, 4)
		updates := b.failUpdates(sim.NoFault, 0)
		b.Do(on(backend.Resume, "dev/ci"))
		if *updates != 0 || b.dev("ci").Record != "" {
			b.t.Errorf("%d updates, record %q", *updates, b.dev("ci").Record)
		}
	})
}

func TestAStaleRecordIsReplaced(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		b.AWS.Resize(appsKey, 2, 4, 6)
		wantText(b.t, b.Plan(on(backend.Resume, apps)).Steps[0].Skipped.String(), "stale")
		warnings := strings.Join(b.Do(on(backend.Suspend, apps)).Warnings, " ")
		wantText(b.t, warnings, "min 1, desired 3, max 8")
		wantText(b.t, warnings, "min 2, desired 4, max 6")
		b.Do(on(backend.Resume, apps))
		b.wantSizes(b.dev("apps"), "2/4/6")
	})
}

func TestAScaleDoesNotReviveAStaleRecord(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		b.AWS.Resize(appsKey, 2, 4, 8)
		b.Do(ops.Request{Action: backend.Scale, Names: []string{apps}, Resize: ops.Resize{Min: backend.Known(0)}})
		if pool := b.Plan(on(backend.Resume, apps)).Steps[0].Pool; pool.Suspension != nil {
			b.t.Errorf("suspension: %+v", pool.Suspension)
		}
	})
}

func TestWithoutTagsTheRecordIsLocal(t *testing.T) {
	inBed(t, func(b *bed) {
		b.AWS.Deny("eks:TagResource", "eks:UntagResource")
		suspend := b.Do(on(backend.Suspend, apps))
		wantText(b.t, strings.Join(suspend.Warnings, " "), "pooldeck resume "+apps+" --min 1 --desired 3 --max 8")
		if step := b.Start("desk").Plan(on(backend.Resume, apps)).Steps[0]; !step.NeedsSizes || step.Offer != nil {
			b.t.Errorf("another machine: %+v", step)
		}
		b.Do(on(backend.Resume, apps))
		b.wantSizes(b.dev("apps"), "1/3/8")
	})
}

func TestARecordThatMayYetBeStoredStopsTheSuspend(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
			if call.Write && !isUpdate(call.Path) {
				return sim.ServerError
			}
			return sim.NoFault
		})
		b.wantOutcome(b.try(on(backend.Suspend, apps)), store.Failed, "not shrunk")
		b.wantSizes(b.dev("apps"), "1/3/8")
	})
}

func TestARefusedSuspendLeavesNoRecord(t *testing.T) {
	inBed(t, func(b *bed) {
		b.K2.RefuseZeroNodes(true)
		b.AWS.FailNextUpdate(appsKey, "InternalFailure", "it broke")
		for _, name := range []string{"billing/invoices", apps} {
			b.wantOutcome(b.try(on(backend.Suspend, name)), store.Failed, "")
			if pool := b.Plan(on(backend.Resume, name)).Steps[0].Pool; pool.Suspension != nil {
				b.t.Errorf("%s keeps %+v", name, pool.Suspension)
			}
		}
	}, "k2")
}

func TestAFailedResumeKeepsTheRecord(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		b.AWS.FailNextUpdate(appsKey, "InternalFailure", "it broke")
		b.wantOutcome(b.try(on(backend.Resume, apps)), store.Failed, "it broke")
		b.Start("desk").Do(on(backend.Resume, apps))
		b.wantSizes(b.dev("apps"), "1/3/8")
	})
}

func TestARecordThatCannotBeReadIsNotGuessedAt(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		good := b.dev("apps").Record
		for text, says := range map[string]string{
			strings.Replace(good, "desired=3", "desired=7", 1): "edited or cut short",
			good[:len(good)/2]: "edited or cut short",
			"v=2 anything":     "newer pooldeck",
		} {
			b.AWS.SetRecord(appsKey, text)
			b.wantRefusal(b.Start("desk").Plan(on(backend.Resume, apps)), says)
			b.wantRefusal(b.Plan(on(backend.Resume, apps)), "--min 1 --desired 3 --max 8")
		}
		b.AWS.SetRecord(appsKey, "v=2 anything")
		b.AWS.Resize(appsKey, 1, 2, 8)
		b.wantRefusal(b.Plan(on(backend.Suspend, apps)), "upgrade pooldeck")
	})
}

func TestTheJournalOffersSizesForAPoolScaledToZero(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(ops.Request{Action: backend.Scale, Names: []string{apps}, Resize: ops.Resize{Min: backend.Known(0), Desired: ops.Exactly(0)}})
		b.wantRefusal(b.Plan(on(backend.Resume, apps)), "--min 1 --desired 3 --max 8")
		for _, step := range b.Plan(ops.Request{Action: backend.Resume, ClusterName: "dev"}).Steps {
			if !step.Skips() {
				b.t.Errorf("a bulk resume would not leave %s alone", step.Ref.Pool)
			}
		}
	})
}

func TestScalingASuspendedPoolResumesIt(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		wantText(b.t, b.Plan(scaleTo(apps, 0)).Steps[0].Skipped.String(), "stays so")
		if operation := b.Do(scaleTo(apps, 2)); operation.Action != backend.Resume || b.dev("apps").Record != "" {
			b.t.Errorf("action %s, record %q", operation.Action, b.dev("apps").Record)
		}
		b.wantSizes(b.dev("apps"), "1/2/8")
	})
}

func TestAResumeRemovesItsRecordBeforeTheNodesCome(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		b.Begin(b.Plan(on(backend.Resume, apps)), ops.Confirmation{}).WaitSent(b.t.Context())
		if pool := b.dev("apps"); pool.Record != "" || pool.Nodes == 3 {
			b.t.Errorf("record %q with %d nodes", pool.Record, pool.Nodes)
		}
	})
}

func TestAPoolWokenMidWatchKeepsItsRecord(t *testing.T) {
	inBed(t, func(b *bed) {
		b.AWS.Autoscale(b.dev("ci").Key, 7)
		batch := b.Begin(b.Plan(on(backend.Suspend, "dev/ci")), ops.Confirmation{})
		for b.dev("ci").Desired != 0 {
			time.Sleep(100 * time.Millisecond)
		}
		b.AWS.Autoscale(b.dev("ci").Key, 1)
		batch.Wait(b.t.Context())
		b.wantOutcome(batch.Operations()[0], store.Failed, "desired 0 → 1")
		wantText(b.t, b.dev("ci").Record, "desired=7")
	})
}

func resumeTo(name string, least, desired, most int) ops.Request {
	request := on(backend.Resume, name)
	request.Resize = ops.Resize{Min: backend.Known(least), Desired: ops.Exactly(desired), Max: backend.Known(most)}
	return request
}

func TestAResumeWithSizesNeverShrinks(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		b.AWS.Autoscale(appsKey, 5)
		b.Do(resumeTo(apps, 1, 3, 8))
		b.wantSizes(b.dev("apps"), "1/5/8")

		b.AWS.Resize(appsKey, 4, 6, 20)
		wantText(b.t, b.Plan(resumeTo(apps, 1, 3, 8)).Steps[0].Skipped.String(), "never shrinks")

		fixedAtFour := on(backend.Resume, "edge/general")
		fixedAtFour.Resize = ops.Resize{Autoscaling: ops.On, Min: backend.Known(1), Max: backend.Known(2)}
		wantText(b.t, b.Plan(fixedAtFour).Steps[0].Skipped.String(), "never shrinks")
	}, "nubes")
}

func TestABulkResumeWithSizesLeavesRunningPoolsAlone(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		b.Do(ops.Request{Action: backend.Resume, ClusterName: "dev", Resize: ops.Resize{Desired: ops.Exactly(3)}})
		b.wantSizes(b.dev("apps"), "1/3/8")
		b.wantSizes(b.dev("ci"), "0/2/10")
	})
}

func TestAPoolThatCannotGetItsNodesCanBeSuspended(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, "shop-sg/transcode"))
		wantText(b.t, b.Truth("ack", "shop-sg", "transcode").Record, "desired=3")
	}, "ack")
}

func TestTheLoserOfTwoSuspendsSeesTheResume(t *testing.T) {
	inBed(t, func(b *bed) {
		desk, beaten := b.Start("desk"), false
		b.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			if !beaten && request.Method == http.MethodPatch {
				beaten = true
				desk.Do(on(backend.Suspend, runners))
			}
			return send()
		}
		b.wantOutcome(b.try(on(backend.Suspend, runners)), store.Failed, "someone else")
		desk.Do(on(backend.Resume, runners))
		if pool := b.Plan(on(backend.Resume, runners)).Steps[0].Pool; pool.Suspended() {
			b.t.Errorf("it is still suspended here: %+v", pool.Suspension)
		}
	}, "crossplane")
}

func TestWhoeverDidNotWaitSeesTheResume(t *testing.T) {
	inBed(t, func(b *bed) {
		for _, name := range []string{runners, "dev/ci"} {
			friday := b.Start("cron")
			friday.Begin(friday.Plan(on(backend.Suspend, name)), ops.Confirmation{}).WaitSent(b.t.Context())
			friday.Close()
			time.Sleep(time.Hour)
			b.Do(scaleTo(name, 4))

			monday := b.Start("cron")
			monday.Ops.Settle(b.t.Context())
			if pool := monday.Plan(on(backend.Resume, name)).Steps[0].Pool; pool.Suspended() {
				b.t.Errorf("%s is still suspended here: %+v", name, pool.Suspension)
			}
		}
	}, "crossplane")
}
