package awssim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"pooldeck/backend/sim"
)

// selfManagedPrefix starts the Name in the [sim.Key] of a self-managed group.
const selfManagedPrefix = "asg:"

// SelfManaged describes an Auto Scaling group that no node group owns.
type SelfManaged struct {
	Min, Desired, Max int
	// InstanceType defaults to m6i.large.
	InstanceType string
	// Labels and Taints are the kubelet's flags, which no call to AWS shows.
	Labels map[string]string
	Taints []string
	// Tags join, or replace, the one that names the cluster.
	Tags map[string]string
	// Weight, if set, is how many units each instance counts for. Unit is then "", "vcpu" or "memory-mib".
	Weight int
	Unit   string
	Spot   bool
	// Operator is the AWS service that alone may change the group.
	Operator string
	Warm     *WarmPool
	// TerminationWait is how long a lifecycle hook holds each instance that leaves.
	TerminationWait time.Duration
	Schedule        []ScheduledAction
	Policies        []Policy
	// Refresh is the status of its latest instance refresh, if it has had one.
	Refresh string
}

// WarmPool has a State of Stopped, Hibernated or Running. Prepared may be nil.
type WarmPool struct {
	Min      int
	Prepared *int
	State    string
}

// ScheduledAction sets the sizes that are not nil at At and, if Daily, at that time of each day after.
type ScheduledAction struct {
	Name              string
	At                time.Time
	Daily             bool
	Min, Desired, Max *int
}

// Policy is a scaling policy, which never fires by itself: [Cloud.Autoscale] plays it.
type Policy struct {
	Name     string
	Disabled bool
	// RaisesMax makes it a predictive one that may go beyond max.
	RaisesMax bool
}

// AddSelfManaged gives a cluster a group that has been running at its desired size for days.
func (c *Cloud) AddSelfManaged(cluster, name string, chosen SelfManaged) sim.Key {
	c.Lock()
	defer c.Unlock()
	g := c.seedSelfManaged(c.clusters[cluster], name, chosen)
	g.cluster.kube.Wake(time.Now())
	return g.key()
}

// seedSelfManaged takes the place of any group that had the name.
func (c *Cloud) seedSelfManaged(home *cluster, name string, chosen SelfManaged) *group {
	chosen.Schedule = slices.Clone(chosen.Schedule)
	g := &group{
		cluster: home, scalingName: name, created: time.Now().Add(-300 * time.Hour), self: &chosen,
		id: fmt.Sprintf("arn:aws:autoscaling:%s:%s:autoScalingGroup:%s:autoScalingGroupName/%s", home.region, account, c.newUUID(), name),
		definition: definition{
			Name: name, Scaling: sized(chosen.Min, chosen.Desired, chosen.Max), InstanceTypes: []string{cmp.Or(chosen.InstanceType, "m6i.large")},
			Subnets: home.subnets, Labels: maps.Clone(chosen.Labels), Taints: parseTaints(chosen.Taints...),
			Tags: map[string]string{"kubernetes.io/cluster/" + home.name: "owned"},
		},
	}
	maps.Copy(g.Tags, chosen.Tags)
	if old := c.byScalingName[name]; old != nil {
		old.cluster.selfManaged = slices.DeleteFunc(old.cluster.selfManaged, func(other *group) bool { return other == old })
	}
	home.selfManaged, c.byScalingName[name] = append(home.selfManaged, g), g
	c.request(g, "created an AutoScalingGroup", chosen.Desired, g.created, 30*time.Second)
	return g
}

func (g *group) key() sim.Key {
	key := sim.Key{Region: g.cluster.region, Cluster: g.cluster.name, Name: g.Name}
	if g.self != nil {
		key.Name = selfManagedPrefix + g.Name
	}
	return key
}

// weight is what each instance counts for in the group's sizes.
func (g *group) weight() int {
	if g.self == nil {
		return 1
	}
	return max(g.self.Weight, 1)
}

func (g *group) suspends(process string) bool { return slices.Contains(g.suspended, process) }

// nextScheduled is the index of the action that is due first, or -1.
func (g *group) nextScheduled() int {
	next := -1
	if g.self != nil {
		for i, action := range g.self.Schedule {
			if next < 0 || action.At.Before(g.self.Schedule[next].At) {
				next = i
			}
		}
	}
	return next
}

func (c *Cloud) runSchedule(g *group, now time.Time) {
	for i := g.nextScheduled(); i >= 0 && !now.Before(g.self.Schedule[i].At); i = g.nextScheduled() {
		action := g.self.Schedule[i]
		if action.Daily {
			g.self.Schedule[i].At = action.At.Add(24 * time.Hour)
		} else {
			g.self.Schedule = slices.Delete(g.self.Schedule, i, i+1)
		}
		if g.phase == active && !g.suspends("ScheduledActions") {
			g.resizer = "a scheduled action"
			_ = c.resize(g, scaling{Min: action.Min, Desired: action.Desired, Max: action.Max}, action.At, c.options.Step) // sizes out of order fail it
			g.resizer = ""
		}
	}
}

// resize is Auto Scaling's: what is left out stays, but for a desired size that a bound moves.
func (c *Cloud) resize(g *group, sent scaling, at time.Time, step time.Duration) *refusal {
	least, most := *cmp.Or(sent.Min, g.Scaling.Min), *cmp.Or(sent.Max, g.Scaling.Max)
	switch {
	case least < 0:
		return validationError(fmt.Sprintf("Min bound, %d, must be greater than or equal to 0", least))
	case most < least:
		return validationError(fmt.Sprintf("Max bound, %d, must be greater than or equal to min bound, %d", most, least))
	case sent.Desired != nil && (*sent.Desired < least || *sent.Desired > most):
		return validationError(fmt.Sprintf("Desired capacity:%d must be between the specified min size:%d and max size:%d", *sent.Desired, least, most))
	}
	c.edit(g, edits{Scaling: &sent}, at, step)
	return nil
}

// SuspendProcesses replaces the list of a group's suspended processes, such as Launch and Terminate.
func (c *Cloud) SuspendProcesses(key sim.Key, processes ...string) {
	c.withGroup(key, func(g *group, now time.Time) {
		g.suspended = processes
		c.setCapacity(g, g.capacity, now, c.options.Step)
	})
}

// EnterStandby takes an instance out of service and off desired. Its node runs on.
func (c *Cloud) EnterStandby(key sim.Key, instanceID string) (allowed bool) {
	c.withGroup(key, func(g *group, now time.Time) {
		i := slices.IndexFunc(g.instances, func(node instance) bool { return node.id == instanceID && node.state(now) == "InService" })
		if allowed = i >= 0 && g.capacity-g.weight() >= *g.Scaling.Min; allowed {
			g.instances[i].standby = true
			g.capacity -= g.weight()
		}
	})
	return allowed
}

// SellOut makes an instance type one that a cluster's groups cannot launch; "" ends that.
func (c *Cloud) SellOut(cluster, instanceType string) {
	c.Locked(func() { c.clusters[cluster].soldOut, c.clusters[cluster].soldOutIn = instanceType, "" })
}

// StripScalingTags takes EKS's own tags off a node group's Auto Scaling group, as people do by hand.
func (c *Cloud) StripScalingTags(key sim.Key) {
	c.withGroup(key, func(g *group, _ time.Time) { g.stripped = true })
}
