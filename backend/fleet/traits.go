package fleet

import (
	"maps"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

// passingTaints start the keys that Kubernetes and autoscalers put on a node for a while.
var passingTaints = []string{"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler"}

// machineLabels start the keys that describe one machine, and that nobody chose.
var machineLabels = []string{
	"kubernetes.io/", "beta.kubernetes.io/", "topology.", "failure-domain.", "node.kubernetes.io/instance-type", "k8s.io/cloud-provider-",
}

// takeTraits gives a pool the taints and labels that all its nodes share.
func takeTraits(pool *backend.Pool, nodes []kube.Node) {
	if len(nodes) == 0 {
		return
	}
	starts := func(key string, prefixes []string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	}
	taintsOf := func(node kube.Node) []backend.Taint {
		return backend.Map(node.Live.Taints, func(taint kube.LiveTaint) backend.Taint { return taint.Taint })
	}
	pool.Taints = slices.DeleteFunc(taintsOf(nodes[0]), func(taint backend.Taint) bool {
		return starts(taint.Key, passingTaints) || slices.ContainsFunc(nodes, func(node kube.Node) bool { return !slices.Contains(taintsOf(node), taint) })
	})
	pool.Labels = maps.Clone(nodes[0].Live.Labels)
	maps.DeleteFunc(pool.Labels, func(key, value string) bool {
		return starts(key, machineLabels) || strings.HasSuffix(key, "/instance-id") || slices.ContainsFunc(nodes, func(node kube.Node) bool {
			held, has := node.Live.Labels[key]
			return !has || held != value
		})
	})
}

// traitsUnknown is true of a pool that no pod can be said to fit.
func traitsUnknown(pool *backend.Pool) bool {
	return pool.Rules.TraitsOnNodes && pool.Ready.N == 0 && len(pool.Taints)+len(pool.Labels) == 0
}
