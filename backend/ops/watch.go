package ops

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/store"
)

const (
	firstPoll = 300 * time.Millisecond
	// readBackGrace is how long a cloud may go on showing what it had before a write.
	readBackGrace = 30 * time.Second
	// lostGrace also allows for a write that was still on its way.
	lostGrace = time.Minute
	// loginGrace is the time to log in again without losing the watch.
	loginGrace       = 2 * time.Minute
	longestUnsettled = 24 * time.Hour
)

// watching is what a watch has learnt so far.
type watching struct {
	task backend.Task
	// lastRead is the pool as the latest look found it.
	lastRead *backend.Pool
	// landed is true once the written fields have read back.
	landed   bool
	finished bool
	// late is true where nobody watched the time just after the write.
	late                     bool
	absentSince, lockedSince time.Time
	// arrived is on how many nodes a taint or label has been since arrivedAt.
	arrived   int
	arrivedAt time.Time
}

// verdict is the result of one look. Running means that it is too early to say.
type verdict struct {
	outcome store.Outcome
	// text is the progress, the reason for a failure, or the evidence of a success.
	text string
	// overdue takes its place if the time runs out now.
	overdue string
	by      backend.Reporter
	unheard bool
	// open is true of an Unknown that a later look may settle.
	open bool
}

func verdictOf(outcome store.Outcome, format string, args ...any) verdict {
	return verdict{outcome: outcome, text: fmt.Sprintf(format, args...)}
}

func verified(by backend.Reporter, evidence string) verdict {
	return verdict{outcome: store.Succeeded, by: by, text: evidence}
}

// observer takes one look at how a write stands.
type observer func(context.Context) (verdict, error)

func (j *job) watch(ctx context.Context) { j.settle(ctx, j.await(ctx, j.look)) }

// await looks until there is an outcome. It gives Running only if ctx ends first.
func (j *job) await(ctx context.Context, look observer) verdict {
	seen := verdict{outcome: store.Running}
	for began := time.Now(); seen.outcome == store.Running; {
		// Polls are frequent while the news is, then spare the account's rate limit.
		pause := min(firstPoll+time.Since(began)/5, 15*time.Second, max(time.Until(j.op.Deadline), 0))
		if wire.Sleep(ctx, pause) != nil {
			break
		}
		seen = j.lookOnce(ctx, look)
	}
	return seen
}

func (j *job) lookOnce(ctx context.Context, look observer) verdict {
	limited, cancel := context.WithTimeout(ctx, max(time.Until(j.op.Deadline), 0)+lastLook)
	defer cancel()
	seen, err := look(limited)
	if backend.KindOf(err) != backend.KindLogin {
		j.lockedSince = time.Time{}
	} else if j.lockedSince.IsZero() {
		j.lockedSince = time.Now()
	}
	if err != nil {
		seen = verdictOf(store.Running, "the pool cannot be read: %v", err)
	}
	switch {
	case seen.outcome != store.Running, ctx.Err() != nil:
	case !j.lockedSince.IsZero() && time.Since(j.lockedSince) >= loginGrace:
		return verdict{outcome: store.Unknown, open: true, text: seen.text}
	case !time.Now().Before(j.op.Deadline):
		return verdict{outcome: store.Unknown, open: true, text: "timed out (" + cmp.Or(seen.overdue, seen.text) + ")"}
	default:
		j.progress("%s", seen.text)
	}
	return seen
}

// settle gives the operation the outcome of a verdict, if that has one.
func (j *job) settle(ctx context.Context, seen verdict) {
	switch {
	case seen.outcome == store.Running:
	case seen.open:
		j.loseSight(fmt.Sprintf("%s; the change may still complete, and `pooldeck wait %d` watches on", seen.text, j.id))
	case seen.outcome == store.Succeeded:
		j.op.VerifiedBy, j.op.Evidence = cmp.Or(seen.by, backend.ByCloud), seen.text
		j.op.Unheard, j.op.Block = seen.unheard, nil
		j.end(ctx, store.Succeeded, "")
	default:
		j.end(ctx, seen.outcome, seen.text)
	}
}

// lastLook is how far past its deadline a watch may read.
const lastLook = 10 * time.Second

func (j *job) sentWrite() backend.Sent {
	op := &j.op
	return backend.Sent{Action: op.Action, Ref: j.watchedRef(), Before: op.Before, After: op.After, Receipt: op.Receipt, Token: op.Token, At: op.SentAt}
}

func (j *job) watchedRef() backend.Ref {
	ref := j.op.Ref
	ref.PoolID = cmp.Or(ref.PoolID, j.op.Receipt.PoolID)
	return ref
}

// look asks for the task before the pool, so that the pool is at least as new.
func (j *job) look(ctx context.Context) (verdict, error) {
	taskErr := j.askForTask(ctx)
	pool, err := j.fleet.ReadPool(ctx, j.watchedRef())
	if err != nil && backend.KindOf(err) != backend.KindNotFound {
		return verdict{}, err
	}
	if pool != nil && makesPool(j.op.Action) && j.op.Pool != store.KeyOf(pool) {
		j.op.Pool, j.op.Ref = store.KeyOf(pool), pool.Ref
		j.save()
	}
	if pool != nil && store.KeyOf(pool) != j.op.Pool {
		pool = nil
	}
	if j.lastRead = pool; pool != nil && readsBack(&j.op, pool.Spec) {
		j.landed = true
		j.forget(ctx)
	}
	if taskErr != nil && (pool != nil || makesPool(j.op.Action)) {
		return verdict{}, taskErr
	}
	if pool == nil {
		return j.judgeMissing(), nil
	}
	seen := fleet.Confirmed{Pool: pool}
	if ShowsOnNodes(&j.op) && readsBack(&j.op, pool.Spec) {
		seen = j.fleet.Confirm(ctx, pool)
		j.op.ClusterAnswered = j.op.ClusterAnswered || seen.Inside != nil
	}
	return j.judge(seen), nil
}

func (j *job) askForTask(ctx context.Context) error {
	if j.task.State == backend.TaskDone {
		return nil
	}
	if j.op.Action == backend.Resume && j.op.Before.Sizes == j.op.After.Sizes && j.op.Receipt == (backend.Receipt{}) && j.op.Phase == store.Accepted {
		j.task.State = backend.TaskDone // it had only a record to remove
		return nil
	}
	task, err := j.source.Provider.Task(ctx, j.sentWrite())
	switch {
	case permanent(err):
		task = backend.Task{State: backend.TaskUnseen}
	case err != nil:
		return err
	case task.State == backend.TaskUnseen && task.Detail != "":
		j.warn("The cloud's task could not be seen (%s), so the outcome comes from reading the pool back.", task.Detail)
	}
	if j.task = task; task.State == backend.TaskDone {
		j.leaveLane()
	}
	return nil
}

// forget removes a resume's record without waiting for nodes. If it cannot, the end tries again.
func (j *job) forget(ctx context.Context) {
	if !j.hasRecordToForget() || isClosed(j.forgotten) {
		return
	}
	err := j.withPool(ctx, func(pool *backend.Pool) error { return j.tidyResume(ctx, pool) })
	if permanent(err) {
		j.warn("The suspend record could not be removed from the cloud (%v). Remove its tag, or other machines will take the pool for suspended when it is next at zero.", err)
		// A listing may have forgotten the local copy already.
		err = cmp.Or(j.replaceLocal(j.op.FormerLocal.Text, store.LocalRecord{}), j.replaceLocal("", store.Spent(j.op.FormerRecord)))
	}
	if err == nil {
		close(j.forgotten)
	}
}
