package fleet

import (
	"fmt"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

const (
	// pendingGrace gives an autoscaler its time.
	pendingGrace = 2 * time.Minute
	pendingCode  = "PodsUnschedulable"
)

// blamePools counts each unschedulable pod against the pools that would take
// it, unless there are several and one of them can still grow.
func blamePools(pools []*backend.Pool, inventory *kube.Inventory, c *clock) {
	type takers struct {
		count   int
		canGrow bool
	}
	fitting, byPod := make([][]kube.PendingPod, len(pools)), map[string]takers{}
	for i, pool := range pools {
		if pool.Suspended() {
			continue
		}
		fitting[i] = inventory.Pending(*pool, pool.Members)
		// No autoscaler will grow a pool of fixed size, so it excuses no other.
		canGrow := whyStuck(pool) == "" && pool.Sizes.Mode != backend.Fixed
		for _, pod := range fitting[i] {
			byPod[pod.Name] = takers{byPod[pod.Name].count + 1, byPod[pod.Name].canGrow || canGrow}
		}
	}
	for i, pool := range pools {
		var overdue []kube.PendingPod
		pool.Inside.Pending = backend.Known(0)
		for _, pod := range fitting[i] {
			if taken := byPod[pod.Name]; taken.count > 1 && taken.canGrow {
				pool.Inside.Shared++
				continue
			}
			pool.Inside.Pending.N++
			if c.past(pod.Since, pendingGrace) {
				overdue = append(overdue, pod)
			}
		}
		if len(overdue) > 0 {
			finding := pendingFinding(pool, overdue)
			pool.Issues = slices.DeleteFunc(slices.Clone(pool.Issues), func(issue backend.Issue) bool { return issue.Code == pinnedCode })
			addIssues(pool, []backend.Issue{finding})
		}
	}
}

func launchesFail(pool *backend.Pool) bool {
	return slices.ContainsFunc(pool.Issues, backend.Issue.PreventsGrowth)
}

// whyStuck completes "the pool …", or is "" if the pool can grow.
func whyStuck(pool *backend.Pool) string {
	size := pool.Sizes.Desired.Or(pool.Total)
	switch {
	case pool.State == backend.StateDeleting:
		return "is being deleted"
	case launchesFail(pool):
		return "cannot launch nodes"
	case pool.Sizes.Max.Known && size.Known && size.N >= pool.Sizes.Max.N:
		return "is at its max of " + pool.Sizes.Max.String()
	}
	return ""
}

func pendingFinding(pool *backend.Pool, pods []kube.PendingPod) backend.Issue {
	oldest := slices.MinFunc(pods, func(a, b kube.PendingPod) int { return a.Since.Compare(b.Since) })
	stuck := whyStuck(pool)
	issue := backend.Issue{
		Severity: severityOf(stuck != ""), Code: pendingCode, Message: oldest.Reason, Since: oldest.Since, OfNodes: true,
		Cause: fmt.Sprintf("%s cannot be scheduled, and the pool %s.", backend.Counted(len(pods), "pod"), stuck),
		Brief: backend.Counted(len(pods), "pod") + " pending",
	}
	for _, pod := range pods {
		issue.Pods = append(issue.Pods, pod.Name)
	}
	switch {
	case stuck == "":
		issue.Cause = fmt.Sprintf("%s cannot be scheduled, and would fit a new node of this pool.", backend.Counted(len(pods), "pod"))
		issue.Hint, issue.Fix = "Scale it up or, if an autoscaler should have, look at the autoscaler's log.", backend.Scale
	case launchesFail(pool), pool.State == backend.StateDeleting:
		issue.Hint = "Mend what stops it from growing, or give the pods another pool."
	default:
		issue.Brief = "at max, " + issue.Brief
		issue.Hint, issue.Fix = "To let it grow, raise max; if no autoscaler runs, raise desired too.", backend.Scale
	}
	return issue
}
