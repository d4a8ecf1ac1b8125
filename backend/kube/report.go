// Package kube looks inside a cluster: its nodes, pods and disruption budgets,
// what a change would hit, and cordon and drain.
package kube

import "pooldeck/backend"

// Node is a machine as its cloud and its cluster see it.
type Node struct {
	backend.Node
	// Live is nil where Kubernetes was not asked, or does not know the machine.
	Live *LiveNode
	// Absent is true where Kubernetes was asked, and does not know the machine.
	Absent bool
}

// LiveNode is what Kubernetes says of a node.
type LiveNode struct {
	Ready    bool
	Cordoned bool
	Pressure []string // the conditions that are true and should not be
	Taints   []LiveTaint
	// MissingTaints are the pool's, and not on this node.
	MissingTaints []backend.Taint
	Pods          int
	CPU           Usage // in millicores
	Memory        Usage // in bytes
}

// LiveTaint is a taint on a node.
type LiveTaint struct {
	backend.Taint
	Differs bool // the pool does not have it
}

// Usage compares what pods request with what a node can give.
type Usage struct {
	Requested   int64 `json:"requested"`
	Allocatable int64 `json:"allocatable"`
}

// PendingPod is a pod that waits for a node.
type PendingPod struct {
	Name   string `json:"name"` // namespace/name
	Reason string `json:"reason"`
}

// Disruption is a change to a pool's nodes. One of its fields is set.
type Disruption struct {
	// Remove is how many nodes go, chosen by the cloud.
	Remove int
	// Drain names the nodes that are emptied.
	Drain []string
	// Taints are new NoExecute taints on every node.
	Taints []backend.Taint
}

// Impact is what a [Disruption] would hit. DaemonSet and mirror pods, which
// belong to their nodes, and finished pods are left out.
type Impact struct {
	Nodes int
	Pods  int
	// WorstCase is true where the cloud chooses the nodes, and the fullest are assumed.
	WorstCase bool
	// Drain is true where pods are asked to leave, so that a budget stalls the
	// change and is not broken by it.
	Drain     bool
	Workloads []Workload // most pods first
	// Homeless estimates, by requests, selectors and tolerations, how many of
	// Pods fit on no node that is left.
	Homeless int
	// Unmanaged names those of Pods that no controller would make again.
	Unmanaged []string
	Budgets   []Budget
	// BudgetsUnread says why disruption budgets could not be checked.
	BudgetsUnread string
	// Autoscaler names a running cluster autoscaler, as namespace/name, where
	// the change would give it cause to add nodes.
	Autoscaler string
}

// Workload is the owner of some affected pods.
type Workload struct {
	Name           string // "Deployment shop/web"
	Pods, Homeless int
}

// Budget is a disruption budget that allows fewer evictions than a change needs.
type Budget struct {
	Name string // namespace/name
	// Pods counts over all the changes that were judged together.
	Pods, Allowed int
}
