package eks

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"pooldeck/backend"
)

func (p *provider) Nodes(ctx context.Context, pool backend.Pool) ([]backend.Node, error) {
	c, g, err := p.findGroup(ctx, pool.Ref)
	if err != nil {
		return nil, err
	}
	if err := c.readCapacity(ctx, []*group{g}); err != nil {
		return nil, err
	}
	if g.live == nil {
		return nil, nil
	}
	return c.dated(ctx, g.live.names, g.live.machines(pool.Spot)), nil
}

// dated gives machines their ages, if those can be read: they are of use without.
func (c *client) dated(ctx context.Context, names []string, machines []backend.Node) []backend.Node {
	if len(machines) == 0 {
		return nil
	}
	launches, _ := c.launches(ctx, names)
	for i := range machines {
		machines[i].Launched = launches.ByMachine[machines[i].ID]
	}
	return machines
}

func (c *capacity) machines(spot bool) []backend.Node {
	return backend.Map(c.instances, func(instance scaling.Instance) backend.Node {
		node := backend.Node{
			ID: aws.ToString(instance.InstanceId), Zone: aws.ToString(instance.AvailabilityZone), Type: aws.ToString(instance.InstanceType),
			Spot: spot, State: string(instance.LifecycleState),
		}
		switch {
		case strings.HasPrefix(node.State, "Pending"):
			node.Phase = backend.Starting
		case strings.HasPrefix(node.State, "Terminating"), node.State == string(scaling.LifecycleStateDetaching):
			node.Phase = backend.Leaving
		case onStandby(node.State):
			node.Hold, node.Aside = "standby", true
		case aws.ToBool(instance.ProtectedFromScaleIn):
			node.Hold = "scale-in protection"
		}
		if unhealthy(instance) {
			node.Error = "Auto Scaling finds it unhealthy"
		}
		return node
	})
}

func (p *provider) Launches(ctx context.Context, pool backend.Pool) (backend.Launches, error) {
	c, g, err := p.findGroup(ctx, pool.Ref)
	if err != nil {
		return backend.Launches{}, err
	}
	return c.launches(ctx, g.scalingNames())
}

// launches gives the ages that recent activities tell, which spares a permission for EC2.
func (c *client) launches(ctx context.Context, names []string) (backend.Launches, error) {
	newestFirst, err := c.activities(ctx, names, pageSize)
	launches := backend.Launches{ByMachine: map[string]time.Time{}}
	for _, activity := range slices.Backward(newestFirst) {
		if failed(activity) {
			continue
		}
		launches.Latest = aws.ToTime(activity.StartTime)
		if _, id, named := strings.Cut(aws.ToString(activity.Description), "instance: "); named && isLaunch(activity) {
			launches.ByMachine[id] = launches.Latest
		}
	}
	// K2 is not known to name the instance, and then any may be the newest.
	launches.Others = launches.Latest
	if len(launches.ByMachine) > 0 {
		launches.Others = aws.ToTime(newestFirst[len(newestFirst)-1].StartTime)
	}
	return launches, err
}
