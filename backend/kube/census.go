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
	"pooldeck/backend/internal/wire"
)

const (
	// Changes that come faster than these are told together.
	censusSettle = 200 * time.Millisecond
	cpuSettle    = 2 * time.Second
	// RefusalRetry is long because a login or a permission is mended by a person,
	// and each try can run a plugin and fill an audit log.
	RefusalRetry = 5 * time.Minute
	// mostPlacements bounds what a long watch keeps of pods that have been scheduled since.
	mostPlacements = 1000
)

// census is the part of a cluster that health is judged by: its nodes, and the
// pods that the scheduler has found no node for.
type census struct {
	nodes   mirror[*corev1.Node, *node]
	waiting mirror[*corev1.Pod, *pod]
}

func (c *Client) newCensus() *census {
	known := placements{}
	return &census{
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

func inventoryOf(nodes mirrored[*node], waiting mirrored[*pod]) *Inventory {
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

// Census reads the nodes and the unschedulable pods, or the nodes alone. It
// gives up on a cluster that is silent for [SilenceLimit].
func (c *Client) Census(ctx context.Context) (*Inventory, error) {
	taken := c.newCensus()
	var pods spawn.Group
	pods.Go(func() {
		if err := c.unlessSilent(ctx, "list pods", taken.waiting.list); err != nil {
			taken.waiting.fail(err)
		}
	})
	err := c.unlessSilent(ctx, "list nodes", taken.nodes.list)
	pods.Wait()
	if err != nil {
		return nil, err
	}
	return inventoryOf(taken.nodes.now(), taken.waiting.now()), nil
}

// WatchCensus gives a new census whenever it would differ, on the caller's
// goroutine, until ctx ends or the nodes cannot be read.
func (c *Client) WatchCensus(ctx context.Context, tell func(*Inventory)) error {
	ctx, stop := context.WithCancel(ctx)
	followers := spawn.Group{OnPanic: stop}
	defer followers.Wait()
	defer stop()
	taken, changes := c.newCensus(), newChanges()
	followers.Go(func() { taken.nodes.follow(ctx, changes.note) })
	followers.Go(func() {
		for tries := 0; ctx.Err() == nil; tries++ {
			taken.waiting.follow(ctx, changes.note)
			pause := wire.Backoff(tries + retriesSkipped)
			if failure := taken.waiting.now().failure; failure != nil && !failure.Kind.Transient() {
				pause = RefusalRetry
			}
			_ = wire.Sleep(ctx, pause)
		}
	})
	for changes.await(ctx) {
		nodes := taken.nodes.now()
		if nodes.failure != nil {
			return nodes.failure
		}
		if nodes.answered() {
			tell(inventoryOf(nodes, taken.waiting.now()))
			_ = wire.Sleep(ctx, censusSettle)
		}
	}
	return ctx.Err()
}

// retriesSkipped starts the pauses after a failed listing, which has had its own retries, at seconds.
const retriesSkipped = 4

// CPURequests are the millicores that pods ask of each node.
type CPURequests map[string]int64

// WithCPU is a census that also knows what is asked of its nodes.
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
	ctx, stop := context.WithCancel(ctx)
	follower, changes := spawn.Group{OnPanic: stop}, newChanges()
	defer follower.Wait()
	defer stop()
	follower.Go(func() { pods.follow(ctx, changes.note) })
	for changes.await(ctx) {
		state, sums := pods.now(), CPURequests{}
		if state.failure != nil {
			return state.failure
		}
		for _, asked := range state.kept {
			sums[asked.node] += asked.cpu
		}
		tell(sums)
		_ = wire.Sleep(ctx, cpuSettle)
	}
	return ctx.Err()
}

// changes folds the news of several goroutines into one wake-up.
type changes chan struct{}

func newChanges() changes { return make(changes, 1) }

func (c changes) note() {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (c changes) await(ctx context.Context) bool {
	select {
	case <-c:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
