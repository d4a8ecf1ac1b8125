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
func (b *bed) leave(request ops.Request) {
	process := b.Start("laptop")
	batch := process.Begin(process.Plan(request), ops.Confirmation{Timeout: time.Minute})
	batch.WaitSent(b.t.Context())
	process.Close()
}

func (b *bed) wait(id string) store.Operation {
	b.t.Helper()
	operations, err := b.Ops.Wait(b.t.Context(), id, time.Minute)
	if err != nil {
		b.t.Fatal(err)
	}
	return operations[0]
}

func TestOneNodeAtATimeHoldsAcrossCommands(t *testing.T) {
	inBed(t, func(b *bed) {
		before := b.machines("eks", "dev/apps")
		b.AWS.SetNeverJoins(appsKey, true)
		for _, id := range before {
			b.leave(replace("dev/apps", id))
			time.Sleep(20 * time.Second)
		}
		b.wantReplaced("eks", "dev/apps", before, before[:1], 3)
		b.wantOutcome(b.wait("3"), store.Unknown, "has no Ready successor")

		// The machine that did not join can be replaced meanwhile, which ends the wait.
		b.AWS.SetNeverJoins(appsKey, false)
		b.Do(replace("dev/apps", b.machines("eks", "dev/apps")[2]))
		b.wantOutcome(b.wait("1"), store.Succeeded, "")
	})
}

func TestAnotherNodesSuccessorIsNoSuccess(t *testing.T) {
	inBed(t, func(b *bed) {
		before := b.machines("eks", "dev/apps")
		b.AWS.SetNeverJoins(appsKey, true)
		b.leave(replace("dev/apps", before[0]))
		time.Sleep(time.Minute)
		b.AWS.SetNeverJoins(appsKey, false)
		b.Start("colleague").Do(replace("dev/apps", before[1]))
		b.wantOutcome(b.wait("1"), store.Unknown, "3 machines, 2 Ready nodes")
	})
}

func TestAMachineThatIsStillListedIsNotRemovedAgain(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(scaleTo(apps, 5))
		before := b.machines("eks", "dev/apps")
		b.leave(shrinking(replace("dev/apps", before[0])))
		lagging, until := b.Start("laptop"), time.Now().Add(3*time.Second)
		lagging.Around = func(_ *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			response, err := send()
			if err == nil && time.Now().Before(until) {
				body, _ := io.ReadAll(response.Body)
				response.Body = io.NopCloser(strings.NewReader(strings.ReplaceAll(string(body), ">Terminating<", ">InService<")))
			}
			return response, err
		}
		b.wantRefusal(lagging.Plan(replace("dev/apps", before[0])), "--shrink cannot be changed now")
		lagging.Do(shrinking(replace("dev/apps", before[0])))
		b.wantReplaced("eks", "dev/apps", before, before[:1], 4)
		if b.removals() != 1 {
			b.t.Errorf("%d removals were sent", b.removals())
		}

		// An autoscaler's later work does not undo a shrink that nobody watched.
		b.AWS.Autoscale(appsKey, 6)
		b.wantOutcome(b.wait("2"), store.Succeeded, "")
	})
}

// dieBeforeRemoval runs a replace that is killed between journaling its removal and sending it.
func (b *bed) dieBeforeRemoval(request ops.Request) {
	doomed := b.Start("laptop")
	doomed.Around = func(_ *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if turns, _ := doomed.Store.Operations(store.Query{}); len(turns) > 0 && turns[0].Replacements[0].Sent() {
			doomed.Kill()
		}
		return send()
	}
	doomed.Apply(doomed.Plan(request), ops.Confirmation{})
}

func TestARemovalThatNeverLeftIsSentByTheSameCommand(t *testing.T) {
	inBed(t, func(b *bed) {
		before := b.machines("eks", "dev/apps")
		b.dieBeforeRemoval(replace("dev/apps", before[0]))
		b.Do(replace("dev/apps", before[0]))
		b.wantReplaced("eks", "dev/apps", before, before[:1], 3)
	})
}

func TestASizeChosenSinceIsNotTakenForAnEarlierReplacesGrowth(t *testing.T) {
	inBed(t, func(b *bed) {
		api := b.machines("ack", "shop-cn/api")
		b.ACK.Deny("cs:RemoveNodePoolNodes")
		b.wantOutcome(b.try(replace("shop-cn/api", api[0])), store.Failed, "desired may be left at 5, up from 4")
		b.ACK.Deny()
		wantText(b.t, b.Plan(replace("shop-cn/api", api[0])).Steps[0].Summary, "desired 5 → 4")
		b.Do(scaleTo("shop-cn/api", 6))
		b.Do(scaleTo("shop-cn/api", 5))
		b.Do(replace("shop-cn/api", api[0]))
		b.wantReplaced("ack", "shop-cn/api", api, api[:1], 5)
	}, "ack")
}

func TestAFailedReplaceStillHoldsBackTheNext(t *testing.T) {
	inBed(t, func(b *bed) {
		ledger := b.machines("eks", "payments/ledger")
		for _, id := range ledger {
			b.wantOutcome(b.try(replace("payments/ledger", id)), store.Failed, "cannot start")
		}
		if now := b.machines("eks", "payments/ledger"); !slices.Equal(now, ledger[1:]) {
			b.t.Errorf("of %v, %v are left", ledger, now)
		}
	})
}

func TestAReplaceThatWasTurnedAwayForgetsNothing(t *testing.T) {
	inBed(t, func(b *bed) {
		before := b.machines("eks", "dev/apps")
		b.AWS.SetNeverJoins(appsKey, true)
		first := b.Begin(b.Plan(replace("dev/apps", before[0])), ops.Confirmation{Timeout: 2 * time.Minute})
		time.Sleep(time.Minute)
		b.wantOutcome(b.try(replace("dev/apps", before[1])), store.Failed, "another replace is under way")
		first.Wait(b.t.Context())
		b.wantOutcome(b.try(replace("dev/apps", before[1])), store.Unknown, "has no Ready successor")
		b.wantReplaced("eks", "dev/apps", before, before[:1], 3)
	})
}

func TestAShrinkThatNeverLeftIsNotCreditedWithAnothersRemoval(t *testing.T) {
	inBed(t, func(b *bed) {
		before := b.machines("eks", "dev/apps")
		b.dieBeforeRemoval(shrinking(replace("dev/apps", before[0])))
		b.Start("colleague").Do(replace("dev/apps", before[0]))
		b.wantOutcome(b.wait("1"), store.Unknown, "desired is 3, and not 2")
	})
}
