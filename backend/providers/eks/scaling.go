package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
)

var errNoAutoScaling = backend.Errorf(backend.KindUnsupported, "the login has no AUTO_SCALING_URL")

// scaled is what Auto Scaling tells of a pool of either kind.
type scaled struct {
	// live is nil unless its Auto Scaling groups were read.
	live *capacity
	// failure is why its launches fail, if they do.
	failure *launchFailure
	// pinned is true where an autoscaler has taken it to its max.
	pinned bool
	gaps   []string
}

// capacity sums up a pool's Auto Scaling groups, of which there is nearly always one.
type capacity struct {
	names   []string
	desired int
	// unit is what desired counts, where that is not machines. Unweighed is then true if some machine's share is unknown.
	unit      string
	unweighed bool
	// running are in service, and ready those of them that Auto Scaling finds healthy.
	all, running, ready, starting, standby amount
	instances                              []scaling.Instance
	// paused lists the suspended processes.
	paused []string
	warm   *scaling.WarmPoolConfiguration
}

// amount is some machines, and what they count for in their group's sizes.
type amount struct{ machines, units int }

func (a *amount) add(weight int) { a.machines, a.units = a.machines+1, a.units+weight }

func (c *capacity) add(found scaling.AutoScalingGroup) {
	c.names = append(c.names, aws.ToString(found.AutoScalingGroupName))
	c.desired += int(aws.ToInt32(found.DesiredCapacity))
	c.warm, c.unit = cmp.Or(c.warm, found.WarmPoolConfiguration), cmp.Or(c.unit, unitOf(found))
	for _, instance := range found.Instances {
		state := instance.LifecycleState
		if state == scaling.LifecycleStateTerminated || state == scaling.LifecycleStateDetached || strings.HasPrefix(string(state), "Warmed") {
			continue
		}
		weight, known := weightOf(found, instance)
		c.unweighed = c.unweighed || c.unit != "" && !known
		switch {
		case state == scaling.LifecycleStateInService:
			c.running.add(weight)
			if !unhealthy(instance) {
				c.ready.add(weight)
			}
		case strings.HasPrefix(string(state), "Pending"):
			c.starting.add(weight)
		case onStandby(string(state)):
			c.standby.add(weight)
		}
		c.all.add(weight)
		c.instances = append(c.instances, instance)
	}
	for _, process := range found.SuspendedProcesses {
		c.paused = append(c.paused, aws.ToString(process.ProcessName))
	}
}

// countInto gives a pool its machines.
func (c *capacity) countInto(pool *backend.Pool) {
	pool.Machines, pool.Ready, pool.Total = backend.Known(c.running.machines), backend.Known(c.ready.machines), backend.Known(c.all.machines)
	pool.Members = c.machines(pool.Spot)
	if slices.Contains(c.paused, "Terminate") {
		pool.Hold = "the Auto Scaling group's suspended Terminate process"
	}
	if len(pool.InstanceTypes) == 0 {
		pool.InstanceTypes = c.instanceTypes() // the launch template's
	}
}

func onStandby(state string) bool { return strings.HasSuffix(state, "Standby") }

func unhealthy(instance scaling.Instance) bool {
	return strings.EqualFold(aws.ToString(instance.HealthStatus), "Unhealthy")
}

func (c *capacity) instanceTypes() (names []string) {
	for _, instance := range c.instances {
		if name := aws.ToString(instance.InstanceType); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (g *group) scalingNames() (names []string) {
	for _, member := range orZero(g.Resources).AutoScalingGroups {
		if name := aws.ToString(member.Name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// readCapacityAndCauses gives groups their live capacity and, if they are short of nodes or at max, the reason.
// Its error is for a failure that may pass; one that will not leaves only a gap.
func (c *client) readCapacityAndCauses(ctx context.Context, groups []*group) error {
	err := c.readCapacity(ctx, groups)
	toExplain := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return !g.short() && !g.atMax() })
	spawn.Each(toExplain, defaultBudget.InFlight, func(g *group) { c.readCauses(ctx, &g.scaled, g.id(), g.atMax()) })
	if withheld(err) {
		return nil
	}
	return err
}

// readCauses is for a pool that is short of nodes or at max.
func (c *client) readCauses(ctx context.Context, s *scaled, id string, atMax bool) {
	recent, err := c.activities(ctx, s.live.names, pageSize)
	unknown := "Whether an autoscaler took it to its max"
	if s.short() {
		s.failure, unknown = c.launchFailure(ctx, id, s.live.names, recent), "Why nodes are missing"
	}
	if err != nil {
		s.gaps = append(s.gaps, unknown+" is unknown, because scaling activities could not be read: "+err.Error())
	}
	s.pinned = atMax && autoscaledTo(recent, s.live.desired)
}

func (s *scaled) short() bool { return s.live != nil && s.live.ready.units < s.live.desired }

// atMax is false during an update, which moves the Auto Scaling group by itself.
func (g *group) atMax() bool {
	stored := g.storedSizes()
	return g.live != nil && stateOf(string(g.Status)) == backend.StateActive && stored.Max.Is(g.live.desired) && stored.Min != stored.Max
}

func (c *client) readCapacity(ctx context.Context, groups []*group) error {
	var names []string
	for _, g := range groups {
		names = append(names, g.scalingNames()...)
	}
	describe := c.scalingGroupsNamed
	if len(groups) == 1 && len(names) > 0 {
		describe = c.scalingGroupsTogether
	}
	found, err := describe(ctx, names)
	const stale = "Nodes are not counted, and desired is the node group's own figure, which may lag an autoscaler: "
	for _, g := range groups {
		names := g.scalingNames()
		absent := slices.IndexFunc(names, func(name string) bool { _, there := found[name]; return !there })
		switch state := stateOf(string(g.Status)); {
		case len(names) > 0 && absent < 0:
			g.live = &capacity{}
			for _, name := range names {
				g.live.add(found[name])
			}
		case len(names) > 0 && err != nil:
			g.gaps = append(g.gaps, stale+err.Error())
		case state == backend.StateCreating, state == backend.StateDeleting:
		case len(names) == 0:
			g.gaps = append(g.gaps, stale+"it names no Auto Scaling group.")
		default:
			g.gaps = append(g.gaps, stale+"Auto Scaling does not know "+names[absent]+".")
		}
	}
	if err != nil {
		return fmt.Errorf("counting nodes: %w", err)
	}
	return nil
}

// scalingGroupsNamed makes no call for no names, which would ask for every group in the region.
func (c *client) scalingGroupsNamed(ctx context.Context, names []string) (map[string]scaling.AutoScalingGroup, error) {
	byName := make(map[string]scaling.AutoScalingGroup, len(names))
	for batch := range slices.Chunk(names, pageSize) {
		found, err := c.scalingGroups(ctx, autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: batch})
		if err != nil {
			return byName, err
		}
		for _, one := range found {
			byName[aws.ToString(one.AutoScalingGroupName)] = one
		}
	}
	return byName, nil
}

func (c *client) scalingGroups(ctx context.Context, input autoscaling.DescribeAutoScalingGroupsInput) ([]scaling.AutoScalingGroup, error) {
	if c.scaling == nil {
		return nil, errNoAutoScaling
	}
	input.MaxRecords = aws.Int32(pageSize)
	return everyPage(ctx, c, c.scaling.DescribeAutoScalingGroups, &input, &input.NextToken,
		func(page *autoscaling.DescribeAutoScalingGroupsOutput) ([]scaling.AutoScalingGroup, *string) {
			return page.AutoScalingGroups, page.NextToken
		})
}
