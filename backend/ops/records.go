package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/store"
	"pooldeck/internal/record"
)

// A tag can take a moment to show.
const recordReadBacks = 4

func decoded(text string, pool *backend.Pool) *backend.Record {
	kept, err := record.Decode(text, pool.UID)
	if err != nil {
		return nil
	}
	return &kept
}

func (j *job) localRecord() (store.LocalRecord, error) {
	records, err := j.store.Records([]store.PoolKey{j.op.Pool})
	return records[j.op.Pool], err
}

func (j *job) swapLocal(from string, to store.LocalRecord) error {
	_, err := j.store.SwapRecord(j.op.Pool, from, to)
	return err
}

// keepInCloud sets the pool's record; "" removes it.
func (j *job) keepInCloud(ctx context.Context, pool *backend.Pool, text string) error {
	keeper, ok := j.source.Provider.(backend.RecordKeeper)
	switch {
	case !ok || pool.Rules.Memory == backend.MemoryLocal:
		return backend.Errorf(backend.KindUnsupported, "this cloud has no place for a suspend record")
	case j.source.ReadOnly:
		return errReadOnly
	}
	_, err := wire.Read(ctx, func() (struct{}, error) { return struct{}{}, keeper.KeepRecord(ctx, *pool, text) })
	return err
}

var errReadOnly = errors.New("the source is read-only here")

// remember stores a suspend's record, here and in the cloud, before the pool
// shrinks. It returns the step with the pool as last read.
func (j *job) remember(ctx context.Context, step *Step) (*Step, error) {
	pool, kept := step.Pool, *step.remembered
	kept.At, kept.Actor = time.Now().Truncate(time.Second), j.actor
	if j.op.Reason != "" {
		kept.Note = j.op.Reason
	}
	// The newest record wins, whatever this machine's clock says. A text of its
	// own also keeps an earlier resume from removing it.
	if former := recordOf(pool); former != nil && !kept.At.After(former.At) {
		kept.At = former.At.Add(time.Second)
	}
	j.op.Record = record.Encode(kept, pool.UID, pool.Rules.RecordRoom)
	if decoded(j.op.Record, pool) == nil {
		return nil, fmt.Errorf("nothing was sent, because the sizes (%s) cannot be recorded", kept.Sizes)
	}
	if err := j.enter(store.Recording); err != nil {
		return nil, fmt.Errorf("nothing was sent: %w", err)
	}
	j.progress("recording the sizes")
	// An inline record is in the cloud whenever the suspend is, watched or not.
	local := store.LocalRecord{Text: j.op.Record, InCloud: pool.Rules.Memory == backend.MemoryInline}
	if err := j.swapLocal(j.op.FormerLocal.Text, local); err != nil {
		return nil, fmt.Errorf("nothing was sent: %w", err)
	}
	if pool.Rules.Memory != backend.MemoryTag {
		return step, nil
	}

	err := j.keepInCloud(ctx, pool, j.op.Record)
	if err == nil || backend.KindOf(err) == backend.KindLost {
		step, err = j.readRecordBack(ctx, step, err)
	}
	switch {
	case err == nil:
		return step, j.swapLocal(j.op.Record, store.LocalRecord{Text: j.op.Record, InCloud: true})
	case permanent(err):
		j.warn("%s", localOnly(pool, kept.Sizes, fmt.Sprintf("The suspend record could not be stored in the cloud (%v)", err)))
		return step, nil
	}
	return nil, fmt.Errorf("the pool was not shrunk: %w", err)
}

// readRecordBack waits for the record to show. lost is the error of a write of it that got no answer.
func (j *job) readRecordBack(ctx context.Context, step *Step, lost error) (*Step, error) {
	for try := range recordReadBacks {
		pool, err := j.fleet.ReadPool(ctx, step.Ref)
		if err != nil {
			// The cause's kind must not pass for a tag that the cloud refused.
			return nil, errors.New("its suspend record could not be read back: " + err.Error())
		}
		if pool.UID != step.Pool.UID || !sameBounds(pool.Sizes, step.Before.Sizes) || pool.Sizes.AtZero() {
			return nil, errors.New("someone else changed it meanwhile, to " + pool.Sizes.String())
		}
		// Another good record is that of someone who is suspending the same sizes.
		if pool.RecordText == j.op.Record || pool.RecordText != j.op.FormerRecord && decoded(pool.RecordText, pool) != nil {
			current := *step
			current.Pool = pool
			return &current, nil
		}
		if err := wire.Sleep(ctx, wire.Backoff(try)); err != nil {
			return nil, err
		}
	}
	if lost != nil {
		return nil, fmt.Errorf("its suspend record could not be stored: %w", lost)
	}
	return step, backend.Errorf(backend.KindUnsupported, "the cloud took the tag, and does not show it")
}
