package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/store"
)

// arrivalGrace is how long a taint or label may reach no further node. A cloud
// may leave them to the nodes that it makes next.
const arrivalGrace = 2 * time.Minute

// ShowsOnNodes reports whether the cluster has something to say of how an operation went.
func ShowsOnNodes(op *store.Operation) bool {
	if op.Action == backend.SetTaints || op.Action == backend.SetLabels {
		return true
	}
	fewestBefore, mostBefore := op.Before.Sizes.Nodes()
	fewest, most := op.After.Sizes.NodesAfter(op.Action)
	moves := fewest != fewestBefore || most != mostBefore || op.Before.Asleep
	return (op.Action.Resizes() || makesPool(op.Action)) && moves && !op.After.Asleep
}

func grows(op *store.Operation) bool {
	fewestBefore, _ := op.Before.Sizes.Nodes()
	fewest, _ := op.After.Sizes.NodesAfter(op.Action)
	return ShowsOnNodes(op) && (fewest.N > fewestBefore.N || op.Before.Asleep)
}

// noteDown finds the machines that a pool's growth need not wait for.
func (j *job) noteDown(ctx context.Context) {
	if !grows(&j.op) {
		return
	}
	j.progress("looking at the nodes")
	pool, err := j.step.Pool, error(nil)
	if !makesPool(j.op.Action) && time.Since(pool.Seen) > time.Second {
		if pool, err = j.fleet.ReadPool(ctx, j.op.Ref); err != nil {
			return // the last check meets the same, and with nothing excused no outcome is false
		}
	}
	seen := j.fleet.ConfirmWithAges(ctx, pool)
	switch j.op.ClusterAnswered = seen.Inside != nil; {
	case makesPool(j.op.Action), pool.Sizes.AtZero():
	case seen.Inside != nil:
		j.op.Down, j.op.UnnamedDown = seen.Inside.Down, seen.Inside.UnnamedDown
	default:
		j.op.UnnamedDown = max(pool.Machines.N-pool.Ready.N, 0)
	}
}

// excused counts the machines that were down before the write, and still are.
func excused(op *store.Operation, pool *backend.Pool) int {
	if pool.Inside == nil {
		return min(op.UnnamedDown+len(op.Down), max(pool.Machines.N-pool.Ready.N, 0))
	}
	count := min(op.UnnamedDown, pool.Inside.Unnamed)
	for _, key := range slices.Concat(pool.Inside.Down, pool.Inside.Joining) {
		if slices.Contains(op.Down, key) {
			count++
		}
	}
	return count
}

// judgeNodes is Succeeded once the nodes match a write that the pool shows.
func (j *job) judgeNodes(seen fleet.Confirmed, busy bool) verdict {
	op, pool := &j.op, seen.Pool
	if !ShowsOnNodes(op) {
		return verified(backend.ByCloud, "")
	}
	edits := op.Action == backend.SetTaints || op.Action == backend.SetLabels
	var standing verdict
	if edits {
		standing = j.judgeArrival(seen, busy)
	} else {
		standing = j.judgeCounts(pool)
	}
	switch {
	case standing.outcome != store.Succeeded, pool.Inside != nil, !pool.HasNodes():
	case (edits || grows(op)) && op.ClusterAnswered && !j.source.CloudOnly:
		return verdictOf(store.Running, "the cloud has done its part, and %s", unheard(pool))
	default:
		standing.unheard = true
		standing.text = strings.TrimPrefix(standing.text+"; ", "; ") + "by the cloud's word alone, since " + unheard(pool)
	}
	return standing
}

func unheard(pool *backend.Pool) string {
	if pool.Unasked == nil {
		return "the cluster has not answered"
	}
	return "the cluster could not be asked: " + pool.Unasked.Message
}

func (j *job) judgeCounts(pool *backend.Pool) verdict {
	op := &j.op
	_, mostBefore := op.Before.Sizes.Nodes()
	fewest, most := op.After.Sizes.NodesAfter(op.Action)
	down, enough := excused(op, pool), pool.Machines.Or(pool.Total)
	if grows(op) && pool.Ready.Known {
		enough = backend.Known(pool.Ready.N + down)
	}
	left := max(pool.Total.N, pool.Ready.N) - most.N
	switch {
	case !pool.Ready.Known && !pool.Total.Known:
		if j.task.State == backend.TaskUnseen || len(pool.Gaps) > 0 {
			j.warn("The pool's nodes could not be counted, so only its sizes were checked.")
		}
		return verified(backend.ByCloud, "")
	case enough.Known && enough.N < fewest.N:
		if cause := failingSince(pool, op.SentAt.Truncate(time.Second)); cause != "" {
			return verdictOf(store.Failed, "the sizes are set, and only %s of %s nodes are ready: %s", pool.Ready, fewest, cause)
		}
		return verdict{outcome: store.Running, text: tally(pool, fewest.N, down), overdue: shortfall(pool, fewest.N, down)}
	case most.Known && left > 0 && (!mostBefore.Known || most.N < mostBefore.N):
		going := verdictOf(store.Running, "%s still to go", backend.Counted(left, "node"))
		if holds := pool.Holds(); holds != "" {
			going.text += ", kept by " + holds
		}
		return going
	}
	return verified(pool.ReadyFrom, tally(pool, fewest.N, down))
}

// tally reads like "5 machines · 4 Ready · 1 joining".
func tally(pool *backend.Pool, wanted, excused int) string {
	if pool.Inside == nil {
		return fmt.Sprintf("%s of %d nodes ready", backend.ReadyText(pool.Ready, pool.ReadyFrom), wanted)
	}
	var parts []string
	if pool.Machines.Known {
		parts = append(parts, backend.Counted(pool.Machines.N, "machine"))
	}
	parts = append(parts, pool.Ready.String()+" Ready")
	running := pool.Machines.Or(backend.Known(pool.Ready.N + len(pool.Inside.Down) + len(pool.Inside.Joining))).N
	add := func(count int, word string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, word))
		}
	}
	unready := running - pool.Ready.N - excused
	down := max(min(len(pool.Inside.Down)+pool.Inside.UnnamedDown-excused, unready), 0)
	add(unready-down, "joining")
	add(wanted-running, "to come")
	add(down, "down")
	add(excused, "down beforehand")
	return strings.Join(parts, " · ")
}

// shortfall says what a pool has in place of the nodes that it should have, and why that may be.
func shortfall(pool *backend.Pool, wanted, down int) string {
	if pool.Inside == nil {
		return tally(pool, wanted, down) + ", by the cloud's count"
	}
	text := fmt.Sprintf("%s, and %d wanted", backend.Counted(pool.Ready.N, "Ready node"), wanted)
	if pool.Machines.Known {
		text = backend.Counted(pool.Machines.N, "machine") + ", " + text
	}
	if !pool.Machines.Known || pool.Machines.N > pool.Ready.N+down {
		return text + "; likely causes: " + fleet.JoinAdvice
	}
	return text + "; the cloud has not started the rest, and its events may say why"
}

func (j *job) judgeArrival(seen fleet.Confirmed, busy bool) verdict {
	if seen.Inside == nil {
		return verified(backend.ByCloud, "")
	}
	if len(seen.ReadyNodes) == 0 {
		return verified(backend.ByCloud, "the pool has no live node for it to arrive on")
	}
	var without []string
	for _, node := range seen.ReadyNodes {
		held := backend.Spec{Labels: node.Live.Labels}
		for _, taint := range node.Live.Taints {
			held.Taints = append(held.Taints, taint.Taint)
		}
		if !readsBack(&j.op, held) {
			without = append(without, node.Name)
		}
	}
	arrived := len(seen.ReadyNodes) - len(without)
	text := fmt.Sprintf("arrived on %d of %s", arrived, backend.Counted(len(seen.ReadyNodes), "live node"))
	if len(without) == 0 {
		return verified(backend.ByCluster, text)
	}
	if busy || arrived != j.arrived || j.arrivedAt.IsZero() {
		j.arrived, j.arrivedAt = arrived, time.Now()
	} else if time.Since(j.arrivedAt) >= arrivalGrace {
		j.op.Deadline = time.Now()
	}
	return verdict{outcome: store.Running, text: text, overdue: fmt.Sprintf(
		"the pool has the change, which has %s; the cloud may leave it to new nodes, so replace %s, or change them with kubectl", text, backend.Some(without))}
}
