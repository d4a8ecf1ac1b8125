package ops

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/store"
)

// job is an operation that this process has. One goroutine works on it.
type job struct {
	*Runner
	id     int64
	op     store.Operation
	source fleet.Source

	// These are set where the job was started here, and not adopted.
	step    *Step
	force   []backend.Override
	timeout time.Duration
	follows []*job

	// Each is closed when its event has happened, or no longer can.
	sent, forgotten, ended chan struct{}
	leaveLane              func()

	watching
}

func (r *Runner) newJob(operation store.Operation) *job {
	r.show(operation)
	source, _ := r.fleet.Source(operation.Ref.Source) // an adopted job checks for a source that is gone
	return &job{
		Runner: r, id: operation.ID, op: operation, source: source, leaveLane: func() {},
		sent: make(chan struct{}), forgotten: make(chan struct{}), ended: make(chan struct{}),
	}
}

func closeOnce(event chan struct{}) {
	if !isClosed(event) {
		close(event)
	}
}

func (j *job) progress(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); text != j.op.Progress {
		j.op.Progress = text
		j.show(j.op)
	}
}

func (j *job) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(j.op.Warnings, text) {
		j.op.Warnings = append(j.op.Warnings, text)
	}
}

// enter journals a phase before its work is done. If it fails, that work must not be.
func (j *job) enter(phase store.Phase) error {
	former := j.op.Phase
	j.op.Phase = phase
	if err := j.store.Save(j.op); err != nil {
		j.op.Phase = former
		return err
	}
	j.show(j.op)
	return nil
}

// save journals what has already happened, which a failure to do so cannot stop.
func (j *job) save() {
	if err := j.store.Save(j.op); err != nil {
		j.warn("The journal is behind: %v.", err)
	}
	j.show(j.op)
}

// end gives the operation its last outcome, and tidies after it.
func (j *job) end(ctx context.Context, outcome store.Outcome, reason string) {
	err := j.tidy(ctx, outcome)
	if err != nil {
		j.warn("Tidying up after it is not done: %v.", err)
	}
	j.op.Finished = err == nil || permanent(err)
	j.conclude(outcome, reason)
}

// loseSight leaves the operation for a later look to settle.
func (j *job) loseSight(reason string) {
	j.op.Finished = time.Since(j.op.At) > longestUnsettled
	j.conclude(store.Unknown, reason)
}

func (j *job) conclude(outcome store.Outcome, reason string) {
	if outcome != j.op.Outcome {
		j.op.Ended = time.Now()
	}
	j.op.Outcome, j.op.Error, j.op.Progress = outcome, reason, ""
	slog.Info("operation ended", "id", j.id, "action", j.op.Action, "address", j.op.Ref.Address, "outcome", outcome, "error", reason)
	j.save()
}

// leave is the last thing that a job does.
func (j *job) leave() {
	j.leaveLane()
	if !j.op.Finished {
		_ = j.store.Release(j.id) // the end of this process releases it too
	}
	closeOnce(j.sent)
	closeOnce(j.forgotten)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.jobs[j.id] == j {
		delete(j.jobs, j.id)
	}
	close(j.ended)
	j.announce()
}

// permanent reports whether trying again could not help.
func permanent(err error) bool {
	return slices.Contains([]backend.Kind{backend.KindDenied, backend.KindUnsupported, backend.KindRejected, backend.KindNotFound}, backend.KindOf(err))
}
