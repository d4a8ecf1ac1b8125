package eks

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
)

func (a amazon) OtherCapacity(ctx context.Context, cluster backend.Cluster) []string {
	type survey struct {
		subject string
		look    func(*client, context.Context, string) ([]string, error)
	}
	surveys := []survey{
		{"hybrid nodes", (*client).hybridCapacity},
		{"Fargate pods", (*client).fargateCapacity},
		{"warm pools", (*client).scalingCapacity},
	}
	return slices.Concat(spawn.Map(surveys, 0, func(s survey) (found []string) {
		c, err := a.in(ctx, cluster.Region)
		if err == nil {
			found, err = s.look(c, ctx, cluster.Cluster)
		}
		if err != nil {
			found = []string{fmt.Sprintf("any %s (not checked: %v)", s.subject, err)}
		}
		return found
	})...)
}

func (c *client) hybridCapacity(ctx context.Context, name string) ([]string, error) {
	cluster, err := c.describeCluster(ctx, name)
	if err != nil || len(orZero(cluster.RemoteNetworkConfig).RemoteNodeNetworks) == 0 {
		return nil, err
	}
	return []string{"hybrid nodes"}, nil
}

func (c *client) fargateCapacity(ctx context.Context, cluster string) ([]string, error) {
	input := &eks.ListFargateProfilesInput{ClusterName: &cluster}
	profiles, err := everyPage(ctx, c, c.eks.ListFargateProfiles, input, &input.NextToken, func(page *eks.ListFargateProfilesOutput) ([]string, *string) {
		return page.FargateProfileNames, page.NextToken
	})
	if len(profiles) == 0 {
		return nil, err
	}
	return []string{"Fargate pods (" + list(profiles) + ")"}, nil
}

func (c *client) scalingCapacity(ctx context.Context, cluster string) (found []string, err error) {
	groups, err := c.scalingGroupsOf(ctx, []string{cluster})
	for _, g := range groups {
		if home := g.home(); home != cluster {
			found = append(found, fmt.Sprintf("the group %s, which is tagged for this cluster too but listed under %s", g.name(), home))
		} else if g.WarmPoolConfiguration != nil {
			found = append(found, "the warm pool of "+g.name())
		}
	}
	return found, err
}
