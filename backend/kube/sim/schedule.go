package kubesim

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"

	"pooldeck/backend/sim"
)

func (c *cluster) bind(p *pod, n *node) {
	p.node, p.boundAt, p.readyAt, p.unschedulable = n, c.now, c.now.Add(c.step), ""
	n.pods = append(n.pods, p)
}

func (c *cluster) schedule() {
	// Once one replica has found no room, neither will the next.
	stuck := map[*workload]string{}
	homes := sync.OnceValue(c.nodesByPool)
	for _, p := range c.pods {
		if p.node != nil || p.stopping() {
			continue
		}
		if stuck[p.owner] == "" {
			best, _ := choose(p.owner, homes()[p.owner.home])
			if best == nil {
				best, stuck[p.owner] = choose(p.owner, c.nodes)
			}
			if best != nil {
				c.bind(p, best)
			}
		}
		p.unschedulable = stuck[p.owner]
	}
}

func (c *cluster) nodesByPool() map[string][]*node {
	pools := map[string][]*node{}
	for _, n := range c.nodes {
		pools[n.Pool] = append(pools[n.Pool], n)
	}
	return pools
}

// choose spreads a workload over the nodes. Failing that, it explains as the scheduler does.
func choose(w *workload, nodes []*node) (best *node, explanation string) {
	refusals := map[string]int{}
	rank := func(n *node) []int { return []int{n.running(w), len(n.pods)} }
	for _, n := range nodes {
		if why := n.refuses(w); why != "" {
			refusals[why]++
		} else if best == nil || slices.Compare(rank(n), rank(best)) < 0 {
			best = n
		}
	}
	if best != nil {
		return best, ""
	}
	var reasons []string
	for why, count := range refusals {
		reasons = append(reasons, fmt.Sprintf("%d %s", count, why))
	}
	if len(reasons) == 0 {
		return nil, "no nodes available to schedule pods"
	}
	slices.Sort(reasons)
	return nil, fmt.Sprintf("0/%d nodes are available: %s.", len(nodes), strings.Join(reasons, ", "))
}

func (n *node) refuses(w *workload) string {
	needed := w.request
	for _, p := range n.pods {
		needed = needed.Plus(p.owner.request)
	}
	taints := n.taints()
	switch {
	case n.cordoned:
		return "node(s) were unschedulable"
	case !w.tolerates(taints, corev1.TaintEffectNoSchedule), !w.tolerates(taints, corev1.TaintEffectNoExecute):
		return "node(s) had untolerated taint(s)"
	case !labels.SelectorFromValidatedSet(w.selector).Matches(labels.Set(n.Labels)):
		return "node(s) didn't match Pod's node affinity/selector"
	case len(n.pods) >= PodsPerNode:
		return "Too many pods"
	case needed.GPUs > n.capacity.GPUs:
		return "Insufficient " + gpuResource
	case needed.CPU > n.capacity.CPU:
		return "Insufficient cpu"
	case needed.Memory > n.capacity.Memory:
		return "Insufficient memory"
	}
	return ""
}

func (n *node) running(w *workload) int {
	return sim.Count(n.pods, func(p *pod) bool { return p.owner == w && !p.stopping() })
}

// tolerates reports whether w puts up with all of the taints that have the effect.
func (w *workload) tolerates(taints []corev1.Taint, effect corev1.TaintEffect) bool {
	return !slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
		return taint.Effect == effect && !slices.ContainsFunc(w.tolerations, func(t corev1.Toleration) bool {
			return t.ToleratesTaint(klog.Logger{}, &taint, false)
		})
	})
}
