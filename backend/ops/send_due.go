package ops

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/store"
)

// followRival turns a due resume that could not be sent into a watch, if that is because
// another machine's resume got there first. Otherwise the failure stands.
func (s sender) followRival(ctx context.Context, failure verdict) verdict {
	for try, began := 0, time.Now(); !s.op.MayHaveLanded() && time.Since(began) < s.timeout; try++ {
		pool, err := s.readPool(ctx)
		if pool != nil && wokenWhenDue(&s.op, pool) {
			s.op.SentAt, s.op.Steps, s.op.Step, s.op.Receipt = time.Now(), nil, 0, backend.Receipt{}
			s.op.Deadline = s.op.SentAt.Add(s.timeout)
			s.warn(resumedByAnother)
			if s.enter(store.Accepted) != nil {
				break
			}
			s.watcher.task.State = backend.TaskDone // the task is the other's
			return running(nil)
		}
		if pool == nil || pool.State != backend.StateUpdating || cmp.Or(err, wire.Sleep(ctx, wire.Backoff(min(try, 5)))) != nil {
			break
		}
		s.progress(awaitingIdle)
	}
	return failure
}

// wokenWhenDue is false of a pool that an autoscaler has grown, and that is to stay suspended.
func wokenWhenDue(op *store.Operation, pool *backend.Pool) bool {
	awake := !pool.AtZero() || pool.IdlesAwake()
	return awake && readsBack(op, pool.Spec) && (!pool.Suspended() || pool.Due(time.Now()))
}

// OnlyWatched is true of a resume that sent nothing, because another got there first.
func OnlyWatched(op store.Operation) bool {
	return slices.Contains(op.Warnings, sentence(resumedByAnother))
}
