package awssim

// seedStudio adds the cluster whose managed group is only a small part of its capacity.
func (c *Cloud) seedStudio() {
	studio := c.addCluster("eu-central-1", "studio", "1.34", "dev")
	c.seed(studio, "system", "t3.large", sized(2, 2, 3))
}
