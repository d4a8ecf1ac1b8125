package awssim

import (
	"time"

	"pooldeck/backend/sim"
)

// What tests see of, and do to, a group's machines and their cluster.

// Machines lists a group's instances, oldest first. State is Pending, InService or Terminating.
func (c *Cloud) Machines(key sim.Key) (machines []sim.Instance) {
	if k, name := c.nodePool(key); k != nil {
		return k.Machines(name)
	}
	c.withGroup(key, func(g *group, now time.Time) {
		for _, node := range g.instances {
			machines = append(machines, c.machine(g, node).Instance(node.id, node.state(now), now))
		}
	})
	return machines
}

// KillNode stops an instance's kubelet as of since, and reports whether the group has that instance.
func (c *Cloud) KillNode(key sim.Key, instanceID string, since time.Time) (found bool) {
	c.withGroup(key, func(g *group, _ time.Time) {
		for i := range g.instances {
			if g.instances[i].id == instanceID {
				g.instances[i].kubelet.DeadSince, found = since, true
			}
		}
	})
	return found
}

// SetNeverJoins decides whether the instances that a group launches from now on stay out of the cluster.
func (c *Cloud) SetNeverJoins(key sim.Key, never bool) {
	c.withGroup(key, func(g *group, _ time.Time) { g.neverJoins = never })
}

// SetProtected protects a group's present instances from scale-in, or lets the surplus go.
func (c *Cloud) SetProtected(key sim.Key, protected bool) {
	c.withGroup(key, func(g *group, now time.Time) {
		g.protect(protected)
		if !protected {
			c.setCapacity(g, g.capacity, now, c.options.Step)
		}
	})
}

func (g *group) protect(protected bool) {
	for i := range g.instances {
		g.instances[i].protected = protected
	}
}

// KeepNodeSettings has running nodes keep their taints and labels when the group's change.
func (c *Cloud) KeepNodeSettings(key sim.Key, keep bool) {
	c.withGroup(key, func(g *group, _ time.Time) { g.nodesKeepSettings = keep })
}

// Kube is a cluster's Kubernetes API, to deny or silence. It is nil if there is none.
func (c *Cloud) Kube(cluster string) sim.KubeAPI {
	c.Lock()
	defer c.Unlock()
	if home := c.clusters[cluster]; home != nil {
		return home.kube.API()
	}
	return nil
}
