package ops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/kube"
	"pooldeck/backend/store"
)

// replacesRecalled is how far back in a pool's journal a replace looks for its own earlier work.
const replacesRecalled = 20

// machinesOf lists the machines that the cloud has in a pool and is not removing, each with its node.
func (r *Runner) machinesOf(ctx context.Context, pool *backend.Pool) (staying, all []kube.Node, err error) {
	report := r.fleet.AwaitNodes(ctx, pool)
	switch {
	case report.KubeErr != nil:
		return nil, nil, unusableCluster(report.KubeErr)
	case report.CloudErr != nil:
		return nil, nil, fmt.Errorf("the cloud did not list the pool's machines: %w", report.CloudErr)
	case !report.Placed:
		return nil, nil, fmt.Errorf("no machine could be drained first: %w", fleet.ErrUnplaced)
	}
	return slices.DeleteFunc(slices.Clone(report.Nodes), func(node kube.Node) bool { return node.Unlisted || node.Phase == backend.Leaving }), report.Nodes, nil
}

// earlierTurns gives the last turn that the journal has for each of a pool's
// machines, and those of them that belong to a replace that has just been cut short.
func (r *Runner) earlierTurns(pool *backend.Pool) (turns map[string]store.Replacement, cutShort []string, err error) {
	operations, err := r.store.Operations(store.Query{Pool: store.KeyOf(pool), Limit: replacesRecalled})
	turns = map[string]store.Replacement{}
	for _, operation := range slices.Backward(operations) {
		if operation.Action != backend.Replace {
			continue
		}
		cutShort = nil
		for _, turn := range operation.Replacements {
			if turn.Stage != "" {
				turns[turn.Machine] = turn
			}
			if turn.Stage != "" && operation.Outcome != store.Succeeded {
				cutShort = append(cutShort, turn.Machine)
			}
		}
	}
	return turns, cutShort, err
}

// planReplace makes a turn of each named machine. It takes up what an earlier
// replace left half done, so that the same command finishes it.
func (r *Runner) planReplace(ctx context.Context, step *Step) {
	staying, _, err := r.machinesOf(ctx, step.Pool)
	earlier, cutShort, journalErr := r.earlierTurns(step.Pool)
	if err = cmp.Or(err, journalErr); err != nil {
		step.refuse("%v", err)
		return
	}
	known := withRemoved(staying, earlier, cutShort)
	var chosen []kube.Node
	var done []string
	for _, typed := range step.Nodes {
		i, err := findNode(step.Ref, known, typed)
		if err != nil {
			step.refuse("%v", err)
			continue
		}
		node, former := known[i], earlier[known[i].ID]
		switch {
		case slices.ContainsFunc(step.replacements, func(turn store.Replacement) bool { return turn.Machine == node.ID }):
		case i < len(staying):
			chosen = append(chosen, staying[i])
			step.replacements = append(step.replacements, newTurn(step, staying[i], former))
		case former.Stage == store.Replaced:
			done = append(done, former.Label())
		default:
			step.replacements = slices.Insert(step.replacements, 0, former)
		}
	}
	if len(step.replacements) == 0 && step.possible() {
		step.Skipped = "already replaced: " + backend.Some(done)
	}
	step.describeReplace()
	if !step.possible() {
		return
	}
	if len(done) > 0 {
		step.warn("Already replaced, and left out: %s.", backend.Some(done))
	}
	if len(chosen) > 0 {
		r.previewReplace(ctx, step, chosen)
	}
}

// withRemoved adds the machines that the journal saw removed, so that a name
// typed again is never taken for a longer one. A successor can inherit a name,
// which while a replace is cut short still means the machine that went.
func withRemoved(staying []kube.Node, earlier map[string]store.Replacement, cutShort []string) []kube.Node {
	known := slices.Clone(staying)
	for _, id := range slices.Sorted(maps.Keys(earlier)) {
		turn := earlier[id]
		if !turn.Sent() && turn.Stage != store.Replaced || slices.ContainsFunc(staying, func(node kube.Node) bool { return node.ID == id }) {
			continue
		}
		gone := kube.Node{Node: backend.Node{ID: id, Name: turn.Node}}
		if heir := slices.IndexFunc(known, func(node kube.Node) bool { return node.Name == turn.Node }); heir >= 0 && slices.Contains(cutShort, id) {
			known[heir].Name = ""
		} else if heir >= 0 {
			gone.Name = ""
		}
		known = append(known, gone)
	}
	return known
}

func newTurn(step *Step, node kube.Node, former store.Replacement) store.Replacement {
	shrink := step.target.request.Shrink
	if former.Grown && !shrink && step.Pool.Wanted().Is(former.Size+1) {
		former.Stage = store.Growing
		return former
	}
	turn := store.Replacement{Machine: node.ID, Shrink: shrink}
	if node.Live != nil {
		turn.Node = node.Name
	}
	return turn
}

func (s *Step) describeReplace() {
	s.Nodes = texts(s.replacements, store.Replacement.Label)
	s.Summary = "replace " + strings.Join(texts(s.replacements, func(turn store.Replacement) string {
		if turn.Node == "" {
			return turn.Machine
		}
		return turn.Node + " (" + turn.Machine + ")"
	}), ", ")
	if s.possible() {
		s.Command = replaceCommand(s.Ref, s.replacements)
	}
	if !s.target.request.Shrink {
		return
	}
	s.Summary = "remove" + strings.TrimPrefix(s.Summary, "replace")
	for _, turn := range s.replacements {
		if s.After.Sizes.Desired.Known && !turn.Sent() {
			s.After.Sizes.Desired.N--
		}
	}
	s.Summary = strings.Join(slices.Concat([]string{s.Summary}, Changes(s.Before, s.After)), ", ")
}

// replaceCommand names machines by their ids, which no successor inherits.
func replaceCommand(pool backend.Ref, turns []store.Replacement) string {
	request := Request{
		Action: backend.Replace, Shrink: turns[len(turns)-1].Shrink,
		Nodes: texts(turns, func(turn store.Replacement) string { return turn.Machine }),
	}
	return target{ref: pool, request: request}.command()
}

func (r *Runner) previewReplace(ctx context.Context, step *Step, chosen []kube.Node) {
	pool, shrink := step.Pool, step.target.request.Shrink
	if reason := whyNotReplace(pool, shrink, len(chosen)); reason != "" {
		step.refuse("%s", reason)
		return
	}
	const successor = "wait for a Ready successor"
	growsFirst := pool.Rules.GrowsToReplace && !shrink
	if len(step.replacements) > 1 {
		step.Calls = []string{"for each node in turn, stopping at the first failure:"}
	}
	if growsFirst {
		step.Calls = append(step.Calls, "raise desired by one, and "+successor)
	}
	if slices.ContainsFunc(chosen, func(node kube.Node) bool { return node.Live != nil }) {
		step.Calls = append(step.Calls, "cordon the node, and evict its pods")
		step.warnOfDead(chosen)
	}
	step.warn("The machine is destroyed, with its local disks and emptyDir data. That cannot be undone.")
	for _, turn := range step.replacements {
		switch {
		case turn.Sent():
			step.warn("An earlier replace removed %s, and this one waits for the end of that first.", turn.Label())
		case turn.Grown:
			step.warn("An earlier replace has raised desired for the successor of %s, so this one does not.", turn.Label())
		case turn.Node == "":
			step.warn("%s has no node, so there is nothing to drain. Its successor may fail to join for the same reason.", turn.Machine)
		}
	}
	if i := slices.IndexFunc(pool.Issues, backend.Issue.PreventsGrowth); i >= 0 && !shrink {
		step.warn("A successor may not come: %s", pool.Issues[i].Headline())
	}
	r.previewChange(ctx, step, backend.Change{Action: backend.Replace, Pool: *pool, After: pool.Spec, Shrink: shrink, Machines: texts(chosen, kube.Node.Key)})
	if !shrink && !growsFirst {
		step.Calls = append(step.Calls, successor)
	}
}

// whyNotReplace says why a pool as it stands cannot lose count machines in the way asked, or "".
func whyNotReplace(pool *backend.Pool, shrink bool, count int) string {
	size, least := pool.Wanted().Or(pool.Total), pool.Sizes.Min.N
	switch {
	case pool.State == backend.StateUpdating && !pool.AddingNodes, pool.State == backend.StateCreating:
		return fmt.Sprintf("the pool is being changed (%s); try again when that ends", pool.Status)
	case !size.Known || !pool.Machines.Known:
		return "the cloud did not count the pool's machines"
	case pool.Sizes.AtZero():
		return "the pool asks for no nodes, so it has none to replace or to shrink by; resume it, or remove the machine in the cloud"
	case shrink && size.N-count < least:
		return fmt.Sprintf("that would leave %s, and the pool's min is %d; lower min first, or leave out --shrink", backend.Counted(size.N-count, "node"), least)
	case shrink:
	case pool.Sizes.Mode == backend.Autoscaled && size.N > least:
		return fmt.Sprintf("an autoscaled pool refills only to its min of %d, so no successor would start; add --shrink and leave it to the autoscaler, or raise min to %d first", least, size.N)
	case pool.Machines.N > size.N && !pool.Rules.GrowsToReplace:
		return fmt.Sprintf("the pool has %s and asks for %d, so no successor would start; let it settle, or scale it first", backend.Counted(pool.Machines.N, "machine"), size.N)
	}
	return ""
}
