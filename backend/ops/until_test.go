package ops_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
)

var whatIsDue = ops.Request{Action: backend.Resume, Due: true}

func suspendFor(length time.Duration, names ...string) ops.Request {
	return ops.Request{Action: backend.Suspend, Names: names, Until: time.Now().Add(length).Truncate(time.Second)}
}

// seenElsewhere is a pool as a machine that has never written to it lists it.
func (f *fixture) seenElsewhere(name string) *backend.Pool {
	f.t.Helper()
	pools := f.Start("stranger").Fleet.Pools(f.t.Context(), filter.Filter{}).Pools
	return pools[slices.IndexFunc(pools, func(pool *backend.Pool) bool { return strings.HasSuffix(pool.String(), name) })]
}

func poolsOf(steps []*ops.Step) string {
	return strings.Join(slices.Sorted(slices.Values(backend.Map(steps, func(step *ops.Step) string { return step.Ref.Pool }))), " ")
}

func TestAnyonesDueResumeWakesWhatIsDueAndNothingElse(t *testing.T) {
	withFixture(t, func(f *fixture) {
		soon := suspendFor(time.Hour, apps, "shop-cn/search", runners)
		plan := f.Plan(soon)
		wantText(f.t, strings.Join(ops.Sentences(plan.Warnings), "\n"), backend.DateAndZone(soon.Until)+", in 1 h. Nothing wakes by itself")
		f.Do(soon)
		f.Do(suspendFor(3*time.Hour, "dev/ci"))
		if record := f.dev("apps").Record; !strings.HasPrefix(record, "v=1 ") || !strings.Contains(record, " until=") {
			f.t.Errorf("the record is %q", record)
		}
		cron := f.Start("cron")
		if steps := cron.Plan(whatIsDue).Steps; len(steps) > 0 {
			f.t.Fatalf("due too soon: %s", poolsOf(steps))
		}
		if pool := f.seenElsewhere(apps); pool.Health != backend.HealthOK || !pool.SuspendedUntil().Equal(soon.Until) {
			f.t.Errorf("it is %s, until %s", pool.Health, pool.SuspendedUntil())
		}

		time.Sleep(time.Until(soon.Until))
		if pool := f.seenElsewhere(apps); pool.Health != backend.HealthWarning || pool.Issues[0].Code != "SuspendOverdue" {
			f.t.Errorf("overdue, it is %s: %v", pool.Health, pool.Issues)
		}
		if got := poolsOf(cron.Plan(whatIsDue).Steps); got != "apps platform-runners search" {
			f.t.Fatalf("due: %s", got)
		}
		cron.Do(whatIsDue)
		f.wantSizes(f.dev("apps"), "1/3/8")
		if ci := f.dev("ci"); ci.Desired != 0 || ci.Record == "" {
			f.t.Errorf("ci was not due, and is %+v", ci)
		}
		if steps := f.Plan(whatIsDue).Steps; len(steps) > 0 {
			f.t.Errorf("due again: %s", poolsOf(steps))
		}
	}, "ack", "crossplane")
}

func TestTwoTimersThatFireTogetherBothEndWell(t *testing.T) {
	for _, later := range []time.Duration{0, 60 * time.Millisecond, 200 * time.Millisecond, 2 * time.Second, 7 * time.Second} {
		t.Run(later.String(), func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				f.Do(suspendFor(time.Hour, apps, "dev/ci", "shop-cn/search"))
				time.Sleep(time.Hour)
				f.Fronts["eks"].Latency, f.Fronts["ack"].Latency = 50*time.Millisecond, 50*time.Millisecond
				cron := f.Start("cron")
				ours, theirs := f.Plan(whatIsDue), cron.Plan(whatIsDue)
				batches := []*ops.Batch{f.Begin(ours, ops.Confirmation{Unattended: true})}
				time.Sleep(later)
				batches = append(batches, cron.Begin(theirs, ops.Confirmation{Unattended: true}))
				late := f.Start("late")
				if plan := late.Plan(whatIsDue); plan.Totals(nil).Refused > 0 {
					f.t.Errorf("a third timer is refused: %s", plan.Totals(nil))
				}
				for _, batch := range batches {
					batch.Wait(f.t.Context())
					for _, operation := range batch.Operations() {
						f.wantOutcome(operation, store.Succeeded, "")
					}
				}
				f.wantSizes(f.dev("apps"), "1/3/8")
				if record := f.dev("apps").Record; record != "" {
					f.t.Errorf("the record stays: %s", record)
				}
			}, "ack")
		})
	}
}

func TestADueResumeLeavesAPoolThatWasGivenLongerMeanwhile(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(suspendFor(time.Hour, apps))
		time.Sleep(time.Hour)
		cron := f.Start("cron")
		plan := cron.Plan(whatIsDue)
		f.Do(suspendFor(time.Hour, apps))
		f.wantOutcome(cron.Apply(plan, ops.Confirmation{Unattended: true})[0], store.Failed, "not due")
		f.wantSizes(f.dev("apps"), "0/0/8")
	})
}

func TestASuspendWithAnotherTimeChangesOnlyThat(t *testing.T) {
	for name, cloud := range map[string]string{apps: "eks", "shop-cn/search": "ack", runners: "crossplane", "billing/invoices": "k2"} {
		t.Run(cloud, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				first, second := suspendFor(time.Hour, name), suspendFor(2*time.Hour, name)
				suspend := f.Do(first)
				reader := f.Start("desk")
				if cloud == "k2" {
					reader = f.Process
				}
				wantEnd := func(want time.Time) {
					f.t.Helper()
					pool, err := reader.Fleet.ReadPool(f.t.Context(), suspend.Ref)
					if err != nil || !pool.Suspended() || !pool.SuspendedUntil().Equal(want) {
						f.t.Fatalf("suspended until %s (%v), want %s", pool.SuspendedUntil(), err, want)
					}
				}
				if !f.Plan(first).Steps[0].Skips() {
					f.t.Error("the same time again is a change")
				}
				moved := f.Do(second)
				wantEnd(second.Until)
				undo, err := f.Ops.PlanUndo(f.t.Context(), moved.Batch)
				if err != nil {
					f.t.Fatal(err)
				}
				f.wantOutcome(f.Apply(undo, ops.Confirmation{})[0], store.Succeeded, "")
				wantEnd(first.Until)
				second.Until = ops.Never
				f.Do(second)
				wantEnd(time.Time{})
				if resumed := reader.Do(on(backend.Resume, name)); resumed.After.Sizes.Min != suspend.Before.Sizes.Min || resumed.After.Sizes.AtZero() {
					f.t.Errorf("%s came back as %s", suspend.Before.Sizes, resumed.After.Sizes)
				}
			}, cloud)
		})
	}
}

func TestABulkSuspendNeverBringsSomeonesWakingForward(t *testing.T) {
	withFixture(t, func(f *fixture) {
		desk := f.Start("desk")
		desk.Do(on(backend.Suspend, apps))
		desk.Do(suspendFor(5*time.Hour, "dev/ci"))
		weekend := suspendFor(2 * time.Hour)
		weekend.ClusterName = "dev"
		f.Do(weekend)
		time.Sleep(3 * time.Hour)
		if due := poolsOf(f.Plan(whatIsDue).Steps); due == "" || strings.Contains(due, "apps") || strings.Contains(due, "ci") {
			f.t.Errorf("due: %q", due)
		}
	})
}

func TestUndoingAResumeKeepsTheTimeToWake(t *testing.T) {
	withFixture(t, func(f *fixture) {
		request := suspendFor(5*time.Hour, apps)
		f.Do(request)
		undo, err := f.Ops.PlanUndo(f.t.Context(), f.Do(on(backend.Resume, apps)).Batch)
		if err != nil {
			f.t.Fatal(err)
		}
		f.Apply(undo, ops.Confirmation{})
		if until := f.seenElsewhere(apps).SuspendedUntil(); !until.Equal(request.Until) {
			f.t.Errorf("until %s, want %s", until, request.Until)
		}
	})
}

func TestATimeThatCannotBeKeptIsRefused(t *testing.T) {
	withFixture(t, func(f *fixture) {
		whole := suspendFor(time.Hour)
		whole.ClusterName = "edge"
		f.wantRefusal(f.Plan(whole), "no place for a time")

		plan := f.Plan(suspendFor(time.Minute, apps))
		time.Sleep(2 * time.Minute)
		if _, err := f.Ops.Start(f.t.Context(), plan, ops.Confirmation{}); err == nil || !strings.Contains(err.Error(), "has passed") {
			f.t.Errorf("a plan that waited past its time: %v", err)
		}
		f.wantNoWrites()

		f.Do(suspendFor(time.Hour, apps))
		f.AWS.Deny("eks:TagResource")
		f.wantOutcome(f.try(suspendFor(2*time.Hour, apps)), store.Failed, "stays suspended until")
	}, "nubes")
}

func TestAResumeSaysWhoSuspendedEachPool(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Start("desk").Apply(f.Plan(suspendFor(time.Hour, apps)), ops.Confirmation{Reason: "ask first"})
		steps := f.Plan(ops.Request{Action: backend.Resume, ClusterName: "dev"}).Going(nil)
		said := strings.Join(backend.Map(steps, (*ops.Step).Suspension), "\n")
		wantText(f.t, said, "suspended by desk on Sat 1 Jan")
		wantText(f.t, said, ": ask first")
	})
}

func TestTheGravestWarningIsFirstAndAJumpIsOne(t *testing.T) {
	withFixture(t, func(f *fixture) {
		first := func(request ops.Request) string { return f.Plan(request).Remarks(nil)[0].String() }
		jump := scaleTo(apps, 30)
		jump.Resize.Max = ops.Exactly(30)
		wantText(f.t, first(jump), "from 3 to 30 nodes")
		wantText(f.t, first(scaleTo(apps, 1)), "removes 2 nodes")
		wantText(f.t, first(on(backend.Delete, apps)), "cannot be undone")
		if said := first(scaleTo(apps, 8)); strings.Contains(said, "jump") {
			f.t.Error(said)
		}
	})
}

func TestTheJournalKeepsWhoSigned(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(scaleTo(apps, 4))
		wantText(f.t, f.lastOperation(f.Process).Identity, "arn:aws:")
	})
}
