package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/kube"
)

func (r *Runner) liveNodes(ctx context.Context, pool *backend.Pool) ([]kube.Node, error) {
	report := r.fleet.AwaitNodes(ctx, pool)
	if report.KubeErr != nil {
		return nil, unusableCluster(report.KubeErr)
	}
	listed := slices.ContainsFunc(report.Nodes, func(node kube.Node) bool { return !node.Unlisted })
	live := slices.DeleteFunc(report.Nodes, func(node kube.Node) bool { return node.Live == nil })
	// Another cluster's pool of the same name has the same labels, and none of the machines.
	if listed && len(live) > 0 && !report.Matched {
		return nil, fleet.ErrUnmatched
	}
	return live, nil
}

func unusableCluster(err error) error {
	return fmt.Errorf("the cluster's Kubernetes API could not be used: %w", err)
}

// findNode gives the position of the node that typed names: by its instance id,
// its whole name, its name without the domain, or else any start of its name.
func findNode(pool backend.Ref, nodes []kube.Node, typed string) (int, error) {
	sought := strings.ToLower(strings.TrimSpace(typed))
	for _, names := range []func(id, name string) bool{
		func(id, name string) bool { return id == sought || name == sought },
		func(_, name string) bool { return strings.HasPrefix(name, sought+".") },
		func(_, name string) bool { return strings.HasPrefix(name, sought) },
	} {
		var found []int
		for i, node := range nodes {
			if sought != "" && names(strings.ToLower(node.ID), strings.ToLower(node.Name)) {
				found = append(found, i)
			}
		}
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			meant := backend.Map(found, func(i int) string { return candidate(nodes[i]) })
			return 0, fmt.Errorf("%q is ambiguous: it may be %s; give more of the name, or the instance id", shorten(typed), backend.Some(meant))
		}
	}
	return 0, fmt.Errorf("%q is not one of the pool's nodes; %s lists them", shorten(typed), commandLine("nodes", pool.String()))
}

func candidate(node kube.Node) string {
	if node.Phase == backend.Leaving {
		return node.Label() + " (" + node.ID + ", already removed)"
	}
	return strings.TrimSuffix(node.Label()+" ("+node.ID+")", " ()")
}

func (r *Runner) planNodes(ctx context.Context, step *Step) {
	nodes, err := r.liveNodes(ctx, step.Pool)
	if err != nil {
		step.refuse(errored.with(err))
		return
	}
	step.draftNodes(nodes)
}

// draftNodes keeps those of the named nodes that need the change.
func (s *Step) draftNodes(nodes []kube.Node) {
	var chosen []kube.Node
	for _, typed := range s.Nodes {
		i, err := findNode(s.Ref, nodes, typed)
		switch {
		case err != nil:
			s.refuse(errored.with(err))
		case slices.Contains(chosen, nodes[i]):
		case s.Action == backend.Drain || nodes[i].Live.Cordoned != (s.Action == backend.Cordon):
			chosen = append(chosen, nodes[i])
		}
	}
	names := backend.Map(chosen, kube.Node.Label)
	if len(names) == 0 && s.possible() {
		s.Skipped = skipNodesSame.with(string(s.Action))
	}
	s.setNodes(names)
	s.Calls = []string{fmt.Sprintf("patch %s: unschedulable=%t", backend.Counted(len(names), "node"), s.Action != backend.Uncordon)}
	if s.Action == backend.Drain {
		s.Calls = append(s.Calls, "evict their pods")
		s.warn(warnDrain)
		s.warnOfDead(chosen)
	}
}

func (s *Step) warnOfDead(nodes []kube.Node) {
	dead := slices.DeleteFunc(slices.Clone(nodes), func(node kube.Node) bool { return node.Live == nil || !node.Live.Dead() })
	if len(dead) > 0 {
		s.warn(warnDeadNodes.with(backend.Some(backend.Map(dead, kube.Node.Label)), backend.Plural(len(dead), "is", "are")))
	}
}

func (r *Runner) planDrainFirst(ctx context.Context, step *Step) {
	if reason := step.Pool.Rules.WhyNot(backend.Drain); reason != "" {
		step.warn(warnNotDrained.with(reason))
		return
	}
	if step.Pool.Rules.Controlled {
		step.warn(warnNotDrained.with("its controller does that, once no new node can start"))
		return
	}
	nodes, err := r.liveNodes(ctx, step.Pool)
	if err != nil {
		step.refuse(refuseUndrainable.with(err))
		return
	}
	step.Nodes = backend.Map(nodes, func(node kube.Node) string { return node.Name })
	if len(nodes) > 0 {
		step.Calls = append(step.Calls, "drain "+backend.Counted(len(nodes), "node"))
		step.warn(warnDrainFirst)
		step.warnOfDead(nodes)
	}
}
