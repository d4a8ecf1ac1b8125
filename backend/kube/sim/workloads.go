package kubesim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pooldeck/backend/sim"
)

// The kinds of workload.
const (
	deployment  = "Deployment"
	statefulSet = "StatefulSet"
	daemonSet   = "DaemonSet"
)

// roleLabel is one of a pool's own labels, so its clones have it too.
const roleLabel = "role"

type workload struct {
	kind, namespace, name string
	replicas              int
	request               Size
	// home is the pool that its pods prefer, and selector may tie them to it.
	home        string
	selector    map[string]string
	tolerations []corev1.Toleration
	annotations map[string]string // of its pods
	scratch     bool              // it has an emptyDir
	// minAvailable, if not zero, is its disruption budget.
	minAvailable int
	// waited is how long its pods had been without a node when the sandbox started.
	waited time.Duration
	// lostPodAt dates the replacement of a pod that was evicted while nobody was looking.
	lostPodAt time.Time
}

func daemons() []*workload {
	everywhere := []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return []*workload{
		{kind: daemonSet, namespace: "kube-system", name: "kube-proxy", request: Size{CPU: 100, Memory: 64}, tolerations: everywhere},
		{kind: daemonSet, namespace: "monitoring", name: "node-exporter", request: Size{CPU: 50, Memory: 96}, tolerations: everywhere},
	}
}

// settle gives each pool its workloads when it first has Ready nodes, sized to those.
func (c *cluster) settle() {
	for _, first := range c.nodes {
		if c.settled[first.Pool] || first.ready != corev1.ConditionTrue {
			continue
		}
		c.settled[first.Pool] = true
		var tolerations []corev1.Toleration
		for _, taint := range first.poolTaints() {
			tolerations = append(tolerations, corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
		ready := slices.DeleteFunc(c.nodesOf(first.Pool), func(n *node) bool { return n.ready != corev1.ConditionTrue })
		for _, added := range c.workloadsFor(first, len(ready)) {
			added.home, added.tolerations = first.Pool, append(added.tolerations, tolerations...)
			// A tainted pool is set aside for work that belongs there.
			if len(tolerations) > 0 && added.selector == nil {
				added.selector = poolSelector(first)
			}
			c.workloads = append(c.workloads, added)
		}
	}
}

func (c *cluster) workloadsFor(first *node, nodes int) []*workload {
	share, troubled := first.share, c.name == shopCluster
	switch {
	case first.Pool == "system":
		return []*workload{
			{kind: deployment, namespace: "kube-system", name: "coredns", replicas: 2, request: Size{CPU: 100, Memory: 70}},
			{kind: deployment, namespace: "kube-system", name: "cluster-autoscaler", replicas: 1, request: Size{CPU: 100, Memory: 600}},
			{kind: statefulSet, namespace: "monitoring", name: "prometheus", replicas: 1, request: share(35), scratch: true},
		}
	case first.Pool == "web":
		checkout := &workload{kind: deployment, namespace: "shop", name: "checkout", replicas: nodes, request: share(12), selector: poolSelector(first)}
		if troubled {
			checkout.minAvailable = nodes
		}
		return []*workload{
			checkout,
			{kind: deployment, namespace: "shop", name: "storefront", replicas: 2 * nodes, request: share(18), scratch: true},
			{kind: statefulSet, namespace: "shop", name: "sessions", replicas: min(nodes, 3), request: share(10)},
		}
	case troubled && first.Pool != "gpu" && first.Labels[roleLabel] == "gpu":
		return nil // a clone of the pool that has no capacity is there for that one's pods
	case first.capacity.GPUs > 0:
		inference := &workload{kind: deployment, namespace: "ml", name: first.Pool + "-inference", replicas: nodes, request: share(60).Plus(Size{GPUs: 1})}
		if troubled && first.Pool == "gpu" {
			inference.replicas, inference.waited = nodes+3, sim.GPUShortage
			if role, labelled := first.Labels[roleLabel]; labelled {
				inference.selector = map[string]string{roleLabel: role}
			}
		}
		return []*workload{inference}
	case c.name == ordersCluster && first.Pool == "queue":
		return []*workload{queueConsumers(first)}
	}
	usual := []*workload{
		{kind: deployment, namespace: "apps", name: first.Pool + "-worker", replicas: 2 * nodes, request: share(22)},
		{kind: deployment, namespace: "apps", name: first.Pool + "-api", replicas: nodes, request: share(10)},
	}
	if c.name == ordersCluster && first.Pool == "packers" {
		return append(usual, labelPrinters(first, nodes))
	}
	return usual
}

// poolSelector ties pods to a node's pool, if its cloud marks that.
func poolSelector(n *node) map[string]string {
	if pool, marked := n.Labels[n.PoolLabel]; marked {
		return map[string]string{n.PoolLabel: pool}
	}
	return nil
}
