package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

const (
	drainPause = time.Second
	// blockedPause spares the API server while nothing can move.
	blockedPause = 5 * time.Second
	stayCordoned = "the nodes stay cordoned"
)

// Leftovers are what a drain did not see off its nodes.
type Leftovers struct {
	// Returned are new pods that tolerate the cordon.
	Returned []string
	// Dead are the nodes whose pods were not waited for.
	Dead []string
	// Block is the budget that a drain was waiting for when its time ran out.
	Block *backend.Block
}

// None reports whether every pod was seen to go.
func (l Leftovers) None() bool { return len(l.Returned)+len(l.Dead) == 0 }

func (l Leftovers) String() string {
	text := "drained"
	if len(l.Returned) > 0 {
		text += ", but for new pods that tolerate the cordon: " + backend.Some(l.Returned)
	}
	if len(l.Dead) > 0 {
		text += ", without waiting for the pods of " + backend.Counted(len(l.Dead), "dead node") + ": " + backend.Some(l.Dead)
	}
	return text
}

// Drain cordons all the nodes, evicts their pods, and returns once it has seen
// those gone. DaemonSet and mirror pods stay; emptyDir data is lost. A pod
// without a controller stops it before any eviction, and uncordoning one of
// the nodes calls it off. The pods of a dead node are evicted and not waited for.
//
// It calls progress, which may be nil, on the caller's goroutine, whenever its status
// changes, with the budget that the status names, if any. If ctx ends first, the error is a
// [backend.KindLost] that says what it was waiting for. Nodes stay cordoned whatever the result.
func (c *Client) Drain(ctx context.Context, nodes []string, progress func(string, *backend.Block)) (Leftovers, error) {
	if err := c.Cordon(ctx, nodes, true); err != nil {
		return Leftovers{}, err
	}
	run := &drainRun{client: c, nodes: distinct(nodes), occupied: distinct(nodes), progress: progress}
	run.report("cordoned "+backend.Counted(len(run.occupied), "node"), nil)
	for {
		pause, err := run.round(ctx)
		switch {
		case err == nil && len(run.occupied) == 0:
			return Leftovers{Returned: run.returned, Dead: run.dead}, nil
		case len(run.reopened) > 0:
			return Leftovers{}, err
		case ctx.Err() != nil:
		case backend.KindOf(err).Transient():
			pause = blockedPause
			run.report(err.Error(), nil)
		case err != nil:
			return Leftovers{}, withNote(err, stayCordoned)
		}
		if ctx.Err() != nil || wire.Sleep(ctx, pause) != nil {
			return Leftovers{Block: run.block}, run.unfinished()
		}
	}
}

// drainRun goes in rounds of listing and evicting. kubectl's own loop is not
// used: it flattens errors, sleeps through a cancellation, and deletes pods
// past their budgets if discovery does not mention eviction.
type drainRun struct {
	client   *Client
	nodes    []string
	occupied []string
	reopened []string
	dead     []string
	original map[types.UID]bool // the pods of the first listing
	returned []string
	standing string         // what the last whole round found
	block    *backend.Block // the first budget in that
	said     string
	progress func(string, *backend.Block)
}

func (r *drainRun) round(ctx context.Context) (pause time.Duration, err error) {
	pods, err := r.client.evictable(ctx, r.occupied)
	if err != nil {
		return 0, err
	}
	if err := r.checkNodes(ctx); err != nil {
		return 0, err
	}
	pods = withoutStranded(r.withoutReturned(pods), r.dead)
	if err := refuseUnmanaged(pods); err != nil {
		return 0, err
	}
	r.occupied = nil
	var staying []*corev1.Pod
	var names []string
	for i := range pods {
		r.occupied, names = append(r.occupied, pods[i].Spec.NodeName), append(names, podName(&pods[i]))
		if pods[i].DeletionTimestamp == nil {
			staying = append(staying, &pods[i])
		}
	}
	r.occupied = distinct(r.occupied)
	if len(pods) == 0 {
		return 0, nil
	}
	obstacles, err := forEach(staying, func(p *corev1.Pod) (obstacle, error) { return r.client.evict(ctx, p) })
	if err != nil || ctx.Err() != nil && r.standing != "" {
		return 0, err
	}

	obstacles = slices.DeleteFunc(obstacles, func(o obstacle) bool { return o.reason == "" })
	return r.takeStock(names, obstacles), nil
}

// checkNodes finds the dead ones. It fails once a node has been opened: what is
// evicted would only come back, and whoever opened it wants its pods to stay.
func (r *drainRun) checkNodes(ctx context.Context) error {
	found, err := r.client.existingNodes(ctx, r.nodes)
	if err != nil {
		return err
	}
	r.dead, r.reopened = deadAmong(found), nil
	for _, node := range found {
		if !node.Spec.Unschedulable {
			r.reopened = append(r.reopened, node.Name)
		}
	}
	if len(r.reopened) == 0 {
		return nil
	}
	failure := &backend.Error{Kind: backend.KindRejected, Message: "the drain was cancelled, because someone uncordoned " + backend.Some(r.reopened)}
	if len(r.reopened) < len(r.nodes) {
		failure.Remedy = "its other nodes may still be cordoned"
	}
	return failure
}

// takeStock reports on a round, and says how long to wait for the next.
func (r *drainRun) takeStock(pods []string, obstacles []obstacle) time.Duration {
	detail := "waiting for " + backend.Some(pods) + " to stop"
	if !slices.ContainsFunc(r.occupied, func(node string) bool { return !slices.Contains(r.dead, node) }) {
		detail = "evicted, and not waited for on a dead node"
	}
	r.block = nil
	if len(obstacles) > 0 {
		// Sorted, the budgets come before other failures.
		slices.SortFunc(obstacles, func(a, b obstacle) int { return strings.Compare(a.reason, b.reason) })
		var reasons []string
		for _, found := range obstacles {
			reasons, r.block = append(reasons, found.reason), cmp.Or(r.block, found.block)
		}
		reasons = slices.Compact(reasons)
		detail = strings.Join(reasons[:min(len(reasons), backend.NamesShown)], "; ")
	}
	r.standing = fmt.Sprintf("%s left on %s: %s", backend.Counted(len(pods), "pod"), backend.Counted(len(r.occupied), "node"), detail)
	if len(obstacles) == len(pods) {
		r.report(r.standing+"; uncordon to cancel the drain", r.block)
		return blockedPause
	}
	r.report(r.standing, r.block)
	return drainPause
}

// withoutReturned sets aside new pods that tolerate the cordon, since evicting
// them would never end.
func (r *drainRun) withoutReturned(pods []corev1.Pod) []corev1.Pod {
	if r.original == nil {
		r.original = map[types.UID]bool{}
		for i := range pods {
			r.original[pods[i].UID] = true
		}
	}
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return slices.DeleteFunc(pods, func(p corev1.Pod) bool {
		back := !r.original[p.UID] && tolerates(p.Spec.Tolerations, cordon)
		if back {
			r.returned = distinct(append(r.returned, podName(&p)))
		}
		return back
	})
}

func refuseUnmanaged(pods []corev1.Pod) error {
	var names []string
	for i := range pods {
		p := &pods[i]
		if metav1.GetControllerOfNoCopy(p) == nil && !finished(p) && p.DeletionTimestamp == nil {
			names = append(names, podName(p))
		}
	}
	if len(names) == 0 {
		return nil
	}
	return &backend.Error{
		Kind:    backend.KindRejected,
		Message: fmt.Sprintf("%s without a controller would not be recreated: %s", backend.Counted(len(names), "pod"), backend.Some(names)),
		Remedy:  "delete or move them yourself, then drain again",
	}
}

func (r *drainRun) report(status string, block *backend.Block) {
	if status != r.said && r.progress != nil {
		r.progress(status, block)
	}
	r.said = status
}

func (r *drainRun) unfinished() error {
	message := "the drain was stopped before it finished"
	if r.standing != "" {
		message += ", with " + r.standing
	}
	return &backend.Error{Kind: backend.KindLost, Message: message, Remedy: stayCordoned + ": drain again to go on, or uncordon them"}
}
