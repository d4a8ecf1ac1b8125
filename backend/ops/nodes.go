package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/backend/store"
)

func (r *Runner) liveNodes(ctx context.Context, pool *backend.Pool) ([]kube.Node, error) {
	report := r.fleet.AwaitNodes(ctx, pool)
	if report.KubeErr != nil {
		return nil, unusableCluster(report.KubeErr)
	}
	return slices.DeleteFunc(report.Nodes, func(node kube.Node) bool { return node.Live == nil }), nil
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
			meant := texts(found, func(i int) string { return candidate(nodes[i]) })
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

// planNodes keeps those of the named nodes that need the change.
func (r *Runner) planNodes(ctx context.Context, step *Step) {
	nodes, err := r.liveNodes(ctx, step.Pool)
	if err != nil {
		step.refuse("%v", err)
		return
	}
	var chosen []kube.Node
	for _, typed := range step.Nodes {
		i, err := findNode(step.Ref, nodes, typed)
		switch {
		case err != nil:
			step.refuse("%v", err)
		case slices.Contains(chosen, nodes[i]):
		case step.Action == backend.Drain || nodes[i].Live.Cordoned != (step.Action == backend.Cordon):
			chosen = append(chosen, nodes[i])
		}
	}
	names := texts(chosen, kube.Node.Label)
	if len(names) == 0 && step.possible() {
		step.Skipped = "the nodes are already " + string(step.Action) + "ed"
	}
	step.setNodes(names)
	step.Calls = []string{fmt.Sprintf("patch %s: unschedulable=%t", backend.Counted(len(names), "node"), step.Action != backend.Uncordon)}
	if step.Action == backend.Drain {
		step.Calls = append(step.Calls, "evict their pods")
		step.warn("%s", drainWarning)
		step.warnOfDead(chosen)
	}
}

func (s *Step) warnOfDead(nodes []kube.Node) {
	dead := slices.DeleteFunc(slices.Clone(nodes), func(node kube.Node) bool { return node.Live == nil || !node.Live.Dead() })
	if len(dead) > 0 {
		s.warn("%s, and can never confirm that a pod has stopped. Pods there are evicted and not waited for; "+
			"a StatefulSet's start again only once the node is gone.", areDead(texts(dead, kube.Node.Label)))
	}
}

func areDead(nodes []string) string {
	if len(nodes) == 1 {
		return nodes[0] + " is dead"
	}
	return backend.Some(nodes) + " are dead"
}

const drainWarning = "Draining waits for disruption budgets. Pods lose their emptyDir data, and the nodes stay cordoned whatever the result."

func (r *Runner) planDrainFirst(ctx context.Context, step *Step) {
	if reason := step.Pool.Rules.WhyNot(backend.Drain); reason != "" {
		step.warn("It is not drained first: %s.", reason)
		return
	}
	nodes, err := r.liveNodes(ctx, step.Pool)
	if err != nil {
		step.refuse("%v; suspend without --drain, or mend the access", err)
		return
	}
	if step.Nodes = texts(nodes, func(node kube.Node) string { return node.Name }); len(nodes) > 0 {
		step.Calls = append(step.Calls, "drain "+backend.Counted(len(nodes), "node"))
		step.warn("%s If it does not finish, the pool is not suspended.", drainWarning)
		step.warnOfDead(nodes)
	}
}

func (j *job) drainFirst(ctx context.Context) error {
	if len(j.op.Nodes) == 0 {
		return nil
	}
	step, err := j.lastCheck(ctx, j.step)
	if err != nil {
		return err
	}
	// Nodes may have come and gone while the suspend waited for its turn.
	nodes, err := j.liveNodes(ctx, step.Pool)
	if err != nil {
		return err
	}
	j.op.Nodes = texts(nodes, func(node kube.Node) string { return node.Name })
	if _, err := j.changeNodes(ctx, backend.Drain, store.Draining); err != nil {
		return fmt.Errorf("the pool was not suspended, because it could not be drained: %w", err)
	}
	return nil
}

func leftCordoned(op *store.Operation) string {
	return "Nodes may be left cordoned; this opens them: " + commandLine(slices.Concat([]string{"uncordon", op.Ref.String()}, op.Nodes)...)
}

func (j *job) changeNodes(ctx context.Context, action backend.Action, phase store.Phase) (evidence string, err error) {
	client, err := j.fleet.Kube(ctx, j.op.Ref)
	if err != nil {
		return "", err
	}
	j.op.SentAt = time.Now()
	if err := j.enter(phase); err != nil {
		return "", fmt.Errorf("nothing was sent: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	j.progress("%sing", action)
	if action == backend.Drain {
		left, err := client.Drain(ctx, j.op.Nodes, func(news string, block *backend.Block) {
			j.op.Block = block
			j.progress("%s", news)
		})
		j.op.Block = left.Block
		return left.String(), err
	}
	return "", client.Cordon(ctx, j.op.Nodes, action == backend.Cordon)
}

func (j *job) runOnNodes(ctx context.Context) {
	evidence, err := j.changeNodes(ctx, j.op.Action, store.Sending)
	switch {
	case err == nil:
		j.op.Phase = store.Accepted
		j.settle(ctx, verified(backend.ByCluster, evidence))
	case !j.op.MayHaveLanded():
		j.failUnsent(ctx, err)
	case backend.KindOf(err) != backend.KindLost && ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded):
		j.end(ctx, store.Failed, err.Error())
	case j.op.Action == backend.Drain:
		// Evictions that were granted may yet empty the nodes.
		j.warn("%s", leftCordoned(&j.op))
		j.loseSight(err.Error())
	default:
		j.settleNodes(ctx)
	}
}

// settleNodes judges a cordon or drain that nobody is carrying on.
func (j *job) settleNodes(ctx context.Context) {
	left, err := j.nodeWorkLeft(ctx)
	switch {
	case backend.KindOf(err) == backend.KindNotFound:
		j.end(ctx, store.Unknown, "it was cut short, and "+err.Error())
	case err != nil:
		j.loseSight("the nodes could not be read back: " + err.Error())
	case left != "":
		j.end(ctx, store.Failed, strings.TrimSuffix("it stopped with "+left+"; "+j.op.Error, "; "))
	default:
		j.settle(ctx, verified(backend.ByCluster, ""))
	}
}

func (j *job) nodeWorkLeft(ctx context.Context) (string, error) {
	client, err := j.fleet.Kube(ctx, j.op.Ref)
	if err != nil {
		return "", err
	}
	cordoned, err := client.Cordoned(ctx, j.op.Nodes)
	if err != nil {
		return "", err
	}
	left := slices.DeleteFunc(slices.Clone(j.op.Nodes), func(name string) bool { return cordoned[name] == (j.op.Action != backend.Uncordon) })
	if len(left) > 0 {
		return strings.Join(left, ", ") + " unchanged", nil
	}
	if j.op.Action != backend.Drain {
		return "", nil
	}
	pods, err := client.Remaining(ctx, j.op.Nodes)
	if err != nil || pods == 0 {
		return "", err
	}
	return backend.Counted(pods, "pod") + " left", nil
}
