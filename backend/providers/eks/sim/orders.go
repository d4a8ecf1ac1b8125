package awssim

import "time"

// seedOrders adds the cluster whose troubles only Kubernetes can see: to EKS, every group in it is sound.
func (c *Cloud) seedOrders() {
	orders, now := c.addCluster("eu-west-1", "orders", "1.33", "prod"), time.Now()

	gateway := c.seed(orders, "gateway", "c6i.large", sized(2, 3, 6))
	for i := range gateway.instances {
		gateway.instances[i].kubelet.DeadSince = now.Add(-3 * time.Hour)
	}
	c.seed(orders, "packers", "m6i.xlarge", sized(2, 4, 8)).instances[1].kubelet.DeadSince = now.Add(-3 * time.Hour)
	c.seed(orders, "edge", "m6i.xlarge", sized(1, 3, 8)).neverJoins = true

	mailer := c.seed(orders, "mailer", "m6i.large", sized(1, 1, 6))
	mailer.neverJoins = true
	c.edit(mailer, edits{Scaling: &scaling{Desired: new(3)}}, now.Add(-5*time.Hour), 0)
	mailer.neverJoins = false

	c.seed(orders, "queue", "m6i.xlarge", sized(1, 3, 3), tainted("dedicated=queue:NoSchedule"))
	c.seed(orders, "cache", "r6i.large", sized(2, 3, 6)).instances[2].kubelet.DiskFullSince = now.Add(-40 * time.Minute)
	c.seed(orders, "archive", "m6i.large", sized(1, 2, 4)).protect(true)
	c.seed(orders, "sessions", "m6i.xlarge", sized(1, 3, 6)).protect(true)
}
