package fleet

import (
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

// judgement is a cluster's pools with what their nodes and pods add.
type judgement struct {
	pools []*backend.Pool
	// doubted are the pools that the cloud should be asked about again.
	doubted []backend.Ref
	clock
}

// clock tells ages, and keeps the first moment at which it would tell one otherwise.
type clock struct{ now, next time.Time }

// past is also true of a time that is unknown.
func (c *clock) past(since time.Time, grace time.Duration) bool {
	end := since.Add(grace)
	if c.now.Before(end) {
		c.next = earliest(c.next, end)
		return false
	}
	return true
}

// judge takes pools of one cluster as they were read, and needs Fleet.mu.
// Pending pods are shared out among those given.
func (f *Fleet) judge(source *source, read []*backend.Pool, view sight) *judgement {
	j := &judgement{pools: slices.Clone(read), clock: clock{now: time.Now()}}
	_, datable := source.Provider.(backend.LaunchDater)
	var confirmed []*backend.Pool
	for i, pool := range read {
		if pool.Stale {
			continue
		}
		j.pools[i] = j.judgePool(pool, view, f.traceOf(pool.Ref), datable)
		if j.pools[i].Inside != nil {
			confirmed = append(confirmed, j.pools[i])
		}
	}
	if len(confirmed) > 0 && view.inventory.KnowsPods() {
		blamePools(confirmed, view.inventory, &j.clock)
	}
	return j
}

func (j *judgement) judgePool(read *backend.Pool, view sight, seen *trace, datable bool) *backend.Pool {
	pool, inventory := *read, view.of(read)
	called := callRoll(read, inventory)
	asked := called.doubts(j.now)
	if asked.none() && (inventory != nil || view.failure != nil) || !datable {
		seen.dates = &dates{answer: asked, read: j.now}
	}
	if !asked.none() && !seen.dates.settle(asked, j.now) {
		j.doubted = append(j.doubted, pool.Ref)
	}

	losses := countLosses(&pool, called, seen.dates, &j.clock)
	if inventory != nil {
		pool.Ready, pool.ReadyFrom = backend.Known(len(called.ready)), backend.ByCluster
		pool.Inside = insideOf(called, losses, inventory)
	} else if pool.HasNodes() {
		pool.Unasked = view.whyNot()
	} else {
		pool.Unasked = backend.Errorf(backend.KindUnsupported, "%s", pool.Rules.WhyNot(backend.Cordon))
	}
	addIssues(&pool, slices.Concat(losses.findings(&pool), strainFindings(&pool, called.ready), outlivers(&pool, len(called.strays), &j.clock)))

	switch {
	case asked.none():
	case seen.dates == nil && pool.Health == backend.HealthOK:
		setHealth(&pool, backend.HealthUnknown)
	case seen.dates != nil && seen.dates.err != nil:
		pool.Gaps = append(slices.Clip(pool.Gaps), "When its machines started could not be read, so the pool's last change stands in: "+seen.dates.err.Error())
	}
	return &pool
}

func insideOf(called roll, lost losses, inventory *kube.Inventory) *backend.ClusterFacts {
	inside := &backend.ClusterFacts{
		Joining: keysOf(lost.joining), Down: keysOf(slices.Concat(lost.faltering, lost.dead, lost.unjoined)),
		Unnamed: max(called.unnamed, 0), UnnamedDown: lost.unnamed, CPU: cpuOf(called.ready),
	}
	for _, node := range slices.Concat(called.ready, called.notReady) {
		if node.Live.Cordoned {
			inside.Cordoned++
		}
	}
	for _, withheld := range []*backend.Error{inventory.PodsErr, inventory.WatchErr} {
		if withheld != nil {
			inside.Limits = append(inside.Limits, withheld)
		}
	}
	return inside
}

func cpuOf(nodes []kube.Node) (sum backend.Usage) {
	for _, node := range nodes {
		sum.Requested += node.Live.CPU.Requested
		sum.Allocatable += node.Live.CPU.Allocatable
	}
	return sum
}
