package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/record"
	"pooldeck/backend/store"
)

// recordTries bounds the writes of a record, and the reads until one shows.
const recordTries = 5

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

// keepLocal makes this suspend's record the local one, or fails.
func (j *job) keepLocal(inCloud bool) error {
	return j.store.PutRecord(j.op.Pool, store.LocalRecord{Text: j.op.Record, InCloud: inCloud})
}

// replaceLocal is for tidying, which must leave a later suspend's record alone.
func (j *job) replaceLocal(from string, to store.LocalRecord) error {
	_, err := j.store.SwapRecord(j.op.Pool, from, to)
	return err
}

// keepInCloud makes one try to set the record of a pool that has just been read; "" removes it.
func (j *job) keepInCloud(ctx context.Context, pool *backend.Pool, text string) error {
	keeper, ok := j.source.Provider.(backend.RecordKeeper)
	switch {
	case !ok || pool.Rules.Memory == backend.MemoryLocal:
		return backend.Errorf(backend.KindUnsupported, "this cloud has no place for a suspend record")
	case j.source.ReadOnly:
		return errReadOnly
	}
	return keeper.KeepRecord(ctx, *pool, text)
}

var errReadOnly = errors.New("the source is read-only here")

// passing reports whether a write of a record is worth another read and try.
func passing(err error) bool {
	failure, ok := errors.AsType[*backend.Error](err)
	return ok && failure.Kind.Transient()
}

// remember stores a suspend's record, here and in the cloud, before the pool
// shrinks, and again whenever desired has moved meanwhile. It returns the step
// with the pool as last read.
func (j *job) remember(ctx context.Context, step *Step) (*Step, error) {
	for range recordTries {
		if stored := decoded(j.op.Record, step.Pool); stored != nil && stored.Sizes == step.remembered.Sizes {
			return step, nil
		}
		pool, err := j.storeRecord(ctx, step)
		if err != nil {
			return nil, err
		}
		fresh := step.target.draft(pool)
		if pool.Sizes == step.Pool.Sizes || fresh.remembered == nil {
			current := *step
			current.Pool = pool
			return &current, nil
		}
		step = fresh
		j.follow(step)
	}
	return nil, errors.New("the pool was not shrunk, because its desired size keeps moving; try again when it is steady")
}

func (j *job) storeRecord(ctx context.Context, step *Step) (*backend.Pool, error) {
	pool, kept := step.Pool, *step.remembered
	kept.At, kept.Actor = j.Clock().Truncate(time.Second), j.actor
	if j.op.Reason != "" {
		kept.Note = j.op.Reason
	}
	// A text of its own keeps an earlier resume from removing it, and older releases go by the later stamp.
	if former := recordOf(pool); former != nil && !kept.At.After(former.At) {
		kept.At = former.At.Add(time.Second)
	}
	text := record.Encode(kept, pool.UID, pool.Rules.RecordRoom)
	if decoded(text, pool) == nil {
		return nil, fmt.Errorf("nothing was sent, because the sizes (%s) cannot be recorded", kept.Sizes)
	}
	if j.op.Record != "" {
		j.op.Drafts = append(j.op.Drafts, j.op.Record)
	}
	j.op.Record = text
	phase := store.Recording
	if j.op.MayHaveLanded() {
		phase = j.op.Phase
	}
	if err := j.enter(phase); err != nil {
		return nil, fmt.Errorf("nothing was sent: %w", err)
	}
	j.progress("recording the sizes")
	// An inline record is in the cloud whenever the suspend is, watched or not.
	if err := j.keepLocal(pool.Rules.Memory == backend.MemoryInline); err != nil {
		return nil, fmt.Errorf("nothing was sent: %w", err)
	}
	switch pool.Rules.Memory {
	case backend.MemoryTag:
		return j.storeTag(ctx, pool, kept.Sizes)
	case backend.MemoryLocal:
		// The plan has said so, but perhaps of other sizes.
		j.warn("%s", localOnly(pool, kept.Sizes, noPlaceForRecord))
	}
	return pool, nil
}

func (j *job) storeTag(ctx context.Context, pool *backend.Pool, sizes backend.Sizes) (*backend.Pool, error) {
	read, err := j.tagUntilShown(ctx, pool)
	switch j.op.Untagged = permanent(err); {
	case err == nil:
		return read, j.keepLocal(true)
	case !j.op.Untagged:
		return nil, fmt.Errorf("the pool was not shrunk: %w", err)
	}
	why := fmt.Sprintf("The suspend record could not be stored in the cloud (%v)", err)
	if older := decoded(pool.RecordText, pool); older != nil && older.Sizes != sizes {
		why += fmt.Sprintf(", where an older one (%s) would mislead a resume", older.Sizes)
		// A machine that has never written to the pool may well be gone by then.
		if j.lastLanded(pool, func(store.Operation) bool { return true }) == nil {
			return nil, errors.New("the pool was not shrunk. " + why + "; remove that tag, or allow tagging")
		}
	}
	j.warn("%s", localOnly(pool, sizes, why))
	return pool, nil
}

// tagUntilShown reads the pool before each further try, so that it never writes
// over the record of someone who got there first.
func (j *job) tagUntilShown(ctx context.Context, before *backend.Pool) (*backend.Pool, error) {
	pool, taken := before, false
	var refused error
	for try := range recordTries {
		if !taken {
			refused = j.keepInCloud(ctx, pool, j.op.Record)
			if taken = refused == nil; !taken && !passing(refused) {
				return nil, refused
			}
		}
		if !taken || try > 0 {
			if err := wire.Sleep(ctx, wire.Backoff(try)); err != nil {
				return nil, err
			}
		}
		var err error
		if pool, err = j.fleet.ReadPool(ctx, before.Ref); err != nil {
			// The cause's kind must not pass for a tag that the cloud refused.
			return nil, errors.New("its suspend record could not be read back: " + err.Error())
		}
		if pool.UID != before.UID || !pool.Sizes.SameBounds(before.Sizes) || pool.Sizes.AtZero() || newerRecord(pool) {
			return nil, errors.New("someone else changed it meanwhile, to " + pool.Sizes.String())
		}
		// Another good record is that of someone who is suspending the same sizes.
		if pool.RecordText == j.op.Record || !j.op.Supersedes(pool.RecordText) && decoded(pool.RecordText, pool) != nil {
			return pool, nil
		}
	}
	if !taken {
		return nil, fmt.Errorf("its suspend record could not be stored: %w", refused)
	}
	return nil, backend.Errorf(backend.KindUnsupported, "the cloud took the tag, and does not show it")
}
