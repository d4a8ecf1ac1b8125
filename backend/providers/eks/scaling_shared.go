package eks

import (
	"context"
	"slices"
	"sync"
	"time"

	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

// A shared call gathers names for the shorter time and, while the one before it is unanswered, the longer.
const (
	shortestGathering = 10 * time.Millisecond
	longestGathering  = 250 * time.Millisecond
)

// sharedCalls lets the pools of a bulk write, each read by itself, share calls to Auto Scaling.
type sharedCalls struct {
	mu         sync.Mutex
	open, sent *sharedCall
}

type sharedCall struct {
	names []string
	done  chan struct{}
	found map[string]scaling.AutoScalingGroup
	err   error
	// abandoned is true if whoever was making the call stopped waiting for it.
	abandoned bool
}

// scalingGroupsTogether answers from a call that starts after it was asked, so it is never a cache.
func (c *client) scalingGroupsTogether(ctx context.Context, names []string) (map[string]scaling.AutoScalingGroup, error) {
	for {
		shared, before, leads := c.sharedCalls.join(names)
		if leads {
			c.sendShared(ctx, shared, before)
			return shared.found, shared.err
		}
		select {
		case <-ctx.Done():
			return nil, wire.Unanswered(ctx.Err(), false)
		case <-shared.done:
			if !shared.abandoned {
				return shared.found, shared.err
			}
		}
	}
}

func (all *sharedCalls) join(names []string) (shared, before *sharedCall, leads bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	leads = all.open == nil
	if leads {
		all.open = &sharedCall{done: make(chan struct{})}
	}
	all.open.names = append(all.open.names, names...)
	return all.open, all.sent, leads
}

func (c *client) sendShared(ctx context.Context, shared, before *sharedCall) {
	defer close(shared.done)
	if wire.Sleep(ctx, shortestGathering) == nil && before != nil {
		spawn.Pause(ctx, before.done, longestGathering)
	}
	c.sharedCalls.mu.Lock()
	c.sharedCalls.open, c.sharedCalls.sent = nil, shared
	c.sharedCalls.mu.Unlock()
	slices.Sort(shared.names)
	shared.found, shared.err = c.scalingGroupsNamed(wire.Urgent(ctx), slices.Compact(shared.names))
	shared.abandoned = shared.err != nil && ctx.Err() != nil
}
