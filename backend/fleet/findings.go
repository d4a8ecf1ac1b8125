package fleet

import (
	"cmp"
	"fmt"
	"strings"

	"pooldeck/backend"
)

// Kubernetes supports kubelets up to three minor versions behind, so a
// pool at three blocks the next upgrade.
const versionsBehind = 3

const pinnedCode = "PinnedAtMax"

// poolFindings are what the cloud calls healthy and is not.
func poolFindings(pool *backend.Pool) []backend.Issue {
	var found []backend.Issue
	warn := func(code, brief, cause, hint string, fix backend.Action) {
		found = append(found, backend.Issue{Severity: backend.HealthWarning, Code: code, Brief: brief, Cause: cause, Hint: hint, Fix: fix})
	}
	if pinnedAtMax(pool) {
		warn(pinnedCode, "at max", fmt.Sprintf("The pool is at its maximum of %s nodes, so an autoscaler cannot add more.", pool.Sizes.Max),
			"If pods are pending, raise max.", backend.Scale)
	}
	suspension := pool.Suspension
	switch {
	case suspension == nil:
	case suspension.Fault != "":
		warn("SuspendRecordUnreadable", "suspend record unreadable", "The suspend record in the cloud cannot be used: "+suspension.Fault+".",
			"Resume with the sizes given explicitly.", backend.Resume)
		found[len(found)-1].Message = pool.RecordText
	case suspension.Holds && !pool.Sizes.AtZero() && pool.State != backend.StateUpdating:
		warn("SuspendedButRunning", "suspended, but woken", fmt.Sprintf("The pool is suspended, yet asks for %s nodes: an autoscaler or a person has woken it.", pool.Sizes.Desired),
			"Suspend the pool that runs the autoscaler, then this one again; or resume it.", backend.Suspend)
	}
	return found
}

// pinnedAtMax asks for a pool that is known to be autoscaled. A bounded one at
// its maximum is as often one that people size by hand.
func pinnedAtMax(pool *backend.Pool) bool {
	sizes := pool.Sizes
	autoscaled := sizes.Mode == backend.Autoscaled || pool.Unpinned
	nodes := sizes.Desired.Or(pool.Total)
	return autoscaled && !pool.Asleep && sizes.Max.Known && sizes.Min.N < sizes.Max.N && nodes.Known && nodes.N >= sizes.Max.N
}

func clusterFindings(pool *backend.Pool, cluster *backend.Cluster) []backend.Issue {
	if cluster == nil {
		return nil
	}
	var found []backend.Issue
	if cluster.Health == backend.HealthFailing {
		worst := cluster.Issues[0]
		found = append(found, backend.Issue{
			Severity: backend.HealthWarning, Code: "ClusterInTrouble", Message: worst.Message, Since: worst.Since, OrEarlier: worst.OrEarlier,
			Cause: "Its cluster is in trouble: " + cmp.Or(worst.Cause, worst.Code),
			Hint:  cmp.Or(worst.Hint, "Mend the cluster first."),
		})
	}
	ours, theirs := minorVersion(pool.Version), minorVersion(cluster.Version)
	if ours > 0 && theirs-ours >= versionsBehind {
		found = append(found, backend.Issue{
			Severity: backend.HealthWarning, Code: "VersionSkew", Brief: fmt.Sprintf("%d minor versions behind", theirs-ours),
			Cause: fmt.Sprintf("The pool runs Kubernetes %s, %d minor versions behind its control plane's %s.", pool.Version, theirs-ours, cluster.Version),
			Hint:  "Upgrade the pool before the control plane moves again.",
		})
	}
	return found
}

// minorVersion reads 1.31, v1.31.2 or 1.31.1-aliyun.1; it is 0 for anything else.
func minorVersion(version string) int {
	minor := 0
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(version, "v"), "1."); ok {
		for i := 0; i < min(len(rest), 3) && rest[i] >= '0' && rest[i] <= '9'; i++ {
			minor = minor*10 + int(rest[i]-'0')
		}
	}
	return minor
}
