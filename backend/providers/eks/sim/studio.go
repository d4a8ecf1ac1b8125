package awssim

import "time"

// seedStudio adds the cluster whose managed group is only a small part of its capacity.
func (c *Cloud) seedStudio() {
	studio := c.addCluster("eu-central-1", "studio", "1.34", "dev")
	c.seed(studio, "system", "t3.large", sized(2, 2, 3))
	c.seedStudioGroups(studio)
}

// seedStudioGroups adds a group of eksctl's, one of Terraform's, and one made by hand that has a dead node.
func (c *Cloud) seedStudioGroups(studio *cluster) {
	const stack = "eksctl-studio-nodegroup-render"
	now := time.Now()
	c.seedSelfManaged(studio, stack+"-NodeGroup-K7Q2M9", SelfManaged{
		Min: 1, Desired: 2, Max: 6, InstanceType: "c6i.2xlarge",
		Labels: map[string]string{"alpha.eksctl.io/nodegroup-name": "render", "role": "render"}, Taints: []string{"dedicated=render:NoSchedule"},
		Tags: map[string]string{
			"alpha.eksctl.io/nodegroup-name": "render", "alpha.eksctl.io/nodegroup-type": "unmanaged", "aws:cloudformation:stack-name": stack,
			"k8s.io/cluster-autoscaler/node-template/label/role": "render", "k8s.io/cluster-autoscaler/node-template/taint/dedicated": "render",
		},
		Schedule: []ScheduledAction{{Name: "nightly-renders", At: now.Add(23 * time.Hour).Truncate(time.Hour), Daily: true, Min: new(1), Desired: new(4), Max: new(6)}},
	})
	c.seedSelfManaged(studio, "transcode", SelfManaged{
		Desired: 8, Max: 32, InstanceType: "c6i.xlarge", Weight: 4, Spot: true, Labels: map[string]string{"role": "transcode"},
		Tags: map[string]string{"k8s.io/cluster/studio": "owned", "Name": "transcode"},
	})
	builds := c.seedSelfManaged(studio, "builds", SelfManaged{Min: 1, Desired: 3, Max: 5, Labels: map[string]string{"role": "builds"}})
	builds.instances[1].kubelet.DeadSince = now.Add(-50 * time.Minute)
}
