package ops

import (
	"context"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/store"
)

// ticket lets other goroutines wait for an operation that this process has.
type ticket struct {
	id int64
	// step is nil for an operation that was adopted.
	step *Step
	// Each is closed when its event has happened, or no longer can.
	sent, forgotten, ended chan struct{}
}

// stages are the parts that every operation has, whether started here or adopted.
type stages struct {
	ticket  *ticket
	watcher *watcher
	settler settler
}

func (r *Runner) newStages(operation store.Operation, step *Step) stages {
	r.show(operation)
	source, _ := r.fleet.Source(operation.Ref.Source) // a recovery checks for a source that is gone
	row := &entry{op: operation, store: r.store, fleet: r.fleet, source: source, show: r.show}
	t := &ticket{id: operation.ID, step: step, sent: make(chan struct{}), forgotten: make(chan struct{}), ended: make(chan struct{})}
	w := &watcher{entry: row, onTaskDone: func() {}}
	s := settler{entry: row, watched: &w.watchState, forgotten: t.forgotten}
	w.onLanded = s.forgetRecord
	return stages{t, w, s}
}

// carryOut sends, watches and settles a confirmed step of a plan, after those that it follows.
func (s stages) carryOut(ctx context.Context, confirmed order, follows []*ticket) {
	row, allSent := s.settler.entry, func() { close(s.ticket.sent) }
	switch {
	case row.op.Action == backend.Replace:
		ctx = wire.Urgent(ctx)
		s.settler.settle(ctx, (&replacer{row, confirmed, s.watcher, allSent}).run(ctx))
	case row.op.Action.OnNodes():
		s.settler.settle(ctx, nodeSender{row, confirmed.timeout}.run(ctx))
	default:
		sending := &sender{entry: row, order: confirmed, follows: follows, watcher: s.watcher, leaveQueue: func() {}}
		s.watcher.onTaskDone = func() { sending.leaveQueue() }
		defer s.watcher.onTaskDone()
		found := sending.send(wire.Urgent(ctx))
		if found.outcome == store.Running {
			allSent()
			found = s.watcher.await(ctx, s.watcher.observeWrite)
			found = sumUpSteps(&row.op, found, s.watcher.pool)
		} else {
			sending.leaveQueue()
		}
		s.settler.settle(ctx, found)
	}
}

// adopt takes over an operation that no living process has, and looks at it
// once or keeps watching. A timeout gives the watch a new deadline. It returns
// nil if the operation is finished, or someone else's.
func (r *Runner) adopt(id int64, keepWatching bool, timeout time.Duration) *ticket {
	operation, err := r.store.Claim(id)
	if err != nil || operation == nil {
		return nil
	}
	if timeout > 0 {
		operation.Deadline = time.Now().Add(timeout)
	}
	adopted := r.newStages(*operation, nil)
	adopted.watcher.late = true
	close(adopted.ticket.sent)
	r.launch(adopted, recoverer{adopted.settler, adopted.watcher, keepWatching}.run)
	return adopted.ticket
}

// launch does an operation's work in the background. After Close it does it here, where it ends at once.
func (r *Runner) launch(s stages, work func(context.Context)) {
	run := func() {
		defer r.release(s.ticket, &s.settler.op)
		work(r.life)
	}
	r.mu.Lock()
	closed := r.life.Err() != nil
	r.tickets[s.ticket.id] = s.ticket
	if !closed {
		r.work.Go(run)
	}
	r.mu.Unlock()
	if closed {
		run()
	}
}

func (r *Runner) release(t *ticket, op *store.Operation) {
	if !op.Finished {
		_ = r.store.Release(t.id) // the end of this process releases it too
	}
	for _, event := range []chan struct{}{t.sent, t.forgotten} {
		if !isClosed(event) {
			close(event)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tickets[t.id] == t {
		delete(r.tickets, t.id)
	}
	close(t.ended)
	r.changed.Notify()
}
