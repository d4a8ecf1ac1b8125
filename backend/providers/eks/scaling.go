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

// capacity sums up a node group's Auto Scaling groups, of which there is nearly always one.
type capacity struct {
	// running are in service, and ready those of them that Auto Scaling finds healthy.
	desired, running, ready, starting int
	instances                         []scaling.Instance
	// paused lists the suspended processes.
	paused []string
	warm   *scaling.WarmPoolConfiguration
}

func (c *capacity) add(found scaling.AutoScalingGroup) {
	c.desired += int(aws.ToInt32(found.DesiredCapacity))
	c.warm = cmp.Or(c.warm, found.WarmPoolConfiguration)
	for _, instance := range found.Instances {
		switch state := instance.LifecycleState; {
		case state == scaling.LifecycleStateTerminated, state == scaling.LifecycleStateDetached, strings.HasPrefix(string(state), "Warmed"):
			continue
		case state == scaling.LifecycleStateInService:
			c.running++
			if !unhealthy(instance) {
				c.ready++
			}
		case strings.HasPrefix(string(state), "Pending"):
			c.starting++
		}
		c.instances = append(c.instances, instance)
	}
	for _, process := range found.SuspendedProcesses {
		c.paused = append(c.paused, aws.ToString(process.ProcessName))
	}
}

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
	spawn.Each(toExplain, defaultBudget.InFlight, func(g *group) {
		recent, err := c.activities(ctx, g, pageSize)
		unknown := "Whether an autoscaler took it to its max"
		if g.short() {
			g.failure, unknown = c.launchFailure(ctx, g, recent), "Why nodes are missing"
		}
		if err != nil {
			g.gaps = append(g.gaps, unknown+" is unknown, because scaling activities could not be read: "+err.Error())
		}
		g.pinned = g.atMax() && autoscaledTo(recent, g.live.desired)
	})
	if withheld(err) {
		return nil
	}
	return err
}

func (g *group) short() bool { return g.live != nil && g.live.ready < g.live.desired }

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
