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
		b, before, leads := c.sharedCalls.join(names)
		if leads {
			c.lead(ctx, b, before)
			return b.found, b.err
		}
		select {
		case <-ctx.Done():
			return nil, wire.Unanswered(ctx.Err(), false)
		case <-b.done:
			if !b.abandoned {
				return b.found, b.err
			}
		}
	}
}

func (all *sharedCalls) join(names []string) (b, before *sharedCall, leads bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	leads = all.open == nil
	if leads {
		all.open = &sharedCall{done: make(chan struct{})}
	}
	all.open.names = append(all.open.names, names...)
	return all.open, all.sent, leads
}

func (c *client) lead(ctx context.Context, b, before *sharedCall) {
	defer close(b.done)
	if wire.Sleep(ctx, shortestGathering) == nil && before != nil {
		spawn.Pause(ctx, before.done, longestGathering)
	}
	c.sharedCalls.mu.Lock()
	c.sharedCalls.open, c.sharedCalls.sent = nil, b
	c.sharedCalls.mu.Unlock()
	slices.Sort(b.names)
	b.found, b.err = c.scalingGroupsNamed(wire.Urgent(ctx), slices.Compact(b.names))
	b.abandoned = b.err != nil && ctx.Err() != nil
}
