package ops

import (
	"context"
	"fmt"
	"sync"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
	"pooldeck/backend/store"
)

// recentOperations is how far back in the journal a running write is looked for.
const recentOperations = 200

// queueBehindOurs plans a pool as if it were idle, where its lane is busy with
// this machine's write to another pool. The pool is checked again at its turn.
func (r *Runner) queueBehindOurs(c *choice) {
	pool := c.pool
	if pool.Rules.Lane == "" || pool.State != backend.StateUpdating {
		return
	}
	operations, _ := r.store.Operations(store.Query{Limit: recentOperations}) // without it, the pool is refused as busy
	for _, other := range operations {
		running := other.MayHaveLanded() && (other.Outcome == store.Running || other.Ended.After(pool.Seen))
		if !running || other.Lane != pool.Rules.Lane {
			continue
		}
		if other.Pool != store.KeyOf(pool) {
			idle := *pool
			idle.State, idle.Rules.Blocked = backend.StateActive, ""
			c.pool = &idle
			c.warnings = append(c.warnings, fmt.Sprintf("The cloud takes one change at a time here, so this waits for operation %d.", other.ID))
		}
		return
	}
}

// enterLane waits until the write is the only one in its lane, and holds the
// lane until the cloud has carried it out. Such a write may send back all the
// pools of the lane, so one made from an earlier read would undo another.
func (j *job) enterLane(ctx context.Context) error {
	if j.op.Lane == "" {
		return nil
	}
	name := "lane " + j.op.Provider + " " + j.op.Lane
	leave, err := j.queue(ctx, name, 1)
	if err != nil {
		return err
	}
	j.leaveLane = leave
	ctx, cancel := context.WithTimeout(ctx, slowTimeout)
	defer cancel()
	unlock, err := j.store.LockPool(ctx, store.PoolKey(name))
	if err != nil {
		return fmt.Errorf("another pooldeck is writing to this cluster, or its lock cannot be taken: %w", err)
	}
	j.leaveLane = sync.OnceFunc(func() {
		unlock()
		leave()
	})
	return nil
}

// readWhenIdle waits out a write in the lane that holds no lock: one from another
// machine, or by a command that did not wait.
func (j *job) readWhenIdle(ctx context.Context, t target) (*backend.Pool, error) {
	for try, began := 0, time.Now(); ; try++ {
		pool, err := j.readTarget(ctx, t)
		if err != nil || j.op.Lane == "" || pool.State != backend.StateUpdating || time.Since(began) >= slowTimeout {
			return pool, err
		}
		j.progress("waiting for the cloud to end another change")
		if err := wire.Sleep(ctx, wire.Backoff(min(try, 5))); err != nil {
			return nil, err
		}
	}
}
