package kubesim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/klog/v2"

	"pooldeck/internal/sandbox/sim"
)

// catchUp does what the cluster's controllers would have done by now.
func (c *cluster) catchUp(machines []sim.Machine) {
	first := c.now.IsZero()
	c.now = time.Now()
	c.syncNodes(machines)
	if first {
		c.workloads = daemons()
		if c.name == incidentCluster && len(c.nodesOf("gpu")) == 0 {
			c.workloads, c.settled["gpu"] = append(c.workloads, awaitedGPUs()), true
		}
	}
	c.settle()
	c.retire()
	c.replenish()
	c.schedule()
	if first {
		c.backdate()
		c.stageIncidents()
	}
}

// backdate makes the first pods look as if they had long been there.
func (c *cluster) backdate() {
	for _, p := range c.pods {
		p.created, p.readyAt = c.now.Add(-20*time.Minute), time.Time{}
	}
}

// retire drops the pods that have stopped or lost their node.
func (c *cluster) retire() {
	for _, n := range c.nodes {
		n.pods = nil
	}
	c.pods = slices.DeleteFunc(c.pods, func(p *pod) bool {
		if p.node != nil && !p.stopping() && !p.owner.tolerates(p.node, corev1.TaintEffectNoExecute) {
			p.goneAt = c.now.Add(c.step)
		}
		if p.stopping() && !c.now.Before(p.goneAt) || p.node != nil && c.node(p.node.Name) != p.node {
			return true
		}
		if p.node != nil {
			p.node.pods = append(p.node.pods, p)
		}
		return false
	})
}

func (c *cluster) replenish() {
	active, named := map[*workload]int{}, map[string]bool{}
	for _, p := range c.pods {
		named[p.name] = true
		if !p.stopping() {
			active[p.owner]++
		}
	}
	for _, w := range c.workloads {
		switch w.kind {
		case daemonSet:
			for _, n := range c.nodes {
				if n.running(w) == 0 {
					c.bind(c.create(w, ""), n)
				}
			}
		case statefulSet:
			// Its pods keep their names, so each waits for the last of that name to go.
			for ordinal := range w.replicas {
				if name := w.name + "-" + strconv.Itoa(ordinal); !named[name] {
					c.create(w, name)
				}
			}
		default:
			for range w.replicas - active[w] {
				c.create(w, "")
			}
		}
	}
}

func (c *cluster) create(owner *workload, name string) *pod {
	c.serial++
	made := &pod{owner: owner, serial: c.serial, created: c.now}
	made.name = cmp.Or(name, owner.controllerName()+"-"+scramble(strconv.Itoa(c.serial), 5))
	c.pods = append(c.pods, made)
	return made
}

func (c *cluster) bind(p *pod, n *node) {
	p.node, p.readyAt, p.unschedulable = n, c.now.Add(c.step), ""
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
			if best, stuck[p.owner] = c.choose(p.owner); best != nil {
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
	switch {
	case n.cordoned:
		return "node(s) were unschedulable"
	case !w.tolerates(n, corev1.TaintEffectNoSchedule), !w.tolerates(n, corev1.TaintEffectNoExecute):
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

func (n *node) running(w *workload) (pods int) {
	for _, p := range n.pods {
		if p.owner == w && !p.stopping() {
			pods++
		}
	}
	return pods
}

// tolerates reports whether w puts up with all of n's taints that have the effect.
func (w *workload) tolerates(n *node, effect corev1.TaintEffect) bool {
	return !slices.ContainsFunc(n.taints(), func(taint corev1.Taint) bool {
		return taint.Effect == effect && !slices.ContainsFunc(w.tolerations, func(t corev1.Toleration) bool {
			return t.ToleratesTaint(klog.Logger{}, &taint, false)
		})
	})
}
