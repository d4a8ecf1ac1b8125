package ops_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
)

func (f *fixture) wantEnd(name string, want time.Time) {
	f.t.Helper()
	if until := f.seenElsewhere(name).SuspendedUntil(); !until.Equal(want) {
		f.t.Errorf("suspended until %s, want %s", until, want)
	}
}

func TestADueResumeFindsWhatItsScopeSuspendedThroughADefinition(t *testing.T) {
	withFixture(t, func(f *fixture) {
		pools := f.Fleet.Pools(f.t.Context(), filter.Filter{}).Pools
		var cluster []backend.Ref
		for _, pool := range pools {
			if pool.String() == runners {
				cluster = []backend.Ref{pool.Twin.ClusterRef()}
			}
		}
		suspend, due := suspendFor(time.Hour), whatIsDue
		suspend.Clusters, due.Clusters = cluster, cluster
		plan := f.Plan(suspend)
		suspended := poolsOf(plan.Going(nil))
		wantText(f.t, suspended, "platform-runners")
		f.Apply(plan, ops.Confirmation{})
		if steps := f.Plan(due).Steps; len(steps) > 0 {
			f.t.Errorf("due too soon: %s", poolsOf(steps))
		}
		time.Sleep(time.Hour)
		if got := poolsOf(f.Plan(due).Going(nil)); got != suspended {
			f.t.Errorf("due: %q, want %q", got, suspended)
		}
	}, "crossplane")
}

func TestTheTimersCommandForcesWhatTheSuspendHadTo(t *testing.T) {
	withFixture(t, func(f *fixture) {
		var owned string
		for _, pool := range f.Fleet.Pools(f.t.Context(), filter.Filter{}).Pools {
			if pool.String() == runners {
				owned = pool.Twin.String()
			}
		}
		wantText(f.t, strings.Join(ops.Sentences(f.Plan(suspendFor(time.Hour, owned)).Warnings), "\n"), "resume --due --yes --force=owner")
	}, "crossplane")
}

func TestADueResumeThatSentNothingIsNoSuccessOnAPoolThatStaysSuspended(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(scaleAll(apps, 0, 3, 8))
		f.Do(suspendFor(time.Hour, apps))
		time.Sleep(time.Hour)
		cron := f.Start("cron")
		plan := cron.Plan(whatIsDue)
		f.Do(suspendFor(time.Hour, apps))
		f.AWS.Resize(appsKey, 0, 3, 8) // as an autoscaler would
		time.Sleep(time.Minute)
		f.wantOutcome(cron.Apply(plan, ops.Confirmation{Unattended: true})[0], store.Failed, "not due")
	})
}

func TestANewTimeDoesNotReplaceOneThatItsPlanNeverShowed(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(suspendFor(time.Hour, apps))
		plan, theirs := f.Plan(suspendFor(2*time.Hour, apps)), suspendFor(72*time.Hour, apps)
		f.Start("desk").Do(theirs)
		f.wantOutcome(f.Apply(plan, ops.Confirmation{Unattended: true})[0], store.Failed, "it is now suspended until")
		f.wantEnd(apps, theirs.Until)
	})
}

func TestANewTimeKeepsAndShowsATeammatesNameAndReason(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Start("desk").Apply(f.Plan(suspendFor(time.Hour, apps)), ops.Confirmation{Reason: "ask first"})
		weekend := suspendFor(400*24*time.Hour, apps)
		plan := f.Plan(weekend)
		wantText(f.t, plan.Steps[0].Suspension(), "suspended by desk")
		wantText(f.t, plan.Steps[0].Summary, "Feb 2001")
		f.Apply(plan, ops.Confirmation{Reason: "weekend"})
		if kept := f.seenElsewhere(apps).Suspension.Record; kept.Actor != "desk" || kept.Note != "ask first" || !kept.Until.Equal(weekend.Until) {
			f.t.Errorf("the record is %+v", kept)
		}
	})
}

func TestAnUndoGivesNoPoolATimeThatHasPassed(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(suspendFor(time.Hour, apps))
		moved := f.Do(ops.Request{Action: backend.Suspend, Names: []string{apps}, Until: ops.Never})
		f.Do(on(backend.Resume, apps))
		time.Sleep(2 * time.Hour)
		f.Start("desk").Do(on(backend.Suspend, apps))
		undo, err := f.Ops.PlanUndo(f.t.Context(), moved.Batch)
		if err != nil {
			f.t.Fatal(err)
		}
		f.wantRefusal(undo, "has passed")
	})
}

func TestATimeThatOnlyThisMachineKeepsCanBeChanged(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.AWS.Deny("eks:TagResource")
		f.Do(suspendFor(time.Hour, apps))
		moved := f.try(suspendFor(3*time.Hour, apps))
		f.wantOutcome(moved, store.Succeeded, "")
		wantText(f.t, strings.Join(moved.Warnings, "\n"), "Only this machine keeps the time")
		time.Sleep(2 * time.Hour)
		if steps := f.Plan(whatIsDue).Steps; len(steps) > 0 {
			f.t.Fatal("it is due at its old time")
		}
		time.Sleep(time.Hour)
		f.Do(whatIsDue)
		f.wantSizes(f.dev("apps"), "1/3/8")
	})
}

func TestANewTimeThatIsCutShortIsSettledByWhatTheCloudHas(t *testing.T) {
	for name, lands := range map[string]bool{"before the tag": false, "after the tag": true} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				first, second := suspendFor(time.Hour, apps), suspendFor(2*time.Hour, apps)
				f.Do(first)
				dying := f.Start("laptop")
				dying.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
					if tagging(http.MethodPost)(request) && lands {
						defer dying.Kill()
					} else if tagging(http.MethodPost)(request) {
						dying.Kill()
					}
					return send()
				}
				dying.Apply(dying.Plan(second), ops.Confirmation{})
				settled, err := f.Ops.Wait(f.t.Context(), "", 0)
				if err != nil || len(settled) != 1 || (settled[0].Outcome == store.Succeeded) != lands || !settled[0].Finished {
					f.t.Fatalf("settled as %+v: %v", settled, err)
				}
				f.wantEnd(apps, map[bool]time.Time{false: first.Until, true: second.Until}[lands])
				f.Do(on(backend.Resume, apps))
				f.wantSizes(f.dev("apps"), "1/3/8")
			})
		})
	}
}

func TestANewTimeDoesNotWriteOverARecordThatChangedWhileItWasThrottled(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(suspendFor(time.Hour, apps))
		desk := f.Start("desk")
		f.atFirst("eks", tagging(http.MethodPost), sim.Throttle, func() {
			desk.Do(resumeTo(apps, 2, 4, 8))
			desk.Do(on(backend.Suspend, apps))
		})
		f.try(suspendFor(2*time.Hour, apps))
		desk.Do(on(backend.Resume, apps))
		f.wantSizes(f.dev("apps"), "2/4/8")
	})
}

func TestADueResumeCountsAKindThatItCannotListAsUnread(t *testing.T) {
	withFixture(t, func(f *fixture) {
		if plan := f.Plan(whatIsDue); len(plan.Unread) > 0 || len(plan.Warnings) > 1 {
			f.t.Fatal(plan.Unread, plan.Warnings)
		}
		f.AWS.Deny("autoscaling:DescribeAutoScalingGroups")
		cron, managed := f.Start("cron"), whatIsDue
		if len(cron.Plan(whatIsDue).Unread) == 0 {
			f.t.Error("nothing is due, though no self-managed group could be listed")
		}
		managed.Filter, _ = filter.Parse("kind:managed", nil)
		if unread := cron.Plan(managed).Unread; len(unread) > 0 {
			f.t.Error(unread)
		}
	}, "k2", "crossplane")
}

func TestUndoingAResumeKeepsItsReasonAndSaysWhenItsTimeIsGone(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Apply(f.Plan(suspendFor(time.Hour, apps)), ops.Confirmation{Reason: "weekend"})
		time.Sleep(time.Hour)
		undo, err := f.Ops.PlanUndo(f.t.Context(), f.Do(whatIsDue).Batch)
		if err != nil {
			f.t.Fatal(err)
		}
		wantText(f.t, strings.Join(f.Apply(undo, ops.Confirmation{})[0].Warnings, "\n"), "no `resume --due` will wake it")
		if kept := f.seenElsewhere(apps).Suspension.Record; kept.Note != "weekend" || !kept.Until.IsZero() {
			f.t.Errorf("the record is %+v", kept)
		}
	})
}

func TestWhoeverGivesAReasonThatIsCutIsToldWhatIsLeft(t *testing.T) {
	withFixture(t, func(f *fixture) {
		said := ops.Confirmation{Reason: "the index is being rebuilt over the weekend, so ask the search team first"}
		warnings := func(name string) string {
			return strings.Join(f.Apply(f.Plan(suspendFor(time.Hour, name)), said)[0].Warnings, "\n")
		}
		wantText(f.t, warnings("shop-cn/search"), "teammates will see: "+f.seenElsewhere("shop-cn/search").Suspension.Record.Note)
		if roomy := warnings(apps); strings.Contains(roomy, "teammates will see") {
			f.t.Error(roomy)
		}
	}, "ack")
}

func TestATimerThatOnlyWatchedSaysSoInChat(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(suspendFor(time.Hour, apps))
		time.Sleep(time.Hour)
		late := f.posting(f.webhook())
		plan := late.Plan(whatIsDue)
		f.Start("cron").Do(whatIsDue)
		if watched := late.Apply(plan, ops.Confirmation{Unattended: true})[0]; watched.Identity != "" {
			f.t.Errorf("%s signed nothing", watched.Identity)
		}
		f.wantPosts(1, "1 succeeded, with 1 only watched")
	})
}
