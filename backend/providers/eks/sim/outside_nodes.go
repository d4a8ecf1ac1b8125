package awssim

import (
	"time"

	"pooldeck/backend/sim"
)

// What tests see of, and do to, a group's machines and their cluster.

// Machines lists a group's instances, oldest first. State is Pending, InService or Terminating.
func (c *Cloud) Machines(key sim.Key) (machines []sim.Instance) {
	_ = c.withGroup(key, func(g *group, now time.Time) *refusal {
		for _, node := range g.instances {
			machine := c.machine(g, node)
			machines = append(machines, sim.Instance{
				ID: node.id, Node: machine.Name, ProviderID: machine.ProviderID, Zone: node.zone, State: node.state(now),
				Joined: machine.Registered(now), Dead: machine.Dead(now), Protected: node.protected,
			})
		}
		return nil
	})
	return machines
}

// KillNode stops an instance's kubelet as of since, and reports whether the group has that instance.
func (c *Cloud) KillNode(key sim.Key, instanceID string, since time.Time) (found bool) {
	_ = c.withGroup(key, func(g *group, _ time.Time) *refusal {
		for i := range g.instances {
			if g.instances[i].id == instanceID {
				g.instances[i].kubelet.DeadSince, found = since, true
			}
		}
		return nil
	})
	return found
}

// SetNeverJoins decides whether the instances that a group launches from now on stay out of the cluster.
func (c *Cloud) SetNeverJoins(key sim.Key, never bool) {
	_ = c.withGroup(key, func(g *group, _ time.Time) *refusal {
		g.neverJoins = never
		return nil
	})
}

// SetProtected protects a group's present instances from scale-in, or lets the surplus go.
func (c *Cloud) SetProtected(key sim.Key, protected bool) {
	_ = c.withGroup(key, func(g *group, now time.Time) *refusal {
		if g.protect(protected); !protected {
			c.setCapacity(g, g.capacity, now, c.options.Step)
		}
		return nil
	})
}

func (g *group) protect(protected bool) {
	for i := range g.instances {
		g.instances[i].protected = protected
	}
}

// KeepNodeSettings has running nodes keep their taints and labels when the group's change.
func (c *Cloud) KeepNodeSettings(key sim.Key, keep bool) {
	_ = c.withGroup(key, func(g *group, _ time.Time) *refusal {
		g.nodesKeepSettings = keep
		return nil
	})
}

// Kube is a cluster's Kubernetes API, to deny or silence. It is nil if there is none.
func (c *Cloud) Kube(cluster string) sim.KubeAPI {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.kubeOf(c.clusters[cluster])
}
