package ops

import (
	"cmp"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/store"
)

// readsBack reports whether all that an operation changed shows in a spec.
func readsBack(op *store.Operation, now backend.Spec) bool {
	before, after := op.Before, op.After
	switch {
	case op.Action.Resizes():
		return now.ShowsResize(before, after)
	case op.Action == backend.SetTaints:
		return len(DiffTaints(now.Taints, editTaints(now.Taints, DiffTaints(before.Taints, after.Taints)))) == 0
	case op.Action == backend.SetLabels:
		return pairsReadBack(before.Labels, after.Labels, now.Labels)
	case op.Action == backend.Tune:
		return pairsReadBack(before.Settings, after.Settings, now.Settings)
	}
	return op.Action != backend.Delete
}

func pairsReadBack(before, after, now map[string]string) bool {
	return len(DiffPairs(now, editPairs(now, DiffPairs(before, after)))) == 0
}

func (j *job) taskFailure() verdict {
	return verdict{outcome: store.Failed, text: cmp.Or(j.task.Detail, "the cloud's task failed, and gave no reason")}
}

func (j *job) waiting(fallback string) verdict {
	if j.task.State == backend.TaskRunning && j.task.Detail != "" {
		return verdict{outcome: store.Running, text: j.task.Detail}
	}
	return verdict{outcome: store.Running, text: fallback}
}

// absentTooLong reports whether a write that does not show has had its time to.
func (j *job) absentTooLong() bool {
	if j.absentSince.IsZero() {
		j.absentSince = time.Now()
		if j.late {
			j.absentSince = j.op.SentAt.Add(lostGrace)
		}
	}
	if j.op.Phase == store.Sending {
		return time.Since(j.absentSince) >= lostGrace
	}
	return time.Since(j.absentSince) >= readBackGrace
}

func (j *job) judgeMissing() verdict {
	switch {
	case j.task.State == backend.TaskFailed:
		return j.taskFailure()
	case j.op.Action == backend.Delete && j.task.State == backend.TaskRunning:
		return j.waiting("deleting")
	case j.op.Action == backend.Delete:
		return verdict{outcome: store.Succeeded}
	case !makesPool(j.op.Action) || j.landed:
		return verdict{outcome: store.Failed, text: "the pool was deleted before the change was seen to complete"}
	case j.task.State == backend.TaskRunning || !j.absentTooLong():
		return j.waiting("waiting for the new pool to appear")
	case j.late && j.op.Phase == store.Accepted:
		return verdict{outcome: store.Unknown, text: "the cloud accepted the new pool, which is not there now"}
	}
	return verdict{outcome: store.Failed, text: "the new pool did not appear"}
}

func (j *job) judge(seen fleet.Confirmed) verdict {
	op, pool := &j.op, seen.Pool
	shows := readsBack(op, pool.Spec)
	busy := j.task.State == backend.TaskRunning ||
		slices.Contains([]backend.State{backend.StateUpdating, backend.StateCreating, backend.StateDeleting}, pool.State)
	if shows || busy {
		j.absentSince = time.Time{}
	}
	switch {
	case j.task.State == backend.TaskFailed:
		return j.taskFailure()
	case pool.State == backend.StateFailed && (makesPool(op.Action) || op.Action == backend.Delete && j.task.State != backend.TaskRunning && j.absentTooLong()):
		return verdict{outcome: store.Failed, text: cmp.Or(failingSince(pool, time.Time{}), "the cloud reports the pool as "+pool.Status)}
	case !shows:
		return j.judgeAbsent(pool, busy)
	}
	onNodes := j.judgeNodes(seen, busy)
	switch {
	case onNodes.outcome != store.Succeeded:
	case busy:
		return j.waiting("the cloud is applying it")
	case (op.Action == backend.Redeploy || op.Action == backend.Reconcile) && j.task.State != backend.TaskDone:
		if j.absentSince = op.SentAt; j.absentTooLong() {
			return verdictOf(store.Unknown, "the cloud shows no task for it, and a %s leaves nothing else to read back", op.Action)
		}
		return j.waiting("looking for the cloud's task")
	}
	return onNodes
}

// judgeAbsent is for a pool that does not show the write.
func (j *job) judgeAbsent(pool *backend.Pool, busy bool) verdict {
	op := &j.op
	if j.landed || j.late || !busy {
		if later := j.laterWrite(); later != 0 {
			return verdictOf(store.Unknown, "operation %d changed the pool again before this one was seen to complete", later)
		}
	}
	if busy || !j.absentTooLong() {
		return j.waiting("waiting for the cloud to show it")
	}
	now := written(op.Action, pool.Spec)
	unchanged := describeChanges(written(op.Action, op.Before), now) == ""
	since := describeChanges(written(op.Action, op.After), now)
	switch {
	case unchanged && !j.landed && op.Phase == store.Sending && j.task.State != backend.TaskDone:
		return verdict{outcome: store.Failed, text: "the cloud never answered the write, and the pool does not show it"}
	case j.late || op.Phase == store.Sending && !j.landed:
		return verdictOf(store.Unknown, "the pool is not as this write would leave it, and may have been changed since: %s", since)
	case unchanged && !j.landed:
		return verdict{outcome: store.Failed, text: "the cloud accepted the write, and the pool does not show it; something may have reverted it"}
	}
	return verdictOf(store.Failed, "something else changed the pool before the write completed: %s", since)
}

// laterWrite finds an operation since this one that wrote the same fields.
func (j *job) laterWrite() int64 {
	operations, _ := j.store.Operations(store.Query{Pool: j.op.Pool, Limit: 20}) // without it, the pool alone is judged
	for _, other := range operations {
		if writeSameFields(other.Action, j.op.Action) && other.ID != j.id && other.MayHaveLanded() && cmp.Or(other.SentAt.Compare(j.op.SentAt), cmp.Compare(other.ID, j.id)) > 0 {
			return other.ID
		}
	}
	return 0
}

// failingSince gives the cloud's own reason for a failure that is no older than a write.
func failingSince(pool *backend.Pool, sent time.Time) string {
	for _, issue := range pool.Issues {
		if issue.Severity == backend.HealthFailing && !issue.OfNodes && issue.Message != "" && !cmp.Or(issue.Latest, issue.Since).Before(sent) {
			return issue.Message
		}
	}
	return ""
}
