package ops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/kube"
	"pooldeck/backend/store"
)

// replacesRecalled is how far back in a pool's journal a replace looks for its own earlier work.
const replacesRecalled = 20

// machinesOf lists the machines that the cloud has in a pool, each with its
// node: those that it is not removing, and all of them.
func (r *Runner) machinesOf(ctx context.Context, pool *backend.Pool) (staying, all []kube.Node, err error) {
	report := r.fleet.AwaitNodes(ctx, pool)
	switch {
	case report.KubeErr != nil:
		return nil, nil, unusableCluster(report.KubeErr)
	case report.PodsErr != nil:
		return nil, nil, fmt.Errorf("no node could be drained first: %w", report.PodsErr)
	case report.CloudErr != nil:
		return nil, nil, fmt.Errorf("the cloud did not list the pool's machines: %w", report.CloudErr)
	case !report.Placed:
		return nil, nil, fmt.Errorf("no node could be drained first: %w", fleet.ErrUnplaced)
	}
	return slices.DeleteFunc(slices.Clone(report.Nodes), func(node kube.Node) bool { return !stays(node) }), report.Nodes, nil
}

func stays(node kube.Node) bool { return !node.Unlisted && node.Phase != backend.Leaving }

// history is what the journal has of a pool's earlier replaces, by machine.
type history struct {
	turns map[string]store.Replacement
	// cutShort belong to the last replace, which did not succeed.
	cutShort []string
	// awaited have been removed, and their successors not yet seen.
	awaited []string
}

func (r *Runner) historyOf(pool *backend.Pool) (history, error) {
	operations, err := r.store.Operations(store.Query{Pool: store.KeyOf(pool), Limit: replacesRecalled})
	past := history{turns: map[string]store.Replacement{}}
	for _, operation := range slices.Backward(operations) {
		switch {
		case operation.Phase == store.Queued: // it holds only copies of earlier turns
		case operation.Action == backend.Replace:
			past.add(&operation)
		case operation.Action.Resizes() && operation.MayHaveLanded():
			// Whatever its size is now, someone has chosen it since.
			maps.DeleteFunc(past.turns, func(_ string, turn store.Replacement) bool {
				return turn.Grown && !turn.Sent() && turn.Stage != store.Replaced
			})
		}
	}
	return past, err
}

func (h *history) add(operation *store.Operation) {
	h.cutShort = nil
	for _, turn := range operation.Replacements {
		if turn.Stage == "" {
			continue
		}
		if operation.Outcome != store.Succeeded {
			h.cutShort = append(h.cutShort, turn.Machine)
		}
		if h.turns[turn.Machine].Stage == store.Replaced {
			continue
		}
		h.turns[turn.Machine] = turn
		h.awaited = slices.DeleteFunc(h.awaited, func(id string) bool { return id == turn.Machine })
		// A replace that failed for want of a successor has ended, and the pool is still a node short.
		owed := !turn.Shrink && time.Since(operation.At) < longestUnsettled
		if turn.Sent() && (owed || !operation.Finished) {
			h.awaited = append(h.awaited, turn.Machine)
		}
	}
}

// planReplace makes a turn of each named machine. It takes up what an earlier
// replace left half done, so that the same command finishes it.
func (r *Runner) planReplace(ctx context.Context, step *Step) {
	staying, _, err := r.machinesOf(ctx, step.Pool)
	past, journalErr := r.historyOf(step.Pool)
	if err = cmp.Or(err, journalErr); err != nil {
		step.refuse("%v", err)
		return
	}
	chosen, done := step.chooseTurns(staying, past)
	step.removes = texts(chosen, kube.Node.Key)
	// One node at a time holds across commands too. One that is not Ready costs nothing more.
	if slices.ContainsFunc(chosen, kube.Node.Ready) {
		for _, id := range past.awaited {
			step.addTurn(past.turns[id])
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
	step.warnOfTurns()
	if len(chosen) > 0 {
		r.previewReplace(ctx, step, chosen)
	}
}

// chooseTurns gives the named machines that may yet be removed, and names those that have been replaced.
func (s *Step) chooseTurns(staying []kube.Node, past history) (chosen []kube.Node, done []string) {
	known := withRemoved(staying, past.turns, past.cutShort)
	for _, typed := range s.Nodes {
		i, err := findNode(s.Ref, known, typed)
		if err != nil {
			s.refuse("%v", err)
			continue
		}
		// A cloud can go on listing a machine that it has agreed to remove.
		switch former := past.turns[known[i].ID]; {
		case former.Sent() && former.Shrink != s.target.request.Shrink:
			s.refuse("an earlier replace has sent the removal of %s, and --shrink cannot be changed now; `%s` sees it through, and scale sets the size",
				former.Label(), replaceCommand(s.Ref, []store.Replacement{former}))
		case former.Stage == store.Replaced:
			done = append(done, former.Label())
		case former.Sent():
			if s.addTurn(former) && former.Stage == store.Removing && i < len(staying) {
				chosen = append(chosen, staying[i])
			}
		case s.addTurn(newTurn(s, staying[i], former)):
			chosen = append(chosen, staying[i])
		}
	}
	return chosen, done
}

// addTurn reports whether the turn is new to the step. Those that are under way go first.
func (s *Step) addTurn(turn store.Replacement) bool {
	if slices.ContainsFunc(s.replacements, func(other store.Replacement) bool { return other.Machine == turn.Machine }) {
		return false
	}
	if turn.Sent() || turn.Grown {
		s.replacements = slices.Insert(s.replacements, 0, turn)
	} else {
		s.replacements = append(s.replacements, turn)
	}
	return true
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
		gone := kube.Node{Node: backend.Node{ID: id, Name: turn.Node, Phase: backend.Leaving}}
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

// whyNotReplace says why a pool as it stands cannot lose count machines in the way asked, or "".
func whyNotReplace(pool *backend.Pool, shrink bool, count int) string {
	size, least := pool.Wanted().Or(pool.Total), pool.Sizes.Min.N
	switch {
	case pool.State == backend.StateUpdating && !pool.AddingNodes, pool.State == backend.StateCreating:
		return fmt.Sprintf("the pool is being changed (%s); try again when that ends", pool.Status)
	case !pool.Sizes.CountsNodes():
		return "the pool's size is not a number of nodes, so a successor could not be told; drain the node, and remove its machine in the cloud"
	case !size.Known || !pool.Machines.Known:
		return "the cloud did not count the pool's machines"
	case pool.Sizes.AtZero():
		return "the pool asks for no nodes, so it has none to replace or to shrink by; resume it, or remove the machine in the cloud"
	case shrink && size.N-count < least:
		return fmt.Sprintf("that would leave %s, and the pool's min is %d; lower min first, or leave out --shrink", backend.Counted(size.N-count, "node"), least)
	case shrink:
	case !pool.Sizes.HasDesired() && size.N > least:
		return fmt.Sprintf("an autoscaled pool refills only to its min of %d, so no successor would start; add --shrink and leave it to the autoscaler, or raise min to %d first", least, size.N)
	case pool.Machines.N > size.N && !pool.Rules.GrowsToReplace:
		return fmt.Sprintf("the pool has %s and asks for %d, so no successor would start; let it settle, or scale it first", backend.Counted(pool.Machines.N, "machine"), size.N)
	}
	return ""
}
