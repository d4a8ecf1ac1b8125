package kube

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend/internal/spawn"
)

const (
	// Changes that come faster than these are told together.
	overviewSettle = 200 * time.Millisecond
	cpuSettle      = 2 * time.Second
	// RefusalRetry is long because a login or a permission is mended by a person,
	// and each try can run a plugin and fill an audit log.
	RefusalRetry = 5 * time.Minute
	// mostPlacements bounds what a long watch keeps of pods that have been scheduled since.
	mostPlacements = 1000
)

// overview is the part of a cluster that health is judged by: its nodes, and the
// pods that the scheduler has found no node for.
type overview struct {
	nodes   mirror[*corev1.Node, *node]
	waiting mirror[*corev1.Pod, *pod]
}

func (c *Client) newOverview() *overview {
	known := placements{}
	return &overview{
		nodes: mirror[*corev1.Node, *node]{
			client: c, resource: "nodes", reduce: func(from *corev1.Node) (*node, bool) { return newNode(from), true },
		},
		waiting: mirror[*corev1.Pod, *pod]{
			client: c, resource: "pods",
			// Only the server's cache finds these without reading every pod.
			options: metav1.ListOptions{FieldSelector: "spec.nodeName=,status.phase=Pending", ResourceVersion: "0"},
			reduce: func(from *corev1.Pod) (*pod, bool) {
				if from.DeletionTimestamp != nil || belongsToNode(from) {
					return nil, false
				}
				if len(known) >= mostPlacements {
					clear(known)
				}
				reduced := known.reduce(from, requestsOf(from))
				return reduced, !reduced.refused.IsZero()
			},
		},
	}
}

func inventoryOf(nodes mirrorState[*node], waiting mirrorState[*pod]) *Inventory {
	inv := newInventory()
	for _, key := range slices.Sorted(maps.Keys(nodes.kept)) {
		inv.add(nodes.kept[key])
	}
	for _, key := range slices.Sorted(maps.Keys(waiting.kept)) {
		inv.waiting = append(inv.waiting, waiting.kept[key])
	}
	inv.PodsErr, inv.WatchErr = waiting.failure, cmp.Or(nodes.watchErr, waiting.watchErr)
	inv.podsAwaited = !waiting.answered()
	return inv
}

// KnowsPods reports whether the pods that wait for a node have been read.
func (inv *Inventory) KnowsPods() bool { return inv.PodsErr == nil && !inv.podsAwaited }

// Overview reads the nodes and the unschedulable pods, or the nodes alone. It
// gives up on a cluster that is silent for [SilenceLimit].
func (c *Client) Overview(ctx context.Context) (*Inventory, error) {
	taken := c.newOverview()
	var pods spawn.Group
	pods.Go(func() { taken.waiting.load(ctx) })
	err := c.unlessSilent(ctx, "list nodes", taken.nodes.list)
	pods.Wait()
	if err != nil {
		return nil, err
	}
	return inventoryOf(taken.nodes.current(), taken.waiting.current()), nil
}

// Waiting reads the unschedulable pods alone.
func (c *Client) Waiting(ctx context.Context) (*Inventory, error) {
	taken := c.newOverview()
	if err := c.unlessSilent(ctx, "list pods", taken.waiting.list); err != nil {
		return nil, err
	}
	return inventoryOf(mirrorState[*node]{}, taken.waiting.current()), nil
}

// WatchOverview gives a new overview whenever it would differ, on the caller's
// goroutine, until ctx ends or the nodes cannot be read.
func (c *Client) WatchOverview(ctx context.Context, tell func(*Inventory)) error {
	taken := c.newOverview()
	// The nodes are of use without the pods, so those are tried again.
	return taken.nodes.report(ctx, overviewSettle, func(nodes mirrorState[*node]) { tell(inventoryOf(nodes, taken.waiting.current())) }, taken.waiting.followOn)
}

// CPURequests are the millicores that pods ask of each node.
type CPURequests map[string]int64

// WithCPU is an overview that also knows what is asked of its nodes.
func (inv *Inventory) WithCPU(requests CPURequests) *Inventory {
	with := *inv
	with.cpuRequested = requests
	return &with
}

// WatchCPU follows every pod of the cluster, keeping only its node and its
// request, until ctx ends or they cannot be read.
func (c *Client) WatchCPU(ctx context.Context, tell func(CPURequests)) error {
	type request struct {
		node string
		cpu  int64
	}
	pods := mirror[*corev1.Pod, request]{
		client: c, resource: "pods", options: metav1.ListOptions{FieldSelector: unfinished},
		reduce: func(from *corev1.Pod) (request, bool) {
			return request{from.Spec.NodeName, requestsOf(from).cpu}, from.Spec.NodeName != ""
		},
	}
	return pods.report(ctx, cpuSettle, func(state mirrorState[request]) {
		sums := CPURequests{}
		for _, asked := range state.kept {
			sums[asked.node] += asked.cpu
		}
		tell(sums)
	})
}
