package fleet

import (
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

// pendingGrace gives an autoscaler its time.
const pendingGrace = 2 * time.Minute

// growthLimit is what keeps a pool from growing.
type growthLimit int

const (
	noLimit growthLimit = iota
	beingDeleted
	launchesFail
	atMax
	atLimit
)

func growthLimitOf(pool *backend.Pool) growthLimit {
	switch {
	case pool.State == backend.StateDeleting:
		return beingDeleted
	case slices.ContainsFunc(pool.Issues, backend.Issue.PreventsGrowth):
		return launchesFail
	case pool.AtMax():
		return atMax
	case pool.Makeup != nil && len(pool.Makeup.Full) > 0:
		return atLimit
	}
	return noLimit
}

// turnedAway is true of a pod whose node would not fit whole below the pool's limit.
func turnedAway(pool *backend.Pool, pod kube.PendingPod) bool {
	return pool.Makeup != nil && slices.Contains(pool.Makeup.TurnedAway, pod.Name)
}

// pendingShare is the unschedulable pods that would fit one pool.
type pendingShare struct {
	own []kube.PendingPod
	// shared counts those that several pools would take, one of which can still grow.
	shared int
}

// sharePending gives each pool its share of a cluster's unschedulable pods.
func sharePending(pools []*backend.Pool, inventory *kube.Inventory) []pendingShare {
	fitting, takers, hasRoom := make([][]kube.PendingPod, len(pools)), map[string]int{}, map[string]bool{}
	for i, pool := range pools {
		if pool.Suspended() || traitsUnknown(pool) || pool.Rules.Controlled && pool.State == backend.StateDeleting {
			continue
		}
		fitting[i] = inventory.Pending(*pool, pool.Members)
		// No autoscaler will grow a pool of fixed size, so it excuses no other.
		canGrow := growthLimitOf(pool) == noLimit && pool.Sizes.Autoscaling() != backend.Off
		for _, pod := range fitting[i] {
			takers[pod.Name]++
			hasRoom[pod.Name] = hasRoom[pod.Name] || canGrow && !turnedAway(pool, pod)
		}
	}
	return backend.Map(fitting, func(pods []kube.PendingPod) pendingShare {
		own := slices.DeleteFunc(pods, func(pod kube.PendingPod) bool { return takers[pod.Name] > 1 && hasRoom[pod.Name] })
		return pendingShare{own: own, shared: len(pods) - len(own)}
	})
}

// checkPending finds the pods that have waited on a pool for too long.
func checkPending(pool *backend.Pool, own []kube.PendingPod, c *clock) []finding {
	overdue := slices.DeleteFunc(slices.Clone(own), func(pod kube.PendingPod) bool { return !c.past(pod.Since, pendingGrace) })
	if len(overdue) == 0 {
		return nil
	}
	oldest, limit := slices.MinFunc(overdue, func(a, b kube.PendingPod) int { return a.Since.Compare(b.Since) }), growthLimitOf(pool)
	if limit == noLimit && slices.ContainsFunc(overdue, func(pod kube.PendingPod) bool { return turnedAway(pool, pod) }) {
		limit = atLimit
	}
	return []finding{podsUnschedulable{
		nodeFault: nodeFault{severity: severityOf(limit != noLimit), since: oldest.Since},
		pods:      backend.Map(overdue, func(pod kube.PendingPod) string { return pod.Name }),
		reason:    oldest.Reason, limit: limit, sizes: pool.Sizes, makeup: pool.Makeup, joining: len(pool.Inside.Joining),
	}}
}
