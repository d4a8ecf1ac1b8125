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
