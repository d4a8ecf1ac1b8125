package kubesim

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pooldeck/backend/sim"
)

// defaultToleration is how long a pod stays on an unreachable node, unless it says otherwise.
const defaultToleration = 5 * time.Minute

// catchUp does what the cluster's controllers would have done by now, and sets
// the alarm for the next thing that they will do.
func (c *cluster) catchUp() {
	_, woken := c.woken.next()
	c.woken.clear()
	c.alarm.clear()
	machines, now := c.machines(), time.Now()
	if c.extension != nil && c.begun {
		c.replay(machines, woken, now)
	}
	c.advance(machines, now)
	c.lastMachines = machines
	if !c.due.IsZero() {
		c.alarm.set(c.due)
	}
}

// replay goes through the moments at which nobody looked, since each step of an extension's work
// starts when the last has ended. A machine that has vanished ended when the cloud first stirred.
func (c *cluster) replay(machines []sim.Machine, woken, now time.Time) {
	machines = slices.Clone(machines)
	for _, former := range c.lastMachines {
		if !slices.ContainsFunc(machines, func(m sim.Machine) bool { return m.ProviderID == former.ProviderID }) {
			former.Gone = cmp.Or(former.Gone, woken, now)
			machines = append(machines, former)
		}
	}
	if !woken.IsZero() {
		c.due = c.now
	}
	for !c.due.IsZero() && c.due.Before(now) {
		c.advance(machines, c.due)
	}
}

// advance brings the cluster to one moment, and finds the next at which something is due.
func (c *cluster) advance(ofCloud []sim.Machine, now time.Time) {
	c.now, c.due = now, time.Time{}
	if !c.begun {
		c.begin(ofCloud)
	}
	var machines []sim.Machine
	for again := true; again; again = c.extension != nil && c.extension.Reconcile() {
		machines = c.withExtension(ofCloud)
		c.reconcile(machines)
	}
	c.publish()
	if !c.begun {
		c.begun, c.firstVersion = true, c.version
	}
	for _, machine := range machines {
		c.expect(machine.Registers, machine.Ready, machine.DeadSince, machine.DeadSince.Add(defaultToleration), machine.Gone)
	}
	for _, p := range c.pods {
		c.expect(p.readyAt, p.goneAt)
	}
}

func (c *cluster) expect(times ...time.Time) {
	for _, at := range times {
		if at.After(c.now) && (c.due.IsZero() || at.Before(c.due)) {
			c.due = at
		}
	}
}

func (c *cluster) reconcile(machines []sim.Machine) {
	c.syncNodes(machines)
	c.settle()
	c.retire()
	c.replenish()
	c.schedule()
}

// begin places the first pods as they would have been long ago, before any node fell sick.
func (c *cluster) begin(machines []sim.Machine) {
	c.workloads = daemons()
	if c.extension != nil {
		c.extension.Begin()
	}
	sound := slices.Clone(c.withExtension(machines))
	for i := range sound {
		sound[i].DeadSince, sound[i].DiskFullSince = time.Time{}, time.Time{}
	}
	c.syncNodes(sound)
	if c.name == shopCluster && len(c.nodesOf("gpu")) == 0 {
		c.workloads, c.settled["gpu"] = append(c.workloads, awaitedGPUs()), true
	}
	c.reconcile(sound)
	for _, p := range c.pods {
		switch {
		case p.node == nil && p.owner.waited > 0:
			p.created = c.started.Add(-p.owner.waited)
		case p.node != nil && p.node.ready == corev1.ConditionTrue:
			p.created = cmp.Or(p.node.Ready, p.node.Launched, c.started.Add(-time.Hour))
			p.boundAt, p.readyAt = p.created, p.created
		}
	}
	c.stageIncidents()
}

// retire drops the pods that have stopped or lost their node.
func (c *cluster) retire() {
	for _, n := range c.nodes {
		n.pods = nil
	}
	c.pods = slices.DeleteFunc(c.pods, func(p *pod) bool {
		c.evictForTaints(p)
		// Only its kubelet can confirm that a pod has stopped.
		stopped := p.stopping() && !c.now.Before(p.goneAt) && (p.node == nil || !p.node.dead())
		if stopped || p.node != nil && c.node(p.node.Name) != p.node {
			c.withdraw(&c.podHistory, p.shown)
			return true
		}
		if p.node != nil {
			p.node.pods = append(p.node.pods, p)
		}
		return false
	})
}

func (c *cluster) evictForTaints(p *pod) {
	if p.node == nil || p.stopping() {
		return
	}
	if !p.owner.tolerates(p.node.poolTaints(), corev1.TaintEffectNoExecute) {
		p.goneAt = c.now.Add(c.step)
		return
	}
	if !p.node.dead() || p.owner.tolerates(p.node.conditionTaints(), corev1.TaintEffectNoExecute) {
		return
	}
	if at := p.node.DeadSince.Add(defaultToleration); !c.now.Before(at) {
		p.goneAt, p.owner.lostPodAt = at.Add(c.step), at
	}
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
		w.lostPodAt = time.Time{}
	}
}

func (c *cluster) create(owner *workload, name string) *pod {
	c.serial++
	made := &pod{owner: owner, serial: c.serial, created: cmp.Or(owner.lostPodAt, c.now)}
	made.name = cmp.Or(name, owner.controllerName()+"-"+scramble(strconv.Itoa(c.serial), 5))
	c.pods = append(c.pods, made)
	return made
}
