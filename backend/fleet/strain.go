package fleet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

// leavingGrace is how long a cloud may take to drain and stop a machine.
const leavingGrace = 15 * time.Minute

var pressureHints = map[string]string{
	"DiskPressure":       "Find what fills the disk: images, logs or emptyDir volumes. ",
	"MemoryPressure":     "Find the pods that use more memory than they request. ",
	"PIDPressure":        "Find the pod that leaks processes. ",
	"NetworkUnavailable": "Look at the network plugin's pod there. ",
}

// strainFindings are about nodes that are Ready, and of little use all the same.
func strainFindings(pool *backend.Pool, ready []kube.Node) (found []backend.Issue) {
	for _, node := range ready {
		for _, condition := range node.Live.Pressure {
			i := slices.IndexFunc(found, func(issue backend.Issue) bool { return issue.Code == condition })
			if i < 0 {
				i, found = len(found), append(found, backend.Issue{Severity: backend.HealthWarning, Code: condition, Hint: pressureHints[condition], OfNodes: true})
			}
			found[i].Nodes, found[i].Since = append(found[i].Nodes, node.Label()), earliest(found[i].Since, node.Live.PressureSince)
		}
	}
	for i, issue := range found {
		issue.Cause = fmt.Sprintf("%s reporting %s: %s.", countedAre(len(issue.Nodes), "node"), issue.Code, backend.Some(issue.Nodes))
		issue.Brief = briefly(issue.Nodes) + " " + issue.Code
		found[i] = offerReplace(issue, pool)
	}
	if len(ready) > 0 && wantsNodes(pool) && !slices.ContainsFunc(ready, func(node kube.Node) bool { return !node.Live.Cordoned }) {
		found = append(found, backend.Issue{
			Severity: backend.HealthWarning, Code: "NodesCordoned", Nodes: labelsOf(ready), OfNodes: true,
			Cause: "No node can take a pod: every Ready one is cordoned.", Brief: "every node is cordoned",
			Hint: "Uncordon them, unless they are being drained.", Fix: backend.Uncordon,
		})
	}
	return found
}

// outlivers is about the machines and nodes of a pool that is suspended.
func outlivers(pool *backend.Pool, strays int, c *clock) []backend.Issue {
	if pool.Suspension == nil || !pool.Suspension.Holds || !pool.Sizes.AtZero() {
		return nil
	}
	left, noun := pool.Total.N, "machine"
	if left == 0 && pool.ReadyFrom == backend.ByCluster {
		left, noun = pool.Ready.N+strays, "Ready node"
	}
	suspended := pool.Suspension.Record.At
	staying := pool.Machines.N > 0 && pool.State != backend.StateUpdating
	if left == 0 || !staying && !c.past(suspended, leavingGrace) {
		return nil
	}
	issue := backend.Issue{
		Severity: backend.HealthWarning, Code: "NodesOutliveSuspend", Since: suspended, OfNodes: true,
		Cause: fmt.Sprintf("The pool is suspended, yet still has %s", backend.Counted(left, noun)),
		Brief: backend.Counted(left, noun) + " left running",
	}
	switch holds := pool.Holds(); {
	case holds != "":
		issue.Cause, issue.Hint = issue.Cause+", kept by "+holds, "Lift that in the cloud, and they go; until then they are billed."
	case strings.HasSuffix(noun, "node"):
		issue.Hint = "Their machines are stuck or have left the pool: find them in the cloud, by the instance ids among its nodes."
	case pool.Machines.Is(0):
		issue.Hint = "They are stopping, and a lifecycle hook or a drain holds them: look through its events."
	default:
		issue.Hint = "The cloud gives no reason: look through its events."
	}
	issue.Cause += "."
	return []backend.Issue{issue}
}
