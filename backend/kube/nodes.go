package kube

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"pooldeck/backend"
)

// Nodes lists a pool's machines, each with what Kubernetes says of it, then
// the nodes that only the pool's NodeLabels pick. A nil Inventory gives the
// machines alone.
func (inv *Inventory) Nodes(pool backend.Pool, machines []backend.Node) []Node {
	members := inv.join(pool, machines)
	nodes := make([]Node, len(members))
	for i, member := range members {
		nodes[i].Node, nodes[i].Absent = member.machine, inv != nil && member.node == nil
		if live := member.node; live != nil {
			nodes[i].Node = live.complete(member.machine)
			nodes[i].Live = live.report(pool.Taints)
		}
	}
	return nodes
}

// member is a machine, a node, or both.
type member struct {
	machine backend.Node
	node    *node
}

func (inv *Inventory) join(pool backend.Pool, machines []backend.Node) []member {
	members := make([]member, len(machines))
	for i, machine := range machines {
		members[i].machine = machine
	}
	if inv == nil {
		return members
	}
	taken := map[*node]bool{}
	claim := func(find func(backend.Node) *node) {
		for i := range members {
			if found := find(members[i].machine); found != nil && members[i].node == nil && !taken[found] {
				members[i].node, taken[found] = found, true
			}
		}
	}
	// Ids go first, because a name made from an address passes to a later machine.
	claim(func(machine backend.Node) *node { return inv.byInstance[machine.ID] })
	claim(func(machine backend.Node) *node { return inv.byName[cmp.Or(machine.Name, machine.ID)] })
	if len(pool.NodeLabels) == 0 {
		return members
	}
	selector := labels.SelectorFromValidatedSet(pool.NodeLabels)
	for _, candidate := range inv.nodes {
		if !taken[candidate] && selector.Matches(labels.Set(candidate.object.Labels)) {
			members = append(members, member{backend.Node{ID: candidate.instance, Spot: pool.Spot}, candidate})
		}
	}
	return members
}

// joined lists the pool's nodes that Kubernetes knows.
func (inv *Inventory) joined(pool backend.Pool, machines []backend.Node) []*node {
	var nodes []*node
	for _, member := range inv.join(pool, machines) {
		if member.node != nil {
			nodes = append(nodes, member.node)
		}
	}
	return nodes
}

// complete fills in what the cloud left out.
func (n *node) complete(machine backend.Node) backend.Node {
	machine.Name = n.name
	machine.Zone = cmp.Or(machine.Zone, n.object.Labels[corev1.LabelTopologyZone])
	machine.Type = cmp.Or(machine.Type, n.object.Labels[corev1.LabelInstanceTypeStable])
	if machine.Launched.IsZero() {
		machine.Launched = n.created
	}
	return machine
}

func (n *node) report(poolTaints []backend.Taint) *LiveNode {
	live := &LiveNode{
		Ready:    n.ready,
		Cordoned: n.cordoned,
		Pressure: slices.Clone(n.pressure),
		Pods:     int(n.requested.pods),
		CPU:      Usage{Requested: n.requested.cpu, Allocatable: n.allocatable.cpu},
		Memory:   Usage{Requested: n.requested.memory, Allocatable: n.allocatable.memory},
	}
	for _, from := range n.taints {
		taint := backend.Taint{Key: from.Key, Value: from.Value, Effect: backend.Effect(from.Effect)}
		live.Taints = append(live.Taints, LiveTaint{Taint: taint, Differs: !slices.Contains(poolTaints, taint)})
	}
	for _, taint := range poolTaints {
		if !slices.Contains(live.Taints, LiveTaint{Taint: taint}) {
			live.MissingTaints = append(live.MissingTaints, taint)
		}
	}
	return live
}
