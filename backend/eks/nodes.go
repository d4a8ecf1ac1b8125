package eks

import (
	"context"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"pooldeck/backend"
)

func (p *provider) Nodes(ctx context.Context, pool backend.Pool) ([]backend.Node, error) {
	c, g, err := p.findGroup(ctx, pool.Ref)
	if err != nil {
		return nil, err
	}
	if err := c.count(ctx, []*group{g}); err != nil {
		return nil, err
	}
	instances := orZero(g.live).instances
	if len(instances) == 0 {
		return nil, nil
	}
	launched := c.launchTimes(ctx, g)
	nodes := make([]backend.Node, len(instances))
	for i, instance := range instances {
		id := aws.ToString(instance.InstanceId)
		nodes[i] = backend.Node{
			ID: id, Zone: aws.ToString(instance.AvailabilityZone), Type: aws.ToString(instance.InstanceType),
			Spot: pool.Spot, State: string(instance.LifecycleState), Launched: launched[id],
		}
		if unhealthy(instance) {
			nodes[i].Error = "Auto Scaling finds it unhealthy"
		}
	}
	return nodes, nil
}

// launchTimes gives the ages that recent activities tell, which spares a permission for EC2.
func (c *client) launchTimes(ctx context.Context, g *group) map[string]time.Time {
	activities, _ := c.activities(ctx, g, pageSize)
	launched := map[string]time.Time{}
	for _, activity := range activities {
		if _, id, named := strings.Cut(aws.ToString(activity.Description), "instance: "); named && isLaunch(activity) {
			launched[id] = aws.ToTime(activity.StartTime)
		}
	}
	return launched
}
