package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/backend/store"
)

// move is one thing that a replace does in a machine's turn.
type move int

const (
	noMove move = iota
	// moveFindOut watches an earlier removal that was never answered, to learn whether it landed.
	moveFindOut
	moveCheck
	moveGrow
	moveAwaitSuccessor
	moveDrain
	moveRemove
	moveAwaitRemoval
)

// nextMove gives the move after last, which is noMove at either end of the turn. growsFirst is true where a
// successor must be asked for, and mayResend where the plan was checked for removing the machine.
func nextMove(turn store.Replacement, last move, growsFirst, mayResend bool) move {
	needsSuccessor := growsFirst && !turn.Shrink
	switch {
	case last == noMove && turn.Stage == store.Removing && mayResend:
		return moveFindOut
	case last == noMove && turn.Sent(), last == moveRemove:
		return moveAwaitRemoval
	// Only a removal that is now known never to have landed is sent after all.
	case last == noMove, last == moveFindOut && turn.Stage == store.Emptying:
		return moveCheck
	case last == moveFindOut, last == moveAwaitRemoval:
		return noMove
	case last == moveCheck && needsSuccessor && !turn.Grown:
		return moveGrow
	case last == moveCheck && needsSuccessor, last == moveGrow:
		return moveAwaitSuccessor
	case last != moveDrain && turn.Node != "":
		return moveDrain
	}
	return moveRemove
}

// replacer gives each machine its turn, and stops at the first that does not succeed.
type replacer struct {
	*entry
	order
	watcher *watcher
	// allSent is called once nothing is left to send.
	allSent func()
}

func (r *replacer) run(ctx context.Context) verdict {
	// The pool's own lock is held only around each write, so that a scale need not wait for a drain.
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	unlock, err := r.store.LockPool(brief, r.op.Pool+" replace")
	if err != nil {
		return r.unsent(ctx, errors.New("nothing was sent, because another replace is under way in this pool; nodes go one at a time"))
	}
	defer unlock()
	var found verdict
	for i := range r.op.Replacements {
		found = r.takeTurn(ctx, &r.op.Replacements[i])
		if found.outcome != store.Succeeded {
			break
		}
	}
	return sumUpReplace(&r.op, found)
}

func (r *replacer) takeTurn(ctx context.Context, turn *store.Replacement) (found verdict) {
	r.op.Deadline = time.Now().Add(r.timeout)
	if turn.Sent() {
		if err := r.enter(store.Sending); err != nil {
			return failed(errored.with(err))
		}
		r.watcher.restart()
	}
	growsFirst, mayResend := r.confirmed.Pool.Rules.GrowsToReplace, slices.Contains(r.confirmed.removes, turn.Machine)
	var drained string
	for next := nextMove(*turn, noMove, growsFirst, mayResend); next != noMove; next = nextMove(*turn, next, growsFirst, mayResend) {
		var err error
		switch next {
		case moveCheck:
			r.progress(onMachine{checkingPool, turn.Label()})
			_, _, err = r.check(ctx, turn)
		case moveGrow:
			err = r.grow(ctx, turn)
		case moveAwaitSuccessor:
			if grown := r.watcher.await(ctx, r.watcher.observeTurn(turn)); grown.outcome != store.Succeeded {
				err = fmt.Errorf("the machine was not removed, for want of a successor: %s", sentence(grown.reason))
			}
		case moveDrain:
			drained, err = turn.Node, r.drain(ctx, turn)
		case moveRemove:
			err = r.remove(ctx, turn, drained)
		case moveAwaitRemoval:
			r.noteIfAllSent(turn)
			fallthrough
		case moveFindOut:
			found = r.watcher.await(ctx, r.watcher.observeTurn(turn))
		}
		if err != nil && ctx.Err() != nil {
			return failed(stoppedMidway)
		} else if err != nil {
			return failed(errored.with(err))
		}
	}
	return found
}

func (r *replacer) noteIfAllSent(turn *store.Replacement) {
	if turn != &r.op.Replacements[len(r.op.Replacements)-1] {
		return
	}
	if turn.Stage == store.Removed {
		r.op.Phase = store.Accepted
	}
	r.save()
	r.allSent()
}

// check reads the pool afresh, and holds it to the guards that the plan passed.
func (r *replacer) check(ctx context.Context, turn *store.Replacement) (*backend.Pool, []kube.Node, error) {
	pool, err := r.fleet.ReadPool(ctx, r.op.Ref)
	if err != nil {
		return nil, nil, fmt.Errorf("the pool could not be read: %w", err)
	}
	fresh := r.confirmed.target.draft(pool)
	r.planner.guard(fresh, nil)
	refusal := cmp.Or(Explain(fresh.Blockers(r.force)), sentence(whyNotReplace(pool, turn.Shrink, 1)))
	switch {
	case store.KeyOf(pool) != r.op.Pool:
		return nil, nil, errors.New("the pool was replaced by another of the same name")
	case refusal != "":
		return nil, nil, errors.New("the pool has changed since the plan: " + refusal)
	case pool.Rules.GrowsToReplace != r.confirmed.Pool.Rules.GrowsToReplace:
		return nil, nil, errors.New("the pool's autoscaling was switched since the plan")
	}
	staying, all, err := r.planner.machinesOf(ctx, pool)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(staying, func(node kube.Node) bool { return node.ID == turn.Machine })
	if i < 0 {
		return nil, nil, fmt.Errorf("something else has taken %s out of the pool", turn.Label())
	}
	turn.Node = ""
	if staying[i].Live != nil {
		turn.Node = staying[i].Name
	}
	return pool, all, nil
}

func (r *replacer) grow(ctx context.Context, turn *store.Replacement) error {
	return r.sendStage(ctx, turn, store.Growing, func(pool *backend.Pool, all []kube.Node) (backend.Change, error) {
		notePeers(turn, pool, all)
		turn.Grown = true
		after := pool.Spec
		after.Sizes.Desired = backend.Known(turn.Size + 1)
		return backend.Change{Action: backend.Scale, Pool: *pool, After: after}, nil
	})
}

func (r *replacer) drain(ctx context.Context, turn *store.Replacement) error {
	client, err := r.fleet.Kube(ctx, r.op.Ref)
	if err != nil {
		return err
	}
	former := turn.Stage
	turn.Stage = store.Emptying
	if err := r.enter(store.Draining); err != nil {
		turn.Stage = former
		return err
	}
	left, err := nodeSender{r.entry, r.timeout}.drain(ctx, client, []string{turn.Node}, func(news string) reason {
		return onMachine{verbatim.with(news), turn.Label()}
	})
	if failure, ok := errors.AsType[*backend.Error](err); ok && failure.Kind == backend.KindLost {
		err = errors.New(failure.Message) // its remedy is for a drain by itself
	}
	if err != nil {
		return fmt.Errorf("the machine was not removed, because its node could not be drained: %w", err)
	}
	if !left.None() {
		r.warn(leftOnNode.with(turn.Node, left))
	}
	return nil
}

func (r *replacer) remove(ctx context.Context, turn *store.Replacement, drained string) error {
	return r.sendStage(ctx, turn, store.Removing, func(pool *backend.Pool, all []kube.Node) (backend.Change, error) {
		node := all[slices.IndexFunc(all, func(node kube.Node) bool { return node.ID == turn.Machine })]
		if node.Live != nil && (node.Name != drained || !node.Live.Cordoned) {
			return backend.Change{}, fmt.Errorf("the machine was not removed, because its node %s is open to pods", node.Name)
		}
		if !turn.Grown {
			notePeers(turn, pool, all)
		}
		return backend.Change{Action: backend.Replace, Pool: *pool, After: pool.Spec, Machines: []string{turn.Machine}, Shrink: turn.Shrink}, nil
	})
}

// notePeers keeps what a successor is told by, just before one is asked for.
func notePeers(turn *store.Replacement, pool *backend.Pool, all []kube.Node) {
	turn.Size, turn.Peers, turn.ReadyPeers = pool.Wanted().Or(pool.Total).N, backend.Map(all, kube.Node.Key), 0
	for _, node := range all {
		if node.Ready() && stays(node) && node.ID != turn.Machine {
			turn.ReadyPeers++
		}
	}
}

// sendStage sends one of a turn's steps, made from a read under the pool's lock.
func (r *replacer) sendStage(ctx context.Context, turn *store.Replacement, stage store.Stage, draft func(*backend.Pool, []kube.Node) (backend.Change, error)) error {
	unlock, err := r.lockPool(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	unsent := *turn
	accepted, err := r.sendStep(ctx, r.timeout, func() (backend.Change, error) {
		pool, all, err := r.check(ctx, &unsent)
		if err != nil {
			return backend.Change{}, err
		}
		*turn = unsent
		turn.Stage, r.op.Receipt = stage, backend.Receipt{}
		r.progress(onMachine{verbatim.with(string(stage)), turn.Label()})
		return draft(pool, all)
	})
	if err != nil {
		*turn = unsent
		return err
	}
	if accepted && stage == store.Removing {
		turn.Stage, turn.Acknowledged = store.Removed, true
	}
	r.watcher.restart()
	r.save()
	return nil
}
