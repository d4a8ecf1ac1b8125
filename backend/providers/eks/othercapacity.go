package eks

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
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
		{"Auto Mode, hybrid or Karpenter nodes", (*client).clusterCapacity},
		{"Fargate pods", (*client).fargateCapacity},
		{"self-managed groups or warm pools", (*client).scalingCapacity},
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

func (c *client) clusterCapacity(ctx context.Context, name string) (found []string, err error) {
	cluster, err := c.describeCluster(ctx, name)
	if err != nil {
		return nil, err
	}
	if aws.ToBool(orZero(cluster.ComputeConfig).Enabled) {
		found = append(found, "Auto Mode nodes")
	}
	if len(orZero(cluster.RemoteNetworkConfig).RemoteNodeNetworks) > 0 {
		found = append(found, "hybrid nodes")
	}
	if _, tagged := cluster.Tags["karpenter.sh/discovery"]; tagged {
		found = append(found, "Karpenter's nodes (the cluster has its discovery tag)")
	}
	return found, nil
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
	groups, err := c.scalingGroups(ctx, autoscaling.DescribeAutoScalingGroupsInput{
		Filters: []scaling.Filter{{Name: new("tag-key"), Values: []string{"kubernetes.io/cluster/" + cluster}}},
	})
	for _, one := range groups {
		name := aws.ToString(one.AutoScalingGroupName)
		managed := slices.ContainsFunc(one.Tags, func(tag scaling.TagDescription) bool { return aws.ToString(tag.Key) == "eks:nodegroup-name" })
		if !managed && aws.ToInt32(one.MaxSize) > 0 {
			found = append(found, fmt.Sprintf("the self-managed group %s (desired %d)", name, aws.ToInt32(one.DesiredCapacity)))
		}
		if one.WarmPoolConfiguration != nil {
			found = append(found, "the warm pool of "+name)
		}
	}
	return found, err
}
