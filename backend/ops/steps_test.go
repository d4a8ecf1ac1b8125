package ops_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
	"pooldeck/internal/rig"
)

const (
	autoscalingOff = "turn autoscaling off"
	setCount       = "set the count"
	autoscalingOn  = "turn autoscaling on"

	leftRunning = "autoscaling is off, and the nodes still run"
	leftFixed   = "the count is set, and autoscaling is still off"
)

// twoWrites makes a cloud whose autoscaling switch and count take a write each, as GKE's do.
type twoWrites struct {
	backend.Provider
	backend.RecordKeeper
	// before is called as a step leaves, and its error refuses the step.
	before func(step string) error
}

func (p twoWrites) Pool(ctx context.Context, ref backend.Ref) (backend.Pool, error) {
	pool, err := p.Provider.Pool(ctx, ref)
	pool.Rules.Sizes.SwitchesAlone = true
	return pool, err
}

func (p twoWrites) Pools(ctx context.Context, cluster backend.Cluster) ([]backend.Pool, error) {
	pools, err := p.Provider.Pools(ctx, cluster)
	for i := range pools {
		pools[i].Rules.Sizes.SwitchesAlone = true
	}
	return pools, err
}

func (p twoWrites) Steps(change backend.Change) []backend.WriteStep {
	fixed := func(count backend.Count) backend.Spec {
		return backend.Spec{Sizes: backend.Sizes{Mode: backend.Fixed, Desired: count}}
	}
	now, after := change.Pool.Sizes, change.After
	switch {
	case now.Mode == backend.Autoscaled && after.Sizes.Mode == backend.Fixed:
		return []backend.WriteStep{{Name: autoscalingOff, After: fixed(backend.Count{}), Leaves: leftRunning, MayLeave: "autoscaling may be off"}, {Name: setCount}}
	case after.Sizes.Mode == backend.Fixed:
		return []backend.WriteStep{{Name: setCount}}
	case after.WakesTo.Known && after.WakesTo != now.Desired:
		return []backend.WriteStep{{Name: setCount, After: fixed(after.WakesTo), Leaves: leftFixed, MayLeave: "the count may be set"}, {Name: autoscalingOn}}
	}
	return []backend.WriteStep{{Name: autoscalingOn}}
}

func (p twoWrites) Apply(ctx context.Context, change backend.Change) (backend.Receipt, error) {
	if err := p.before(change.Step); err != nil {
		return backend.Receipt{}, err
	}
	if change.Pool.State == backend.StateUpdating {
		return backend.Receipt{}, backend.Errorf(backend.KindBusy, "the cluster already has an operation")
	}
	if change.Step == autoscalingOff {
		change.After.Sizes.Desired = change.Pool.Total
	}
	return p.Provider.Apply(ctx, change)
}

func (f *fixture) startInTwoWrites(machine string, before func(process *rig.Process, step string) error) (process *rig.Process) {
	process = f.Start(machine, func(source *fleet.Source) {
		if keeper, ok := source.Provider.(backend.RecordKeeper); ok {
			source.Provider = twoWrites{source.Provider, keeper, func(step string) error { return before(process, step) }}
		}
	})
	return process
}

func unhindered(*rig.Process, string) error { return nil }

// dieBetweenSteps kills a command as its second step leaves or, if sooner, once the first has been sent.
func (f *fixture) dieBetweenSteps(request ops.Request, sooner bool) {
	sent := 0
	dying := f.startInTwoWrites("cron", func(process *rig.Process, step string) error {
		sent++
		if journaled := f.lastOperation(process); journaled.Phase != store.Sending || journaled.Steps[journaled.Step].Name != step {
			f.t.Errorf("%q leaves, and the journal has %+v", step, journaled)
		}
		if sooner {
			time.AfterFunc(time.Second, process.Kill)
		} else if sent == 2 {
			process.Kill()
		}
		return nil
	})
	dying.Apply(dying.Plan(request), ops.Confirmation{})
	time.Sleep(5 * time.Minute)
}

func (f *fixture) wantHalfDonePlan(process *rig.Process, request ops.Request, left string) {
	f.t.Helper()
	wantText(f.t, strings.Join(ops.Sentences(process.Plan(request).Steps[0].Warnings), "\n"), "is half done: "+left)
}

// finishHalfDone checks that the plan and `wait` both name what is left, and runs the same command again.
func (f *fixture) finishHalfDone(request ops.Request, left, lastStep string) {
	f.t.Helper()
	var sent []string
	next := f.startInTwoWrites("cron", func(_ *rig.Process, step string) error {
		sent = append(sent, step)
		return nil
	})
	f.wantHalfDonePlan(next, request, left)
	settled, err := next.Ops.Wait(f.t.Context(), "", 0)
	if err != nil || len(settled) != 1 || len(sent) > 0 {
		f.t.Fatalf("waiting gave %v and %v, and sent %v", settled, err, sent)
	}
	f.wantOutcome(settled[0], store.Failed, left+"; `"+settled[0].Command+"` finishes it")
	f.wantHalfDonePlan(next, request, left)
	next.Do(request)
	if !slices.Equal(sent, []string{lastStep}) {
		f.t.Errorf("the repeated command sent %v", sent)
	}
}

func (f *fixture) wantWorkers(sizes string, nodes int, recorded bool) {
	f.t.Helper()
	pool := f.Truth("ack", "shop-cn", "workers")
	f.wantSizes(pool, sizes)
	if pool.Nodes != nodes || (pool.Record != "") != recorded {
		f.t.Errorf("the pool has %d nodes and the record %q", pool.Nodes, pool.Record)
	}
}

func TestASuspendAndResumeOfTwoWritesEach(t *testing.T) {
	suspend, resume := on(backend.Suspend, "shop-cn/workers"), on(backend.Resume, "shop-cn/workers")
	t.Run("unhindered", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			f.startInTwoWrites("cron", unhindered).Do(suspend)
			f.wantWorkers("-1/0/-1", 0, true)
			f.startInTwoWrites("desk", unhindered).Do(resume)
			f.wantWorkers("2/-1/20", 5, false)
		}, "ack")
	})
	for name, sooner := range map[string]bool{"killed as the second leaves": false, "killed while the first is waited for": true} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				f.dieBetweenSteps(suspend, sooner)
				f.wantWorkers("-1/5/-1", 5, true)
				f.finishHalfDone(suspend, leftRunning, setCount)
				f.wantWorkers("-1/0/-1", 0, true)

				f.dieBetweenSteps(resume, sooner)
				f.wantWorkers("-1/5/-1", 5, true)
				f.finishHalfDone(resume, leftFixed, autoscalingOn)
				f.wantWorkers("2/-1/20", 5, false)
			}, "ack")
		})
	}
	t.Run("the second refused", func(t *testing.T) {
		withFixture(t, func(f *fixture) {
			refused := f.startInTwoWrites("cron", func(_ *rig.Process, step string) error {
				if step == setCount {
					return backend.Errorf(backend.KindDenied, "no resizing")
				}
				return nil
			})
			f.wantOutcome(refused.Apply(refused.Plan(suspend), ops.Confirmation{})[0], store.Failed, "no resizing; "+leftRunning)
			f.wantWorkers("-1/5/-1", 5, true)
			f.startInTwoWrites("desk", unhindered).Do(resume)
			f.wantWorkers("2/-1/20", 5, false)
		}, "ack")
	})
}
