package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/backend/store"
)

// nodeSender cordons, uncordons and drains, which go to the cluster and not to the cloud.
type nodeSender struct{ *order }

func (n nodeSender) run(ctx context.Context) verdict {
	evidence, err := n.change(ctx, n.op.Action, store.Sending)
	switch {
	case err == nil:
		n.op.Phase = store.Accepted
		return verified(backend.ByCluster, evidence)
	case !n.op.MayHaveLanded():
		return n.unsent(ctx, err)
	case backend.KindOf(err) != backend.KindLost && ctx.Err() == nil && !errors.Is(err, context.DeadlineExceeded):
		return failed(errored.with(err))
	case n.op.Action == backend.Drain:
		// Evictions that were granted may yet empty the nodes.
		n.warnOfCordons()
		return outOfSight(errored.with(err))
	}
	return readNodesBack(ctx, n.fleet, &n.op)
}

func (n nodeSender) change(ctx context.Context, action backend.Action, phase store.Phase) (evidence reason, err error) {
	client, err := n.fleet.Kube(ctx, n.op.Ref)
	if err != nil {
		return nil, err
	}
	n.op.SentAt = time.Now()
	if err := n.enter(phase); err != nil {
		return nil, err
	}
	n.progress(changingNodes.with(action))
	if action == backend.Drain {
		return n.drain(ctx, client, n.op.Nodes, verbatim.with)
	}
	ctx, cancel := context.WithTimeout(ctx, n.timeout)
	defer cancel()
	return nil, client.Cordon(ctx, n.op.Nodes, action == backend.Cordon)
}

func (n nodeSender) drain(ctx context.Context, client *kube.Client, nodes []string, asProgress func(string) reason) (kube.Leftovers, error) {
	ctx, cancel := context.WithTimeout(ctx, n.timeout)
	defer cancel()
	left, err := client.Drain(ctx, nodes, func(status string, block *backend.Block) {
		n.op.Block = block
		n.progress(asProgress(status))
	})
	n.op.Block = left.Block
	return left, err
}

func (s sender) drainFirst(ctx context.Context) error {
	if len(s.op.Nodes) == 0 {
		return nil
	}
	step, err := s.lastCheck(ctx, s.confirmed)
	if err != nil {
		return err
	}
	// Nodes may have come and gone while the suspend waited for its turn.
	nodes, err := s.planner.liveNodes(ctx, step.Pool)
	if err != nil {
		return err
	}
	s.op.Nodes = backend.Map(nodes, func(node kube.Node) string { return node.Name })
	if _, err := nodeSender(s).change(ctx, backend.Drain, store.Draining); err != nil {
		return fmt.Errorf("the pool was not suspended, because it could not be drained: %w", err)
	}
	return nil
}

func (e *entry) warnOfCordons() {
	e.warn(leftCordoned.with(commandLine(slices.Concat([]string{"uncordon", e.op.Ref.String()}, e.op.Nodes)...)))
}
