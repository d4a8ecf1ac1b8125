package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/store"
)

const (
	sendsAtOnce = 16 // in one region of one source
	// longestStage bounds the wait for the pools that go first.
	longestStage = 10 * time.Minute
	longestLock  = 5 * time.Minute
)

func (j *job) run(ctx context.Context) {
	if j.op.Action == backend.Replace {
		j.runReplace(ctx)
		return
	}
	if j.op.Action.OnNodes() {
		j.runOnNodes(ctx)
		return
	}
	if err := j.send(wire.Urgent(ctx)); err != nil {
		j.leaveLane()
		j.failUnsent(ctx, err)
		return
	}
	close(j.sent)
	j.watch(ctx)
}

func (j *job) failUnsent(ctx context.Context, err error) {
	reason := err.Error()
	if ctx.Err() != nil {
		reason = interrupted
	}
	if len(j.op.Nodes) > 0 && j.op.Phase != store.Queued {
		j.warn("%s", leftCordoned(&j.op))
	}
	j.end(ctx, store.Failed, reason)
}

const interrupted = "pooldeck stopped before the write was sent; the pool was not changed"

// send returns nil if the write landed or may have, and otherwise why it did not.
func (j *job) send(ctx context.Context) error {
	if err := j.waitForTurn(ctx); err != nil {
		return err
	}
	if j.step.target.request.Drain {
		if err := j.drainFirst(ctx); err != nil {
			return err
		}
	}
	j.noteDown(ctx)
	leave, err := j.queue(ctx, "send "+j.op.Ref.Source+"/"+j.op.Ref.Region, sendsAtOnce)
	if err != nil {
		return err
	}
	defer leave()
	unlock, err := j.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	j.progress("checking the pool")
	step, err := j.lastCheck(ctx, j.step)
	if err != nil {
		return err
	}
	j.follow(step)
	if step, err = j.prepare(ctx, step); err != nil {
		return err
	}
	return j.apply(ctx, step)
}

func (j *job) lock(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, longestLock)
	defer cancel()
	if unlock, err = j.store.LockPool(ctx, j.op.Pool); err != nil {
		return nil, fmt.Errorf("another pooldeck is writing to this pool, or its lock cannot be taken: %w", err)
	}
	return unlock, nil
}

func (j *job) waitForTurn(ctx context.Context) error {
	for _, earlier := range j.follows {
		j.progress("waiting for %s", nameOf(earlier.step.Ref))
		waitFor(ctx, earlier.sent)
	}
	stage, cancel := context.WithTimeout(ctx, longestStage)
	defer cancel()
	for _, earlier := range j.follows {
		j.progress("waiting for %s", nameOf(earlier.step.Ref))
		waitFor(stage, earlier.ended)
	}
	j.progress("queued")
	return cmp.Or(j.enterLane(ctx), ctx.Err())
}

// lastCheck reads the pool just before the write, and plans the step again from that.
func (j *job) lastCheck(ctx context.Context, confirmed *Step) (*Step, error) {
	pool, err := j.readWhenIdle(ctx, confirmed.target)
	if err != nil {
		return nil, fmt.Errorf("nothing was sent, because the pool could not be read: %w", err)
	}
	return j.replan(ctx, confirmed, pool)
}

func (j *job) replan(ctx context.Context, confirmed *Step, pool *backend.Pool) (*Step, error) {
	fresh := confirmed.target.draft(j.sized(ctx, confirmed.target, pool))
	if !fresh.Skips() {
		j.guard(fresh, nil)
	}
	if makesPool(fresh.Action) && fresh.possible() {
		j.checkNameIsFree(ctx, fresh)
	}
	// While a suspend waits for other pools or drains, an autoscaler moves
	// desired. The suspend is still the one confirmed, with a newer size to remember.
	if fresh.remembered != nil && confirmed.remembered != nil && fresh.Goes(j.force) && pool.UID == confirmed.Pool.UID &&
		confirmed.Before.Sizes.SameBounds(fresh.Before.Sizes) {
		return fresh, nil
	}
	if how := differs(confirmed, fresh, j.force); how != "" {
		return nil, errors.New("nothing was sent, because the pool changed after it was planned: " + how)
	}
	return fresh, nil
}

// follow makes the operation that of a step planned again.
func (j *job) follow(step *Step) {
	j.op.Before, j.op.After, j.op.Summary = step.Before, step.After, step.Summary
}

// prepare keeps whatever must not be lost once the write lands.
func (j *job) prepare(ctx context.Context, step *Step) (*Step, error) {
	if step.Action == backend.Delete {
		document, err := j.fleet.Document(ctx, step.Ref)
		if err != nil {
			return nil, fmt.Errorf("nothing was sent, because the pool's definition could not be read for the journal: %w", err)
		}
		j.op.Definition = string(document)
	}
	if step.remembered == nil && !step.forgets {
		return step, nil
	}
	local, err := j.localRecord()
	if err != nil {
		return nil, err
	}
	j.op.FormerRecord, j.op.FormerLocal = step.Pool.RecordText, local
	if step.forgets {
		return step, nil
	}
	return j.remember(ctx, step)
}

func (j *job) apply(ctx context.Context, step *Step) error {
	unsent := j.op.Phase
	j.op.SentAt = time.Now()
	j.op.Deadline = j.op.SentAt.Add(j.timeout)
	if !step.sends() {
		return j.enter(store.Accepted)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := j.enter(store.Sending); err != nil {
		return fmt.Errorf("nothing was sent: %w", err)
	}
	j.progress("sending")
	switch accepted, err := j.hear(j.applyUntilHeard(ctx, step)); {
	case err != nil:
		j.op.Phase = unsent
		return err
	case accepted:
		j.op.Phase = store.Accepted
	}
	j.op.Deadline = time.Now().Add(j.timeout)
	j.save()
	return nil
}

// hear takes in the answer to a write. Its error is for one that did not land;
// one that is not accepted either may have.
func (j *job) hear(receipt backend.Receipt, err error) (accepted bool, refused error) {
	if receipt != (backend.Receipt{}) {
		j.op.Receipt = receipt
	}
	failure, described := errors.AsType[*backend.Error](err)
	if described && failure.RequestID != "" {
		j.op.Receipt.RequestID = failure.RequestID
	}
	if described && failure.Kind != backend.KindLost {
		return false, err
	}
	if err != nil {
		j.warn("The cloud's answer was lost (%v), so the outcome comes from reading the pool back.", err)
	}
	return err == nil, nil
}
