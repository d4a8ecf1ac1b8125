package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

// JoinAdvice names the usual reasons that a running machine does not become a Ready node.
const JoinAdvice = "the node role has no access to the cluster, the subnets have no route to its API server, " +
	"or the user data, a label or the network plugin stops the kubelet"

// losses sorts by age the machines that are not Ready nodes.
type losses struct {
	joining []kube.Node
	// faltering have been not Ready for less than the grace, and dead for longer.
	faltering, dead  []kube.Node
	unjoined         []kube.Node
	unnamed, missing int

	deadSince, unjoinedSince, missingSince time.Time
}

func countLosses(pool *backend.Pool, called roll, known *dates, c *clock) losses {
	known = cmp.Or(known, &dates{})
	changed := latest(pool.Modified, pool.Created)
	l := losses{joining: slices.Clone(called.starting)}
	for _, node := range called.notReady {
		switch {
		case !c.past(earliest(bornBy(node), known.ByMachine[node.ID]), joinGrace):
			l.joining = append(l.joining, node)
		case !c.past(node.Live.Since, kube.NotReadyGrace):
			l.faltering = append(l.faltering, node)
		default:
			l.dead, l.deadSince = append(l.dead, node), earliest(l.deadSince, node.Live.Since)
		}
	}
	for _, machine := range called.absent {
		launched := cmp.Or(known.ByMachine[machine.ID], known.Others, changed)
		if slices.Contains(known.answer.machines, machine.Key()) && c.past(launched, joinGrace) {
			l.unjoined, l.unjoinedSince = append(l.unjoined, machine), earliest(l.unjoinedSince, launched)
		} else {
			l.joining = append(l.joining, machine)
		}
	}
	if unnamed := min(called.unnamed, known.answer.unnamed); unnamed > 0 {
		l.unnamed, l.unjoinedSince = overdue(unnamed, called, known.Batches, changed, c)
	}
	if count, moved := min(called.missing, known.answer.missing), latest(known.Latest, changed); count > 0 && c.past(moved, joinGrace) {
		l.missing, l.missingSince = count, moved
	}
	return l
}

// overdue counts the unnamed machines that no recent launch accounts for, and gives the latest that they can have started.
func overdue(unnamed int, called roll, batches []backend.Batch, changed time.Time, c *clock) (count int, since time.Time) {
	if len(batches) == 0 {
		batches = []backend.Batch{{At: changed}}
	}
	young, first := 0, c.now
	for _, batch := range batches {
		if c.past(batch.At, joinGrace) {
			since = batch.At
			break
		}
		if !batch.Size.Known {
			return 0, time.Time{}
		}
		young, first = young+batch.Size.N, batch.At
	}
	for _, node := range slices.Concat(called.ready, called.notReady) {
		if !node.Live.Registered.Before(first) {
			young--
		}
	}
	return max(unnamed-max(young, 0), 0), since
}

func (l losses) findings(pool *backend.Pool) []backend.Issue {
	lost := len(l.dead) + len(l.unjoined) + l.unnamed + l.missing
	if lost == 0 || !wantsNodes(pool) {
		return nil
	}
	wanted := pool.Wanted().Or(pool.Total).Or(backend.Known(pool.Ready.N + lost)).N
	if pool.Sizes.Mode == backend.Autoscaled {
		wanted = max(wanted, pool.Sizes.Min.N)
	}
	var found []backend.Issue
	if len(l.dead) > 0 {
		found = append(found, l.deadFinding(pool))
	}
	if len(l.unjoined)+l.unnamed > 0 {
		found = append(found, l.unjoinedFinding(pool))
	}
	if l.missing > 0 {
		found = append(found, backend.Issue{
			Code: "NodesMissing", Since: l.missingSince, Brief: backend.Counted(l.missing, "node") + " missing",
			Cause: fmt.Sprintf("Only %s of %d nodes are ready, and that has lasted too long for a normal start.", pool.Ready, wanted),
			Hint:  "Look at its events and nodes for a launch that hangs or a node that does not join.",
		})
	}
	// A dead node that has already been made up for is no loss of capacity.
	severity := severityOf(2*min(lost, wanted-pool.Ready.N) >= wanted)
	for i := range found {
		found[i].Severity, found[i].OfNodes = severity, true
	}
	return found
}

func severityOf(failing bool) backend.Health {
	if failing {
		return backend.HealthFailing
	}
	return backend.HealthWarning
}

func (l losses) deadFinding(pool *backend.Pool) backend.Issue {
	names := labelsOf(l.dead)
	issue := backend.Issue{
		Code: "NodesNotReady", Since: l.deadSince, Nodes: names, Message: l.dead[0].Live.Reason,
		Cause: fmt.Sprintf("%s not Ready: %s.", countedAre(len(names), "node"), backend.Some(names)),
		Brief: briefly(names) + " NotReady",
	}
	if pool.Ready.Is(0) && len(names) > 1 {
		issue.Hint = "Nodes that all go together usually share a cause: check the node role's access and the route to the API server. "
	}
	return offerReplace(issue, pool)
}

func (l losses) unjoinedFinding(pool *backend.Pool) backend.Issue {
	names, count := labelsOf(l.unjoined), len(l.unjoined)+l.unnamed
	issue := backend.Issue{
		Code: "NodesNotJoined", Since: l.unjoinedSince, Nodes: names,
		Cause: strings.TrimSuffix(fmt.Sprintf("%s running with no node in the cluster: %s", countedAre(count, "machine"), backend.Some(names)), ": ") + ".",
		Brief: backend.Counted(count, "machine") + " not joined",
		Hint:  "Likely causes: " + JoinAdvice + ".",
	}
	if pool.Ready.Is(0) && len(l.dead)+len(l.faltering) == 0 {
		issue.Hint += " If the source names a context for this cluster, check that it leads there."
	}
	if len(names) == 0 {
		return issue
	}
	issue.Hint += " "
	return offerReplace(issue, pool)
}

// offerReplace ends an issue's hint with the way to be rid of its nodes.
func offerReplace(issue backend.Issue, pool *backend.Pool) backend.Issue {
	them := "them"
	if len(issue.Nodes) == 1 {
		them = "it"
	}
	if pool.Rules.WhyNot(backend.Replace) != "" {
		issue.Hint += "Drain " + them + ", and terminate " + them + " in the cloud."
		return issue
	}
	issue.Hint, issue.Fix = issue.Hint+"Replace "+them+".", backend.Replace
	return issue
}

func countedAre(n int, noun string) string {
	if n == 1 {
		return "1 " + noun + " is"
	}
	return backend.Counted(n, noun) + " are"
}

// briefly names one node, without its domain, or counts several.
func briefly(names []string) string {
	if len(names) > 1 {
		return backend.Counted(len(names), "node")
	}
	return backend.ShortName(names[0])
}
