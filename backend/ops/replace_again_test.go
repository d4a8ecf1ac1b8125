package ops_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pooldeck/backend/ops"
	"pooldeck/backend/store"
)

// leave runs a replace as --no-wait does.
func (f *fixture) leave(request ops.Request) {
	process := f.Start("laptop")
	batch := process.Begin(process.Plan(request), ops.Confirmation{Timeout: time.Minute})
	batch.WaitSent(f.t.Context())
	process.Close()
}

func (f *fixture) wait(id string) store.Operation {
	f.t.Helper()
	operations, err := f.Ops.Wait(f.t.Context(), id, time.Minute)
	if err != nil {
		f.t.Fatal(err)
	}
	return operations[0]
}

func TestOneNodeAtATimeHoldsAcrossCommands(t *testing.T) {
	withFixture(t, func(f *fixture) {
		before := f.machines("eks", "dev/apps")
		f.AWS.SetNeverJoins(appsKey, true)
		for _, id := range before {
			f.leave(replace("dev/apps", id))
			time.Sleep(20 * time.Second)
		}
		f.wantReplaced("eks", "dev/apps", before, before[:1], 3)
		f.wantOutcome(f.wait("3"), store.Unknown, "has no Ready replacement")

		// The machine that did not join can be replaced meanwhile, which ends the wait.
		f.AWS.SetNeverJoins(appsKey, false)
		f.Do(replace("dev/apps", f.machines("eks", "dev/apps")[2]))
		f.wantOutcome(f.wait("1"), store.Succeeded, "")
	})
}

func TestAnotherNodesSuccessorIsNoSuccess(t *testing.T) {
	withFixture(t, func(f *fixture) {
		before := f.machines("eks", "dev/apps")
		f.AWS.SetNeverJoins(appsKey, true)
		f.leave(replace("dev/apps", before[0]))
		time.Sleep(time.Minute)
		f.AWS.SetNeverJoins(appsKey, false)
		f.Start("colleague").Do(replace("dev/apps", before[1]))
		f.wantOutcome(f.wait("1"), store.Unknown, "3 machines, 2 Ready nodes")
	})
}

func TestAMachineThatIsStillListedIsNotRemovedAgain(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(scaleTo(apps, 5))
		before := f.machines("eks", "dev/apps")
		f.leave(shrinking(replace("dev/apps", before[0])))
		lagging, until := f.Start("laptop"), time.Now().Add(3*time.Second)
		lagging.Around = func(_ *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			response, err := send()
			if err == nil && time.Now().Before(until) {
				body, _ := io.ReadAll(response.Body)
				response.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(string(body), ">Terminating<", ">InService<")))
			}
			return response, err
		}
		f.wantRefusal(lagging.Plan(replace("dev/apps", before[0])), "--shrink cannot be changed now")
		lagging.Do(shrinking(replace("dev/apps", before[0])))
		f.wantReplaced("eks", "dev/apps", before, before[:1], 4)
		if f.removals() != 1 {
			f.t.Errorf("%d removals were sent", f.removals())
		}

		// An autoscaler's later work does not undo a shrink that nobody watched.
		f.AWS.Autoscale(appsKey, 6)
		f.wantOutcome(f.wait("2"), store.Succeeded, "")
	})
}

// dieBeforeRemoval runs a replace that is killed between journaling its removal and sending it.
func (f *fixture) dieBeforeRemoval(request ops.Request) {
	doomed := f.Start("laptop")
	doomed.Around = func(_ *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if turns, _ := doomed.Store.Operations(store.Query{}); len(turns) > 0 && turns[0].Replacements[0].Sent() {
			doomed.Kill()
		}
		return send()
	}
	doomed.Apply(doomed.Plan(request), ops.Confirmation{})
}

func TestARemovalThatNeverLeftIsSentByTheSameCommand(t *testing.T) {
	withFixture(t, func(f *fixture) {
		before := f.machines("eks", "dev/apps")
		f.dieBeforeRemoval(replace("dev/apps", before[0]))
		f.Do(replace("dev/apps", before[0]))
		f.wantReplaced("eks", "dev/apps", before, before[:1], 3)
	})
}

func TestASizeChosenSinceIsNotTakenForAnEarlierReplacesGrowth(t *testing.T) {
	withFixture(t, func(f *fixture) {
		api := f.machines("ack", "shop-cn/api")
		f.ACK.Deny("cs:RemoveNodePoolNodes")
		f.wantOutcome(f.try(replace("shop-cn/api", api[0])), store.Failed, "desired may be left at 5, up from 4")
		f.ACK.Deny()
		wantText(f.t, f.Plan(replace("shop-cn/api", api[0])).Steps[0].Summary, "desired 5 → 4")
		f.Do(scaleTo("shop-cn/api", 6))
		f.Do(scaleTo("shop-cn/api", 5))
		f.Do(replace("shop-cn/api", api[0]))
		f.wantReplaced("ack", "shop-cn/api", api, api[:1], 5)
	}, "ack")
}

func TestAFailedReplaceStillHoldsBackTheNext(t *testing.T) {
	withFixture(t, func(f *fixture) {
		ledger := f.machines("eks", "payments/ledger")
		for _, id := range ledger {
			f.wantOutcome(f.try(replace("payments/ledger", id)), store.Failed, "cannot start")
		}
		if now := f.machines("eks", "payments/ledger"); !slices.Equal(now, ledger[1:]) {
			f.t.Errorf("of %v, %v are left", ledger, now)
		}
	})
}

func TestAReplaceThatWasTurnedAwayForgetsNothing(t *testing.T) {
	withFixture(t, func(f *fixture) {
		before := f.machines("eks", "dev/apps")
		f.AWS.SetNeverJoins(appsKey, true)
		first := f.Begin(f.Plan(replace("dev/apps", before[0])), ops.Confirmation{Timeout: 2 * time.Minute})
		time.Sleep(time.Minute)
		f.wantOutcome(f.try(replace("dev/apps", before[1])), store.Failed, "another replace is under way")
		first.Wait(f.t.Context())
		f.wantOutcome(f.try(replace("dev/apps", before[1])), store.Unknown, "has no Ready replacement")
		f.wantReplaced("eks", "dev/apps", before, before[:1], 3)
	})
}

func TestAShrinkThatNeverLeftIsNotCreditedWithAnothersRemoval(t *testing.T) {
	withFixture(t, func(f *fixture) {
		before := f.machines("eks", "dev/apps")
		f.dieBeforeRemoval(shrinking(replace("dev/apps", before[0])))
		f.Start("colleague").Do(replace("dev/apps", before[0]))
		f.wantOutcome(f.wait("1"), store.Unknown, "desired is 3, and not 2")
	})
}
