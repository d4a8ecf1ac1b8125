package karpenter_test

import (
	"fmt"
	"strings"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
)

func (f *fixture) wakeKiosksWith(limits ...string) store.Operation {
	f.Do(f.limit("kiosks", "cpu=24", "memory=32Gi"))
	f.Do(f.on(backend.Suspend, "kiosks"))
	return f.try(f.limit("kiosks", limits...), 0)
}

func (f *fixture) undo(operation store.Operation, force ...backend.Override) store.Operation {
	undone := f.Apply(must(f.Ops.PlanUndo(f.Context(), fmt.Sprint(operation.ID))), ops.Confirmation{Force: force})[0]
	f.wantOutcome(undone, store.Succeeded)
	return undone
}

func TestTheUndoOfAResumePutsBackEveryLimit(t *testing.T) {
	onEdge(t, func(f *fixture) {
		f.undo(f.wakeKiosksWith("memory=8Gi", "nodes=4"))
		f.Do(f.on(backend.Resume, "kiosks"))
		f.equal("limits", f.pool("kiosks").Sizes, "cpu limit 24, memory limit 32Gi")
	})
}

func TestUndoingTheUndoOfAResumeSetsItsLimitsAgain(t *testing.T) {
	onEdge(t, func(f *fixture) {
		f.undo(f.undo(f.wakeKiosksWith("memory=8Gi", "nodes=4")))
		f.equal("limits", f.pool("kiosks").Sizes, "cpu limit 24, memory limit 8Gi, nodes limit 4")
	})
}

func TestTheUndoOfAResumeLeavesTheLimitsThatItDidNotChange(t *testing.T) {
	onEdge(t, func(f *fixture) {
		woken := f.wakeKiosksWith("memory=8Gi")
		f.Do(f.limit("kiosks", "cpu=48", "nvidia.com/gpu=4"))
		f.undo(woken, backend.OverrideDrift)
		f.Do(f.on(backend.Resume, "kiosks"))
		f.equal("limits", f.pool("kiosks").Sizes, "cpu limit 48, memory limit 32Gi, nvidia.com/gpu limit 4")
	})
}

func TestTheUndoOfAResumeIsRefusedWhileAnotherSuspendHoldsItsLimits(t *testing.T) {
	onEdge(t, func(f *fixture) {
		woken := f.wakeKiosksWith("memory=8Gi")
		f.Do(f.on(backend.Suspend, "kiosks"))
		refusals := must(f.Ops.PlanUndo(f.Context(), woken.Batch)).Steps[0].Refusals
		f.equal("names the limit", len(refusals) > 0 && strings.Contains(fmt.Sprint(refusals[0].Note), "32Gi"), true)
	})
}
