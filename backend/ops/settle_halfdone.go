package ops

import (
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/store"
)

// shownStep is the early step that a pool has got no further than, or nil. The pool may be nil.
func shownStep(op *store.Operation, pool *backend.Pool) *backend.WriteStep {
	if pool == nil {
		return nil
	}
	for _, step := range slices.Backward(op.BegunSteps()) {
		// A step's spec can be the final one, where the later steps change none of it. A suspend's nodes then tell.
		wentOn := readsBack(op, pool.Spec) && (!readsBack(op, step.After) || op.Action == backend.Suspend && !pool.Halfway())
		if step.Leaves != "" && showsSpec(op, step.After, pool.Spec) && !wentOn {
			return &step
		}
	}
	return nil
}

// hasMoved reports whether a pool, which may be nil, is no longer as an operation found it.
func hasMoved(op *store.Operation, pool *backend.Pool) bool {
	return pool != nil && !showsSpec(op, op.Before, pool.Spec)
}

// leftBy names what the steps that were begun have left or, if unsure, may have. It is nil for nothing.
func leftBy(op *store.Operation, pool *backend.Pool, unsure bool) reason {
	if shown := shownStep(op, pool); shown != nil {
		return verbatim.with(shown.Leaves)
	}
	if begun := op.BegunSteps(); unsure && len(begun) > 0 {
		return verbatim.with(begun[len(begun)-1].MayLeave)
	}
	return nil
}

func leftHalfDone(op *store.Operation, found verdict, left reason) verdict {
	if left != nil {
		found.reason = halfDone{found.reason, []reason{left}, op.Command}
	}
	return found
}

// sumUpSteps names what a watched write of several steps has left half done, given the pool as last read.
// Nothing carries on a write that is still at an early step, so that one has failed.
func sumUpSteps(op *store.Operation, found verdict, pool *backend.Pool) verdict {
	unsure := found.open || hasMoved(op, pool) && !readsBack(op, pool.Spec)
	switch {
	case found.outcome == store.Running:
		return found
	case op.EarlyStep() != nil && found.outcome != store.Failed:
		found = failed(stoppedMidway)
	case found.outcome == store.Succeeded, found.outcome == store.Unknown && op.Phase == store.Accepted:
		return found
	}
	return leftHalfDone(op, found, leftBy(op, pool, unsure))
}

// sumUpReplace names what a replace has done, and what it has left half done.
func sumUpReplace(op *store.Operation, found verdict) verdict {
	turns := op.Replacements
	next := slices.IndexFunc(turns, func(turn store.Replacement) bool { return turn.Stage != store.Replaced })
	if next < 0 {
		if found.outcome == store.Succeeded {
			found.reason = turnsDone(turns)
		}
		return found
	}
	turn, rest, half := turns[next], turns[next+1:], halfDone{cause: found.reason}
	if next > 0 {
		half.left = append(half.left, turnsDone(turns[:next]))
	}
	if turn.Grown && turn.Stage != store.Removed {
		half.left = append(half.left, leftRaised.with(turn.Size+1, turn.Size))
	}
	if turn.Node != "" && (turn.Stage == store.Emptying || turn.Stage == store.Removing) {
		half.left = append(half.left, nodeLeftCordoned.with(turn.Node))
	}
	if len(rest) > 0 {
		half.left = append(half.left, notTouched.with(backend.Some(backend.Map(rest, store.Replacement.Label))))
	}
	if turn.Stage != store.Removed || len(rest) > 0 {
		half.command = replaceCommand(op.Ref, turns[next:])
	}
	found.reason = half
	return found
}
