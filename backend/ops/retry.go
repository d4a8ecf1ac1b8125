package ops

import (
	"context"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

const throttleTries = 8

// applyUntilHeard repeats only a write that the cloud has turned away for now,
// and each time from a new read of the pool.
func (j *job) applyUntilHeard(ctx context.Context, step *Step) (backend.Receipt, error) {
	for try := 0; ; try++ {
		change := step.change()
		change.Token = j.op.Token
		if step.Pool.Rules.Memory == backend.MemoryInline {
			change.Record = j.op.Record
		}
		change.Checkpoint = func(receipt backend.Receipt) error {
			j.op.Receipt = receipt
			return j.store.Save(j.op)
		}
		change.MayRepeat = func() bool { return j.mayRepeat(ctx, step) }
		receipt, err := j.source.Provider.Apply(ctx, change)
		kind := backend.KindOf(err)
		beatenToLane := kind == backend.KindBusy && j.op.Lane != ""
		if kind != backend.KindThrottled && !beatenToLane || try == throttleTries {
			return receipt, err
		}
		if !beatenToLane {
			j.progress("throttled; trying again")
		}
		if wire.Sleep(ctx, wire.Backoff(try)) != nil {
			return receipt, err
		}
		if step, err = j.lastCheck(ctx, step); err == nil {
			step, err = j.catchUp(ctx, step)
		}
		if err != nil {
			return receipt, backend.Errorf(backend.KindBusy, "%v", err)
		}
		j.op.SentAt = time.Now() // the cloud's time to show a write runs from its last try
		j.save()
	}
}

// catchUp brings the journal and the suspend record up to a step planned again.
func (j *job) catchUp(ctx context.Context, step *Step) (*Step, error) {
	if j.follow(step); step.remembered == nil {
		return step, nil
	}
	return j.remember(ctx, step)
}

// mayRepeat is true if a write whose answer was lost is still the one that was
// confirmed, or seems to have landed: its token then only fetches the answer.
func (j *job) mayRepeat(ctx context.Context, step *Step) bool {
	if makesPool(step.Action) {
		return true
	}
	pool, err := j.fleet.ReadPool(ctx, step.Ref)
	if err != nil {
		return false
	}
	if pool.State == backend.StateUpdating || readsBack(&j.op, pool.Spec) {
		return true
	}
	fresh, err := j.replan(ctx, step, pool)
	if err == nil {
		_, err = j.catchUp(ctx, fresh)
	}
	return err == nil
}
