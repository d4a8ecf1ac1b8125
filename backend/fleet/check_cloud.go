package fleet

import (
	"strings"

	"pooldeck/backend"
)

// Kubernetes supports kubelets up to three minor versions behind, so a
// pool at three blocks the next upgrade.
const versionsBehind = 3

// checkSizes finds what the cloud calls healthy and is not.
func checkSizes(pool *backend.Pool) (found []finding) {
	if pool.KnownAutoscaled() && !pool.Asleep && pool.Sizes.Min.N < pool.Sizes.Max.N && pool.AtMax() {
		found = append(found, pinnedAtMax{pool.Sizes})
	}
	suspension := pool.Suspension
	switch {
	case suspension == nil:
	case suspension.Fault != "":
		found = append(found, recordUnreadable{suspension.Fault, pool.RecordText})
	case suspension.Holds && !pool.AtZero() && pool.State != backend.StateUpdating:
		found = append(found, suspendedButRunning{pool.Sizes, pool.Halfway()})
	}
	return found
}

// checkDue leaves alone a pool that is being changed, which is how a resume looks.
func checkDue(pool *backend.Pool, c *clock) []finding {
	if until := pool.SuspendedUntil(); !until.IsZero() && c.past(until, 0) && pool.State != backend.StateUpdating {
		return []finding{suspendOverdue{until}}
	}
	return nil
}

// checkAgainstCluster finds nothing if the cluster is nil.
func checkAgainstCluster(pool *backend.Pool, cluster *backend.Cluster) (found []finding) {
	if cluster == nil {
		return nil
	}
	if cluster.Health == backend.HealthFailing {
		found = append(found, clusterInTrouble{cluster.Issues[0]})
	}
	ours, theirs := minorVersion(pool.Version), minorVersion(cluster.Version)
	if ours > 0 && theirs-ours >= versionsBehind {
		found = append(found, versionSkew{pool.Version, cluster.Version, theirs - ours})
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
