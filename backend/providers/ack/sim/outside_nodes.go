package acksim

import (
	"slices"
	"time"

	"pooldeck/backend/sim"
)

// What tests see of, and do to, a pool's machines and their cluster.

// Machines lists a pool's instances, oldest first. State is initial, running, removing or failed.
func (c *Cloud) Machines(key sim.Key) (machines []sim.Instance) {
	c.withPool(key, func(p *pool, now time.Time) {
		for _, n := range p.nodes {
			machines = append(machines, p.machine(n).Instance(n.id, n.state(now), now))
		}
	})
	return machines
}

// Unreleased lists the instances that a removal or a deletion took out of a pool and left billing.
func (c *Cloud) Unreleased(key sim.Key) (ids []string) {
	c.Locked(func() { ids = slices.Clone(c.clusterNamed(key.Cluster).unreleased[key.Name]) })
	return ids
}

// KillNode stops an instance's kubelet as of since, and reports whether the pool has that instance.
func (c *Cloud) KillNode(key sim.Key, instanceID string, since time.Time) (found bool) {
	c.withPool(key, func(p *pool, _ time.Time) {
		if n := p.node(instanceID); n != nil {
			n.kubelet.DeadSince, found = since, true
		}
	})
	return found
}

// SetNeverJoins decides whether the instances that a pool launches from now on stay out of the cluster.
func (c *Cloud) SetNeverJoins(key sim.Key, never bool) {
	c.withPool(key, func(p *pool, _ time.Time) { p.neverJoins = never })
}

// Kube is a cluster's Kubernetes API, to deny or silence. It is nil if there is none.
func (c *Cloud) Kube(cluster string) sim.KubeAPI {
	c.Lock()
	defer c.Unlock()
	if home := c.clusterNamed(cluster); home != nil {
		return home.kube.API()
	}
	return nil
}
