package kubesim

import (
	"fmt"
	"slices"
	"strings"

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
	for _, p := range c.pods {
		if p.node != nil || p.stopping() {
			continue
		}
		if stuck[p.owner] == "" {
			var best *node
			best, stuck[p.owner] = c.choose(p.owner)
			if best != nil {
				c.bind(p, best)
			}
		}
		p.unschedulable = stuck[p.owner]
	}
}

// choose spreads a workload over its home pool, then over the rest. Failing
// that, it explains as the scheduler does.
func (c *cluster) choose(w *workload) (best *node, explanation string) {
	refusals := map[string]int{}
	rank := func(n *node) []int {
		away := 1
		if n.Pool == w.home {
			away = 0
		}
		return []int{away, n.running(w), len(n.pods)}
	}
	for _, n := range c.nodes {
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
	for why, nodes := range refusals {
		reasons = append(reasons, fmt.Sprintf("%d %s", nodes, why))
	}
	if len(reasons) == 0 {
		return nil, "no nodes available to schedule pods"
	}
	slices.Sort(reasons)
	return nil, fmt.Sprintf("0/%d nodes are available: %s.", len(c.nodes), strings.Join(reasons, ", "))
}

func (n *node) refuses(w *workload) string {
	needed := w.request
	for _, p := range n.pods {
		needed = needed.plus(p.owner.request)
	}
	taints := n.taints()
	switch {
	case n.cordoned:
		return "node(s) were unschedulable"
	case !w.tolerates(taints, corev1.TaintEffectNoSchedule), !w.tolerates(taints, corev1.TaintEffectNoExecute):
		return "node(s) had untolerated taint(s)"
	case !labels.SelectorFromValidatedSet(w.selector).Matches(labels.Set(n.Labels)):
		return "node(s) didn't match Pod's node affinity/selector"
	case len(n.pods) >= podsPerNode:
		return "Too many pods"
	case needed.gpus > n.capacity.gpus:
		return "Insufficient " + gpuResource
	case needed.cpu > n.capacity.cpu:
		return "Insufficient cpu"
	case needed.memory > n.capacity.memory:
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
