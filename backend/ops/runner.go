package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/store"
)

const operationsShown = 1000

// Runner plans writes and carries them out. Its methods are safe to call at once.
type Runner struct {
	// Clock stamps suspend records. It may be replaced before the first write.
	Clock func() time.Time
	// Notifier, if set before the first call, is told of each batch that ends.
	Notifier Notifier

	fleet *fleet.Fleet
	store *store.Store
	actor string

	// life outlasts the call that starts a write.
	life    context.Context
	stop    context.CancelFunc
	work    spawn.Group
	changed spawn.Signal
	posted  spawn.Signal

	mu         sync.Mutex
	tickets    map[int64]*ticket
	shown      map[int64]*store.Operation
	loaded     int64 // the last id read from the journal
	journalErr error
	queues     map[string]chan struct{}
	postings   []Posting
}

// New makes a runner, without any I/O, that journals its writes as actor's.
func New(pools *fleet.Fleet, state *store.Store, actor string) *Runner {
	r := &Runner{
		Clock: time.Now, fleet: pools, store: state, actor: actor, changed: spawn.NewSignal(), posted: spawn.NewSignal(),
		tickets: map[int64]*ticket{}, shown: map[int64]*store.Operation{}, queues: map[string]chan struct{}{},
	}
	r.life, r.stop = context.WithCancel(context.Background())
	r.work.OnPanic = r.stop
	return r
}

// Close stops sending and watching. What was sent stays in the journal, for the
// next start to settle. It waits for the posts of the batches that have ended. If a
// write's goroutine panicked, Close panics.
func (r *Runner) Close() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.work.Wait()
}

// Changed receives when [Runner.Operations] would differ. It is meant for a single reader.
func (r *Runner) Changed() <-chan struct{} { return r.changed }

// Operations is the latest of the journal, newest first, without I/O.
// [Runner.Run] keeps it current. An operation that has not changed is the same
// pointer as last time, and none is ever modified.
func (r *Runner) Operations() ([]*store.Operation, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.shown), func(a, b *store.Operation) int { return cmp.Compare(b.ID, a.ID) }), r.journalErr
}

// Sending counts the confirmed writes that quitting now would leave unsent, or
// cut short.
func (r *Runner) Sending() (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.tickets {
		if !isClosed(t.sent) {
			count++
		}
	}
	return count
}

// Finish returns when every write that was confirmed here has an outcome, or ctx ends.
func (r *Runner) Finish(ctx context.Context) {
	r.mu.Lock()
	confirmed := slices.DeleteFunc(slices.Collect(maps.Values(r.tickets)), func(t *ticket) bool { return t.step == nil })
	r.mu.Unlock()
	(&Batch{tickets: confirmed}).Wait(ctx)
}

func (r *Runner) show(operation store.Operation) {
	operation.Warnings, operation.Replacements = slices.Clone(operation.Warnings), slices.Clone(operation.Replacements)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shown[operation.ID] = &operation
	r.changed.Notify()
}

// queue waits for one of a named queue's places, and returns how to give it back.
func (r *Runner) queue(ctx context.Context, name string, places int) (leave func(), err error) {
	r.mu.Lock()
	if r.queues[name] == nil {
		r.queues[name] = make(chan struct{}, places)
	}
	queue := r.queues[name]
	r.mu.Unlock()
	select {
	case queue <- struct{}{}:
		return sync.OnceFunc(func() { <-queue }), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// apiOf and providerOf are for a ref that the fleet has just read.
func (r *Runner) apiOf(ref backend.Ref) backend.PoolAPI {
	api, _ := r.fleet.APIOf(ref)
	return api
}

func (r *Runner) providerOf(ref backend.Ref) backend.Provider {
	source, _ := r.fleet.Source(ref.Source)
	return source.Provider
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
