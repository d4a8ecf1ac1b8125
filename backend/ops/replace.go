package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/kube"
	"pooldeck/backend/store"
)

// runReplace gives each machine its turn, and stops at the first that does not succeed.
func (j *job) runReplace(ctx context.Context) {
	ctx = wire.Urgent(ctx)
	// The pool's own lock is held only around each write, so that a scale need not wait for a drain.
	brief, cancel := context.WithTimeout(ctx, time.Second)
	unlock, err := j.store.LockPool(brief, j.op.Pool+" replace")
	if cancel(); err != nil {
		j.failUnsent(ctx, errors.New("nothing was sent, because another replace is under way in this pool; nodes go one at a time"))
		return
	}
	defer unlock()
	var seen verdict
	for i := range j.op.Replacements {
		if seen = j.takeTurn(ctx, &j.op.Replacements[i]); seen.outcome != store.Succeeded {
			break
		}
	}
	j.endReplace(ctx, seen)
}

func (j *job) takeTurn(ctx context.Context, turn *store.Replacement) verdict {
	j.op.Deadline = time.Now().Add(j.timeout)
	if turn.Sent() {
		unheard := turn.Stage == store.Removing && slices.Contains(j.step.removes, turn.Machine)
		if err := j.enterStage(turn, turn.Stage, store.Sending); err != nil {
			return verdictOf(store.Failed, "nothing was sent: %v", err)
		}
		j.watching = watching{}
		// Only a removal that is now known never to have landed is sent after all.
		if seen := j.awaitRemoval(ctx, turn, !unheard); !unheard || turn.Stage != store.Emptying {
			return seen
		}
	}
	if err := j.retire(ctx, turn); err != nil && ctx.Err() != nil {
		return verdictOf(store.Failed, stoppedMidway)
	} else if err != nil {
		return verdictOf(store.Failed, "%v", err)
	}
	return j.awaitRemoval(ctx, turn, true)
}

// awaitRemoval first says that nothing is left to send, if that is so.
func (j *job) awaitRemoval(ctx context.Context, turn *store.Replacement, sentForGood bool) verdict {
	if sentForGood && turn == &j.op.Replacements[len(j.op.Replacements)-1] {
		if turn.Stage == store.Removed {
			j.op.Phase = store.Accepted
		}
		j.save()
		closeOnce(j.sent)
	}
	return j.await(ctx, j.observeRemoval(turn))
}

const stoppedMidway = "pooldeck stopped before it had finished"

// retire takes a machine as far as its removal, which has landed or may have if it returns nil.
func (j *job) retire(ctx context.Context, turn *store.Replacement) error {
	j.progress("%s", newsOf(turn, "checking the pool"))
	pool, _, err := j.checkTurn(ctx, turn)
	if err != nil {
		return err
	}
	if pool.Rules.GrowsToReplace && !turn.Shrink {
		if err := j.growFor(ctx, turn); err != nil {
			return err
		}
	}
	drained := turn.Node
	if drained != "" {
		if err := j.empty(ctx, turn); err != nil {
			return err
		}
	}
	accepted, err := j.writeStage(ctx, turn, store.Removing, func(pool *backend.Pool, all []kube.Node) (backend.Change, error) {
		node := all[slices.IndexFunc(all, func(node kube.Node) bool { return node.ID == turn.Machine })]
		if node.Live != nil && (node.Name != drained || !node.Live.Cordoned) {
			return backend.Change{}, fmt.Errorf("the machine was not removed, because its node %s is open to pods", node.Name)
		}
		if !turn.Grown {
			notePeers(turn, pool, all)
		}
		return backend.Change{Action: backend.Replace, Pool: *pool, After: pool.Spec, Machines: []string{turn.Machine}, Shrink: turn.Shrink}, nil
	})
	if accepted {
		turn.Stage, turn.Acknowledged = store.Removed, true
		j.save()
	}
	return err
}

// notePeers keeps what a successor is told by, just before one is asked for.
func notePeers(turn *store.Replacement, pool *backend.Pool, all []kube.Node) {
	turn.Size, turn.Peers, turn.ReadyPeers = pool.Wanted().Or(pool.Total).N, texts(all, kube.Node.Key), 0
	for _, node := range all {
		if node.Ready() && stays(node) && node.ID != turn.Machine {
			turn.ReadyPeers++
		}
	}
}

// checkTurn reads the pool afresh, and holds it to the guards that the plan passed.
func (j *job) checkTurn(ctx context.Context, turn *store.Replacement) (*backend.Pool, []kube.Node, error) {
	pool, err := j.fleet.ReadPool(ctx, j.op.Ref)
	if err != nil {
		return nil, nil, fmt.Errorf("the pool could not be read: %w", err)
	}
	fresh := j.step.target.draft(pool)
	j.guard(fresh, nil)
	switch reason := cmp.Or(Explain(fresh.Blockers(j.force)), whyNotReplace(pool, turn.Shrink, 1).String()); {
	case store.KeyOf(pool) != j.op.Pool:
		return nil, nil, errors.New("the pool was replaced by another of the same name")
	case reason != "":
		return nil, nil, errors.New("the pool has changed since the plan: " + reason)
	case pool.Rules.GrowsToReplace != j.step.Pool.Rules.GrowsToReplace:
		return nil, nil, errors.New("the pool's autoscaling was switched since the plan")
	}
	staying, all, err := j.machinesOf(ctx, pool)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(staying, func(node kube.Node) bool { return node.ID == turn.Machine })
	if i < 0 {
		return nil, nil, fmt.Errorf("something else has taken %s out of the pool", turn.Label())
	}
	if turn.Node = ""; staying[i].Live != nil {
		turn.Node = staying[i].Name
	}
	return pool, all, nil
}

// growFor asks for a successor, unless an earlier replace has, and waits for it.
func (j *job) growFor(ctx context.Context, turn *store.Replacement) error {
	if !turn.Grown {
		_, err := j.writeStage(ctx, turn, store.Growing, func(pool *backend.Pool, all []kube.Node) (backend.Change, error) {
			notePeers(turn, pool, all)
			turn.Grown = true
			after := pool.Spec
			after.Sizes.Desired = backend.Known(turn.Size + 1)
			return backend.Change{Action: backend.Scale, Pool: *pool, After: after}, nil
		})
		if err != nil {
			return err
		}
	}
	if seen := j.await(ctx, j.observeGrowth(turn)); seen.outcome != store.Succeeded {
		return fmt.Errorf("the machine was not removed, for want of a successor: %s", seen.text)
	}
	return nil
}

func (j *job) empty(ctx context.Context, turn *store.Replacement) error {
	client, err := j.fleet.Kube(ctx, j.op.Ref)
	if err != nil {
		return err
	}
	if err := j.enterStage(turn, store.Emptying, store.Draining); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	left, err := client.Drain(ctx, []string{turn.Node}, func(news string, block *backend.Block) {
		j.op.Block = block
		j.progress("%s", newsOf(turn, news))
	})
	j.op.Block = left.Block
	if failure, ok := errors.AsType[*backend.Error](err); ok && failure.Kind == backend.KindLost {
		err = errors.New(failure.Message) // its remedy is for a drain by itself
	}
	if err != nil {
		return fmt.Errorf("the machine was not removed, because its node could not be drained: %w", err)
	}
	if !left.None() {
		j.warn("%s was %s.", turn.Node, left)
	}
	return nil
}

// enterStage journals a stage before its work is done. The operation's phase never goes back.
func (j *job) enterStage(turn *store.Replacement, stage store.Stage, phase store.Phase) error {
	former := turn.Stage
	if turn.Stage = stage; j.op.MayHaveLanded() {
		phase = j.op.Phase
	}
	err := j.enter(phase)
	if err != nil {
		turn.Stage = former
	}
	return err
}

// writeStage makes one of a turn's writes, from a read under the pool's lock. Like
// any write, it is repeated only if the cloud has turned it away for now.
func (j *job) writeStage(
	ctx context.Context, turn *store.Replacement, stage store.Stage, decide func(*backend.Pool, []kube.Node) (backend.Change, error),
) (accepted bool, err error) {
	unlock, err := j.lock(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	for try := 0; ; try++ {
		pool, all, err := j.checkTurn(ctx, turn)
		if err != nil {
			return false, err
		}
		unsent, phase := *turn, j.op.Phase
		change, err := decide(pool, all)
		j.op.SentAt, j.op.Receipt, j.watching = time.Now(), backend.Receipt{}, watching{}
		j.op.Deadline = j.op.SentAt.Add(j.timeout)
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = j.enterStage(turn, stage, store.Sending)
		}
		if err == nil {
			j.progress("%s", newsOf(turn, string(stage)))
			accepted, err = j.hear(j.source.Provider.Apply(ctx, change))
		}
		if err == nil {
			j.save()
			return accepted, nil
		}
		*turn, j.op.Phase = unsent, phase
		if backend.KindOf(err) != backend.KindThrottled || try == throttleTries || wire.Sleep(ctx, wire.Backoff(try)) != nil {
			return false, err
		}
	}
}

// recoverReplace sees a removal to its end by reading. It begins nothing.
func (j *job) recoverReplace(ctx context.Context, keepWatching bool) {
	seen := verified(backend.ByCluster, "")
	for i := 0; i < len(j.op.Replacements) && seen.outcome == store.Succeeded; i++ {
		if turn := &j.op.Replacements[i]; turn.Sent() {
			seen = j.lookAgain(ctx, j.observeRemoval(turn), keepWatching)
		} else if turn.Stage != store.Replaced {
			seen = verdictOf(store.Failed, stoppedMidway)
		}
	}
	j.endReplace(ctx, seen)
}

// endReplace names what was done, and what is left half done.
func (j *job) endReplace(ctx context.Context, seen verdict) {
	turns := j.op.Replacements
	next := slices.IndexFunc(turns, func(turn store.Replacement) bool { return turn.Stage != store.Replaced })
	if next < 0 {
		if seen.outcome == store.Succeeded {
			seen.text = strings.Join(texts(turns, describeReplaced), "; ")
		}
		j.settle(ctx, seen)
		return
	}
	parts := append([]string{seen.text}, texts(turns[:next], describeReplaced)...)
	turn := turns[next]
	if turn.Grown && turn.Stage != store.Removed {
		parts = append(parts, fmt.Sprintf("desired may be left at %d, up from %d", turn.Size+1, turn.Size))
	}
	if turn.Node != "" && (turn.Stage == store.Emptying || turn.Stage == store.Removing) {
		parts = append(parts, turn.Node+" may be left cordoned")
	}
	if rest := turns[next+1:]; len(rest) > 0 {
		parts = append(parts, "not touched: "+backend.Some(texts(rest, store.Replacement.Label)))
	}
	if turn.Stage != store.Removed || next+1 < len(turns) {
		parts = append(parts, "`"+replaceCommand(j.op.Ref, turns[next:])+"` finishes it")
	}
	seen.text = strings.Join(parts, "; ")
	j.settle(ctx, seen)
}

// newsOf puts the node last, so that a narrow column still shows the news.
func newsOf(turn *store.Replacement, news string) string {
	return news + " (" + backend.ShortName(turn.Label()) + ")"
}

func describeReplaced(turn store.Replacement) string {
	if turn.Successor == "" {
		return turn.Label() + " is gone"
	}
	return turn.Label() + " is gone, and " + turn.Successor + " is Ready"
}
