package kubesim

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"pooldeck/backend/sim"
)

// The clusters that have the troubles that the demo shows.
const (
	shopCluster   = "shop"
	ordersCluster = "orders"
)

// stageIncidents runs once, when pods are already in place.
func (c *cluster) stageIncidents() {
	if c.name != shopCluster {
		return
	}
	web := c.nodesOf("web")
	if len(web) > 1 {
		web[len(web)-1].memoryShortSince = c.started.Add(-25 * time.Minute)
	}
	if len(web) > 2 {
		web[len(web)-2].handMade = []corev1.Taint{{Key: "debug", Value: "heap-dump", Effect: corev1.TaintEffectNoSchedule}}
	}
}

// awaitedGPUs are the pods of a GPU pool that has never had a node.
func awaitedGPUs() *workload {
	return &workload{
		kind: deployment, namespace: "ml", name: "gpu-inference", replicas: 3, home: "gpu", waited: sim.GPUShortage,
		request:     Size{CPU: 2000, Memory: 8192, GPUs: 1},
		tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists, Key: gpuResource}},
	}
}

// queueConsumers fit four to a node, so a pool of three leaves twelve waiting.
func queueConsumers(first *node) *workload {
	return &workload{
		kind: deployment, namespace: "orders", name: "queue-consumer", replicas: 24, request: first.share(22),
		selector: poolSelector(first), waited: time.Hour,
	}
}

// labelPrinters stay on a dead node, which gives its drain something to evict.
func labelPrinters(first *node, nodes int) *workload {
	return &workload{
		kind: deployment, namespace: "orders", name: "label-printer", replicas: nodes, request: first.share(5),
		tolerations: []corev1.Toleration{{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}},
	}
}
