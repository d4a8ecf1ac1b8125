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
