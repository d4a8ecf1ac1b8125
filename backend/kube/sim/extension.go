package kubesim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pooldeck/backend/sim"
)

// Extension is a controller that runs in a cluster and makes machines of its own.
// Its methods are called with the cluster locked, which guards its state too.
type Extension interface {
	// Begin runs before the first pods are placed.
	Begin()
	Machines() []sim.Machine
	// Reconcile does what is due, and reports whether its machines or any pod have changed.
	Reconcile() (changed bool)
}

// Plane is a cluster as its extension sees it. Outside the extension's methods and
// writes, it may be used only within [Plane.Do].
type Plane struct{ cluster *cluster }

// Extend adds an extension to a cluster of this package that has not yet been called.
func Extend(api sim.KubeAPI, extension Extension) Plane {
	c := api.(*cluster)
	c.extension = extension
	return Plane{c}
}

func (c *cluster) withExtension(machines []sim.Machine) []sim.Machine {
	if c.extension == nil {
		return machines
	}
	own := c.extension.Machines()
	for _, machine := range own {
		// It brings its own workloads.
		c.settled[machine.Pool] = true
	}
	return slices.Concat(machines, own)
}

// Serve adds a kind, before the cluster's first call.
func (p Plane) Serve(resource Resource) *Table { return p.cluster.addTable(resource) }

// Events are the cluster's core events.
func (p Plane) Events() *Table { return p.cluster.events }

// Leases are the cluster's leases.
func (p Plane) Leases() *Table { return p.cluster.leases }

// Look runs see with the cluster locked and caught up. The cloud's lock must not be held.
func (p Plane) Look(see func()) {
	p.cluster.mu.Lock()
	defer p.cluster.mu.Unlock()
	p.cluster.catchUp()
	see()
}

// Do is [Plane.Look] for a change.
func (p Plane) Do(act func()) {
	p.Look(func() {
		act()
		p.cluster.catchUp()
	})
}

// Now is the moment that the cluster has been brought to.
func (p Plane) Now() time.Time { return p.cluster.now }

// Step is how long a pod or a node takes to come or go.
func (p Plane) Step() time.Duration { return p.cluster.step }

// Reached reports whether a time has come. If not, the extension is reconciled when it does.
func (p Plane) Reached(at time.Time) bool {
	p.cluster.expect(at)
	return !at.After(p.cluster.now)
}

// HasReadyNode reports whether any node of a pool is Ready.
func (p Plane) HasReadyNode(pool string) bool {
	return slices.ContainsFunc(p.cluster.nodes, func(n *node) bool { return n.Pool == pool && n.ready == corev1.ConditionTrue })
}

// Workload is a Deployment.
type Workload struct {
	Namespace, Name string
	Replicas        int
	Request         Size
	// Home is the [sim.Machine.Pool] that its pods prefer.
	Home                  string
	Selector, Annotations map[string]string
	Tolerations           []corev1.Toleration
	// MinAvailable, if not zero, is its disruption budget.
	MinAvailable int
	// Waited backdates the pods that are made at once.
	Waited time.Duration
}

// SetWorkload adds a workload. Of one that exists, it changes only the replicas and the budget.
func (p Plane) SetWorkload(wanted Workload) {
	c := p.cluster
	w := sim.Find(c.workloads, func(w *workload) bool { return w.namespace == wanted.Namespace && w.name == wanted.Name })
	if w == nil {
		w = &workload{
			kind: deployment, namespace: wanted.Namespace, name: wanted.Name, request: wanted.Request,
			home: wanted.Home, selector: wanted.Selector, annotations: wanted.Annotations, tolerations: wanted.Tolerations,
		}
		c.workloads = append(c.workloads, w)
	}
	w.replicas, w.minAvailable, w.lostPodAt = wanted.Replicas, wanted.MinAvailable, c.now.Add(-wanted.Waited)
	kept := 0
	for _, one := range c.pods {
		if one.owner == w && !one.stopping() {
			if kept++; kept > w.replicas {
				p.Delete(Pod{one})
			}
		}
	}
}

// Pod is a pod that is no daemon's.
type Pod struct{ pod *pod }

// Reference names the pod in an event.
func (p Pod) Reference() corev1.ObjectReference {
	state := p.pod.state()
	meta := state.meta()
	return corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID}
}

// Owner names the pod's workload, all of whose pods need the same.
func (p Pod) Owner() string { return p.pod.owner.namespace + "/" + p.pod.owner.name }

// Annotation reads one of the pod's annotations.
func (p Pod) Annotation(key string) string { return p.pod.owner.annotations[key] }

// Stopping reports whether the pod has been told to stop.
func (p Pod) Stopping() bool { return p.pod.stopping() }

// Pending lists the pods that no node takes.
func (p Plane) Pending() (pods []Pod) {
	for _, one := range p.cluster.pods {
		if one.node == nil && !one.stopping() {
			pods = append(pods, Pod{one})
		}
	}
	return pods
}

// PodsOn lists a node's pods, but not those that only a dead kubelet keeps from going.
func (p Plane) PodsOn(name string) (pods []Pod) {
	if n := p.cluster.node(name); n != nil {
		for _, one := range n.pods {
			if one.owner.kind != daemonSet && (!one.stopping() || !n.dead()) {
				pods = append(pods, Pod{one})
			}
		}
	}
	return pods
}

// Guarded reports whether a pod's disruption budget forbids its eviction.
func (p Plane) Guarded(one Pod) bool { return p.cluster.guarded(one.pod) }

// Delete tells a pod to stop, whatever its budget says.
func (p Plane) Delete(one Pod) { one.pod.goneAt = p.cluster.now.Add(p.cluster.step) }

// Room is the node that a machine would have, for trying pods on.
type Room struct{ node *node }

// RoomOn starts with only the daemons.
func (p Plane) RoomOn(machine sim.Machine) Room {
	n := &node{nodeState: nodeState{Machine: machine, capacity: Allocatable(machine.Type), ready: corev1.ConditionTrue}}
	for _, w := range daemons() {
		n.pods = append(n.pods, &pod{owner: w})
	}
	return Room{n}
}

// Take counts a pod in, if the scheduler would.
func (r Room) Take(one Pod) bool {
	fits := r.node.refuses(one.pod.owner) == ""
	if fits {
		r.node.pods = append(r.node.pods, one.pod)
	}
	return fits
}
