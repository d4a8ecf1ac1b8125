package acksim

func (c *Cloud) deletePool(asked *call, p *pool) (object, *refusal) {
	refused := p.checkWritable(asked.now)
	switch {
	case refused != nil && p.state(asked.now) != "delete_failed":
		return nil, refused
	case p.isDefault:
		return nil, badRequest("InvalidOperation.DefaultNodePool", "the default nodepool cannot be deleted")
	case len(p.nodes) > 0 && asked.params.Get("force") != "true":
		return nil, badRequest("InvalidOperation.NodePoolNotEmpty", "the nodepool still has %d nodes", len(p.nodes))
	}
	started := c.startTask(p, deleteTask, asked.now)
	switch {
	case started.failure != nil:
		p.deleteFailed = true
	case p.emptied && len(p.nodes) > 0, !p.emptied && p.AutoScaling.Enable && p.AutoScaling.Min > 0:
		// ESS replaces the nodes that the deletion removes, up to the group's min.
		for _, n := range p.nodes {
			n.goneAt = started.ends
			n.kubelet.ShutDown(asked.now)
		}
		p.capacity, p.demand = 0, 0
		c.moveNodes(started)
		p.deleteFailed, started.stuck, started.failure = true, false, &taskError{"DeleteScalingGroupFailed", "ScalingGroup's instances not empty"}
	default:
		p.deleting = true
		p.spareNodes()
		c.moveNodes(started)
	}
	return object{"task_id": started.id, "request_id": asked.id}, nil
}

// spareNodes notes the instances that a deletion does not release. Those
// attached by hand are among them only in a pool that was never given a size.
func (p *pool) spareNodes() {
	unsized := !p.AutoScaling.Enable && p.Group.Desired == nil
	for _, n := range p.nodes {
		if n.chargeType == subscription || n.attached && unsized {
			p.leaveRunning(n)
		}
	}
}
