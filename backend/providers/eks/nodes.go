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
	if g.live == nil || len(g.live.instances) == 0 {
		return nil, nil
	}
	launches, _ := c.launches(ctx, g) // the machines are of use without their ages
	nodes := g.live.machines(pool.Spot)
	for i := range nodes {
		nodes[i].Launched = launches.ByMachine[nodes[i].ID]
	}
	return nodes, nil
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
		case strings.HasSuffix(node.State, "Standby"):
			node.Hold = "standby"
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
	return c.launches(ctx, g)
}

// launches gives the ages that recent activities tell, which spares a permission for EC2.
func (c *client) launches(ctx context.Context, g *group) (backend.Launches, error) {
	newestFirst, err := c.activities(ctx, g, pageSize)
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
