package ops_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
	"pooldeck/internal/rig"
)

const (
	closeLimit   = "set the cpu limit to 0"
	deleteClaims = "delete the claims"

	leftClosed = "the cpu limit is 0, and the nodes still run"
)

// limitedPool is what a cluster holds of a pool that is sized by limits, as Karpenter's are.
type limitedPool struct {
	sync.Mutex
	limits         backend.Limits
	record         string
	controllerDown bool
	sent           []string
}

// limited shows dev/apps as a limitedPool, whose claims are the node group's machines.
type limited struct {
	backend.Provider
	held *limitedPool
	// before is called as a step leaves.
	before func(step string)
}

func (p limited) reshape(pool backend.Pool) backend.Pool {
	if pool.String() == apps {
		p.held.Lock()
		defer p.held.Unlock()
		pool.Sizes, pool.RecordText = backend.Sizes{Mode: backend.Limited, Limits: p.held.limits}, p.held.record
		pool.Rules.Memory, pool.Rules.Sizes = backend.MemoryInline, backend.SizeRules{}
	}
	return pool
}

func (p limited) Pool(ctx context.Context, ref backend.Ref) (backend.Pool, error) {
	pool, err := p.Provider.Pool(ctx, ref)
	return p.reshape(pool), err
}

func (p limited) Pools(ctx context.Context, cluster backend.Cluster) ([]backend.Pool, error) {
	pools, err := p.Provider.Pools(ctx, cluster)
	return backend.Map(pools, p.reshape), err
}

func (limited) Preview(context.Context, backend.Change) (backend.Preview, error) {
	return backend.Preview{}, nil
}

// Steps never leaves out the limit, whose task is what shows a live controller.
func (limited) Steps(change backend.Change) []backend.WriteStep {
	if change.Action != backend.Suspend {
		return nil
	}
	return []backend.WriteStep{{Name: closeLimit, After: change.After, Leaves: leftClosed, MayLeave: "the cpu limit may be 0"}, {Name: deleteClaims}}
}

func (p limited) Apply(ctx context.Context, change backend.Change) (backend.Receipt, error) {
	p.before(change.Step)
	if change.Step == deleteClaims {
		group, err := p.Provider.Pool(ctx, change.Pool.Ref)
		if err != nil {
			return backend.Receipt{}, err
		}
		emptied := group.Spec
		emptied.Sizes.Min, emptied.Sizes.Desired = backend.Known(0), backend.Known(0)
		if _, err := p.Provider.Apply(ctx, backend.Change{Action: backend.Scale, Pool: group, After: emptied, Token: change.Token}); err != nil {
			return backend.Receipt{}, err
		}
	}
	p.held.Lock()
	defer p.held.Unlock()
	p.held.limits, p.held.sent = change.After.Sizes.Limits, append(p.held.sent, change.Step)
	if change.Record != "" {
		p.held.record = change.Record
	}
	return backend.Receipt{}, nil
}

func (p limited) Task(_ context.Context, sent backend.Sent) (backend.Task, error) {
	p.held.Lock()
	defer p.held.Unlock()
	if sent.Step == closeLimit && p.held.controllerDown {
		return backend.Task{State: backend.TaskRunning, Detail: "waiting for the controller"}, nil
	}
	return backend.Task{State: backend.TaskDone}, nil
}

func (p limited) KeepRecord(_ context.Context, _ backend.Pool, text string) error {
	p.held.Lock()
	defer p.held.Unlock()
	p.held.record = text
	return nil
}

// startLimited starts a process that dies as the step dieAt leaves, if it has a name.
func (f *fixture) startLimited(machine string, held *limitedPool, dieAt string) (process *rig.Process) {
	process = f.Start(machine, func(source *fleet.Source) {
		if source.Name == "aws-dev" {
			source.Provider = limited{source.Provider, held, func(step string) {
				if dieAt != "" && step == dieAt {
					process.Kill()
				}
			}}
		}
	})
	return process
}

func (f *fixture) wantLimited(held *limitedPool, cpu string, nodes int, recorded bool, sent ...string) {
	f.t.Helper()
	held.Lock()
	defer held.Unlock()
	if held.limits.Of(backend.CPU) != cpu || f.dev("apps").Nodes != nodes || (held.record != "") != recorded || !slices.Equal(held.sent, sent) {
		f.t.Errorf("after %q the pool has %s, %d nodes and the record %q", held.sent, held.limits, f.dev("apps").Nodes, held.record)
	}
	held.sent = nil
}

func TestASuspendOfAPoolThatIsSizedByLimits(t *testing.T) {
	suspend, resume := on(backend.Suspend, apps), on(backend.Resume, apps)
	open := backend.Limits("").With(backend.CPU, "64")
	// finish repeats the suspend on a machine that knows nothing of it, and resumes on the first.
	finish := func(f *fixture, held *limitedPool) {
		f.t.Helper()
		f.wantLimited(held, "0", 3, true, closeLimit)
		cron := f.startLimited("cron", held, "")
		f.wantHalfDonePlan(cron, suspend, leftClosed)
		f.startLimited("desk", held, "").Do(suspend)
		f.wantLimited(held, "0", 0, true, closeLimit, deleteClaims)
		if warned := strings.Join(ops.Sentences(cron.Plan(resume).Steps[0].Warnings), "\n"); strings.Contains(warned, leftClosed) {
			f.t.Errorf("the nodes have gone, and the plan says: %s", warned)
		}
		cron.Do(resume)
		f.wantLimited(held, "64", 0, false, "")
	}
	t.Run("unhindered", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			held := &limitedPool{limits: open}
			f.startLimited("cron", held, "").Do(suspend)
			f.wantLimited(held, "0", 0, true, closeLimit, deleteClaims)
			f.startLimited("desk", held, "").Do(resume)
			f.wantLimited(held, "64", 0, false, "")
		})
	})
	t.Run("no claim is deleted while the controller is down", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			held := &limitedPool{limits: open, controllerDown: true}
			cron := f.startLimited("cron", held, "")
			f.wantOutcome(cron.Apply(cron.Plan(suspend), ops.Confirmation{})[0], store.Failed, "timed out (waiting for the controller); "+leftClosed)
			held.Lock()
			held.controllerDown = false
			held.Unlock()
			finish(f, held)
		})
	})
	t.Run("killed as the deletion leaves", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			held := &limitedPool{limits: open}
			dying := f.startLimited("cron", held, deleteClaims)
			dying.Apply(dying.Plan(suspend), ops.Confirmation{})
			time.Sleep(time.Hour)
			next := f.startLimited("cron", held, "")
			next.Ops.Settle(f.t.Context())
			// The spec cannot show whether the deletion left, and this provider's task does not say.
			f.wantOutcome(f.lastOperation(next), store.Unknown, "3 nodes still to go); "+leftClosed)
			finish(f, held)
		})
	})
}
