package ops

import (
	"cmp"
	"context"
	"errors"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/store"
)

// tidy brings the suspend records into line with what an operation did. It is
// safe to repeat, and changes no size. When in doubt, it keeps a record.
func (j *job) tidy(ctx context.Context, outcome store.Outcome) error {
	if j.op.Action == backend.Delete && outcome == store.Succeeded {
		local, err := j.localRecord()
		return cmp.Or(err, j.replaceLocal(local.Text, store.LocalRecord{}), j.finish(ctx))
	}
	var err error
	switch {
	case j.op.Record != "" && outcome == store.Succeeded && j.lastRead != nil && j.lastRead.RecordText == j.op.Record:
		err = j.ensureRecord(ctx, j.lastRead) // the cloud needs no write, and so no further read
	case j.op.Record != "":
		err = j.withPool(ctx, func(pool *backend.Pool) error { return j.tidySuspend(ctx, pool, outcome) })
	case j.hasRecordToForget() && j.op.MayHaveLanded() && (outcome != store.Succeeded || !isClosed(j.forgotten)):
		err = j.withPool(ctx, func(pool *backend.Pool) error { return j.tidyResume(ctx, pool) })
	}
	if outcome == store.Succeeded {
		err = cmp.Or(err, j.finish(ctx))
	}
	return err
}

func (j *job) hasRecordToForget() bool {
	return j.op.Record == "" && (j.op.FormerRecord != "" || j.op.FormerLocal.Text != "")
}

func (j *job) finish(ctx context.Context) error {
	change := backend.Change{Action: j.op.Action, Pool: backend.Pool{Ref: j.watchedRef(), Spec: j.op.Before}, After: j.op.After}
	steps := backend.StepsOf(j.source.Provider, change)
	last := steps[len(steps)-1]
	switch {
	case !last.Cleanup || j.finished:
		return nil
	case j.source.ReadOnly:
		return errReadOnly
	}
	change.Step = last.Name
	_, err := j.source.Provider.Apply(ctx, change)
	j.finished = err == nil
	return err
}

// withPool reads the operation's pool under its lock. A pool that is gone leaves
// nothing to do. Work that fails for a passing reason is decided again from a new
// read, since the record may be someone else's by then.
func (j *job) withPool(ctx context.Context, work func(*backend.Pool) error) error {
	unlock, err := j.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	for try := 0; ; try++ {
		pool, err := j.fleet.ReadPool(ctx, j.op.Ref)
		switch {
		case backend.KindOf(err) == backend.KindNotFound, err == nil && store.KeyOf(pool) != j.op.Pool:
			return nil
		case err != nil:
			return err
		}
		if err = work(pool); !passing(err) || try == recordTries-1 || wire.Sleep(ctx, wire.Backoff(try)) != nil {
			return err
		}
	}
}

// reread shows a change of record on the pool's row.
func (j *job) reread(ctx context.Context) {
	_, _ = j.fleet.ReadPool(ctx, j.op.Ref) // the next refresh does the same
}

func (j *job) tidySuspend(ctx context.Context, pool *backend.Pool, outcome store.Outcome) error {
	untouched := pool.Sizes.SameBounds(j.op.Before.Sizes) && !heldAtZero(pool)
	if !j.op.MayHaveLanded() && !pool.Sizes.AtZero() && !pool.Suspended() {
		untouched = true // whatever someone else has made of it, nobody's suspend rests on the record
	} else if j.op.Phase == store.Accepted {
		// Where min was already 0, only desired tells a failure from a suspend that an autoscaler has undone.
		untouched = untouched && pool.Sizes == j.op.Before.Sizes
	}
	switch {
	case outcome != store.Failed || !untouched:
		return j.ensureRecord(ctx, pool)
	case j.op.Phase == store.Sending:
		j.warn("The suspend record is kept, in case the lost write still lands.")
		return j.ensureRecord(ctx, pool)
	case pool.State == backend.StateUpdating && !pool.AddingNodes:
		return errors.New("the suspend record is kept while the pool is being changed, which may be someone else's suspend")
	}
	defer j.reread(ctx)
	if j.op.Wrote(pool.RecordText) {
		if err := j.keepInCloud(ctx, pool, j.op.FormerRecord); err != nil {
			return err
		}
	}
	local, err := j.localRecord()
	if err != nil || !j.op.Wrote(local.Text) {
		return err
	}
	return j.replaceLocal(local.Text, j.op.FormerLocal)
}

// ensureRecord puts back a record that someone's late resume or rollback took
// from a pool that is now at zero, and forgets one whose suspend is over.
func (j *job) ensureRecord(ctx context.Context, pool *backend.Pool) error {
	ours := j.op.Record
	local, err := j.localRecord()
	switch {
	case err != nil || local.Text != ours:
		return err
	case j.op.Phase == store.Accepted && pool.SeenAwake():
		return j.replaceLocal(ours, local.Ended(pool))
	case !local.InCloud && !j.op.Supersedes(pool.RecordText) && decoded(pool.RecordText, pool) != nil:
		// The cloud's record, ours or a rival suspend's, now says when the pool is resumed.
		return j.replaceLocal(ours, store.LocalRecord{Text: ours, InCloud: true})
	case local.InCloud && pool.Sizes.AtZero() && (pool.RecordText == "" || j.op.Supersedes(pool.RecordText)):
		return j.keepInCloud(ctx, pool, ours)
	}
	return nil
}

func (j *job) tidyResume(ctx context.Context, pool *backend.Pool) error {
	former, formerLocal := j.op.FormerRecord, j.op.FormerLocal
	switch {
	case readsBack(&j.op, pool.Spec), j.op.Phase == store.Accepted && j.landed && !pool.Sizes.AtZero():
		defer j.reread(ctx)
		if former != "" && pool.RecordText == former {
			if err := j.keepInCloud(ctx, pool, ""); err != nil {
				return err
			}
		}
		return j.replaceLocal(formerLocal.Text, store.LocalRecord{})
	case pool.Sizes == j.op.Before.Sizes && pool.Sizes.AtZero() && pool.Suspension == nil:
		// The sizes read back, the record went, and then the cloud rolled back.
		defer j.reread(ctx)
		if err := j.replaceLocal("", formerLocal); err != nil || former == "" {
			return err
		}
		return j.keepInCloud(ctx, pool, former)
	case j.task.State == backend.TaskFailed && pool.Sizes.AtZero():
		return j.replaceLocal(store.Spent(former).Text, formerLocal)
	}
	return nil
}
