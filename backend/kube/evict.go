package kube

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/kubectl/pkg/drain"

	"pooldeck/backend"
)

// Remaining counts the pods that a drain of nodes would still evict, or is
// waiting for. It only reads.
func (c *Client) Remaining(ctx context.Context, nodes []string) (int, error) {
	pods, err := c.evictable(ctx, distinct(nodes))
	if err != nil {
		return 0, err
	}
	found, err := c.existingNodes(ctx, nodes)
	return len(withoutStranded(pods, deadAmong(found))), err
}

func deadAmong(nodes []*corev1.Node) (names []string) {
	for _, node := range nodes {
		if readinessOf(node).Dead() {
			names = append(names, node.Name)
		}
	}
	return names
}

// withoutStranded sets aside the evicted pods of dead nodes, which stay until the node itself goes.
func withoutStranded(pods []corev1.Pod, dead []string) []corev1.Pod {
	return slices.DeleteFunc(pods, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil && slices.Contains(dead, p.Spec.NodeName) })
}

func (c *Client) drainHelper(ctx context.Context) *drain.Helper {
	return &drain.Helper{
		Ctx:                 ctx,
		Client:              c.api(),
		IgnoreAllDaemonSets: true,
		DeleteEmptyDirData:  true,
		GracePeriodSeconds:  -1,
		ChunkSize:           pageSize,
		// Pods without a controller are listed, so that Drain can name them and stop.
		Force:  true,
		Out:    io.Discard,
		ErrOut: io.Discard,
	}
}

func (c *Client) evictable(ctx context.Context, nodes []string) ([]corev1.Pod, error) {
	// An empty name would select every pod that has no node.
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(name string) bool { return name == "" })
	perNode, err := forEach(nodes, func(node string) ([]corev1.Pod, error) {
		return read(ctx, c, "list the pods on "+node, func() ([]corev1.Pod, error) {
			list, errs := c.drainHelper(ctx).GetPodsForDeletion(node)
			switch {
			case len(errs) == 0:
				return list.Pods(), nil
			case list == nil:
				return nil, errs[0]
			}
			return nil, daemonSetsUnread(errs[0])
		})
	})
	if err != nil {
		return nil, err
	}
	return slices.Concat(perNode...), nil
}

// daemonSetsUnread sorts the one failure that the helper's filters can have
// here, which it passes on as text.
func daemonSetsUnread(err error) *backend.Error {
	cause := strings.TrimPrefix(err.Error(), "cannot delete ")
	failure := &backend.Error{Kind: backend.KindUnreachable, Message: "cannot read a pod's DaemonSet: " + cause, Remedy: "try again"}
	if strings.Contains(cause, "forbidden") {
		failure.Kind, failure.Remedy = backend.KindDenied, "ask the cluster's admin to allow get on daemonsets"
	}
	return failure
}

// obstacle is why a pod has not left yet.
type obstacle struct {
	reason string
	block  *backend.Block
}

// evict asks a pod to leave. It gives an obstacle where asking again may help,
// and an error where it will not. A lost answer is settled by the next listing.
func (c *Client) evict(ctx context.Context, p *corev1.Pod) (obstacle, error) {
	err := c.drainHelper(ctx).EvictPod(*p, policyv1.SchemeGroupVersion)
	if cause, blocked := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); blocked {
		return describeBlock(p.Namespace, cause.Message), nil
	}
	if err == nil || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return obstacle{}, nil
	}
	// Kubernetes gives this lasting refusal as a plain 500.
	if strings.Contains(err.Error(), "more than one PodDisruptionBudget") {
		return obstacle{}, &backend.Error{
			Kind:    backend.KindRejected,
			Message: fmt.Sprintf("cannot evict %s: more than one disruption budget covers it", podName(p)),
			Remedy:  "narrow their selectors, or delete the pod yourself",
		}
	}
	failure := c.failure("evict "+podName(p), err, true)
	if failure.Kind.Transient() {
		return obstacle{reason: failure.Message}, nil
	}
	return obstacle{}, failure
}

// describeBlock adds the namespace to the budget's name in Kubernetes' own words.
func describeBlock(namespace, cause string) obstacle {
	rest, familiar := strings.CutPrefix(cause, "The disruption budget ")
	if !familiar {
		return obstacle{fmt.Sprintf("blocked by a disruption budget in %s: %s", namespace, cause), &backend.Block{}}
	}
	name, why, _ := strings.Cut(strings.TrimSuffix(rest, "."), " ")
	budget := namespace + "/" + name
	return obstacle{fmt.Sprintf("blocked by disruption budget %s, which %s", budget, why), &backend.Block{Budget: budget}}
}
