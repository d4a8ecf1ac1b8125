package eks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"pooldeck/backend"
)

var (
	groupName = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9_-]{0,62}$`)
	// boundTags belong to one group: AWS's own, its owner's, and its suspend record.
	boundTags = regexp.MustCompile(`^(aws:|crossplane-|pooldeck/|services\.k8s\.aws/|alpha\.eksctl\.io/|eksctl\.cluster\.k8s\.io/|sigs\.k8s\.io/cluster-api-provider-aws/)`)
)

// definition is the request that would make the same group again, and the tags that it leaves out.
func (g *group) definition() (input *eks.CreateNodegroupInput, droppedTags []string) {
	input = &eks.CreateNodegroupInput{
		ClusterName: g.ClusterName, NodegroupName: g.NodegroupName, Subnets: g.Subnets,
		// The SDK insists on a role, which K2 does not have.
		NodeRole: new(aws.ToString(g.NodeRole)), CapacityType: g.CapacityType, InstanceTypes: g.InstanceTypes,
		Taints: g.Taints, UpdateConfig: g.UpdateConfig, NodeRepairConfig: g.NodeRepairConfig, WarmPoolConfig: g.WarmPoolConfig,
	}
	if template := g.LaunchTemplate; template == nil {
		input.DiskSize, input.RemoteAccess = g.DiskSize, g.RemoteAccess
	} else if input.LaunchTemplate = (&types.LaunchTemplateSpecification{Id: template.Id, Version: template.Version}); template.Id == nil {
		input.LaunchTemplate.Name = template.Name
	}
	// With an image in the launch template, EKS refuses all three.
	if g.AmiType != types.AMITypesCustom {
		input.AmiType, input.Version, input.ReleaseVersion = g.AmiType, optional(aws.ToString(g.Version)), optional(aws.ToString(g.ReleaseVersion))
	}
	if len(g.Labels) > 0 {
		input.Labels = g.Labels
	}
	tags := maps.Clone(g.Tags)
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if boundTags.MatchString(key) {
			droppedTags = append(droppedTags, key)
			delete(tags, key)
		}
	}
	if len(tags) > 0 {
		input.Tags = tags
	}
	return input, droppedTags
}

// cloneFor makes the request for a clone, and tells r what it could not copy.
func (p *provider) cloneFor(ctx context.Context, change backend.Change, r *review) (*eks.CreateNodegroupInput, error) {
	c, g, err := p.findGroup(ctx, change.Pool.Ref)
	if err != nil {
		return nil, err
	}
	wanted := change.New
	input, droppedTags := g.definition()
	input.NodegroupName, input.Subnets, input.ClientRequestToken = &wanted.Name, wanted.Subnets, optional(change.Token)
	if input.ScalingConfig, err = wireSizes(wanted.Sizes); err != nil {
		return nil, err
	}
	if len(droppedTags) > 0 {
		r.Warn("These tags belong to %s alone, and are not copied: %s.", change.Pool.Pool, list(droppedTags))
	}

	// A group that lists no types shows those of its machines, which come from its launch template.
	inTemplate := len(g.InstanceTypes) == 0 && g.LaunchTemplate != nil
	if !inTemplate || !slices.Equal(wanted.InstanceTypes, change.Pool.InstanceTypes) {
		input.InstanceTypes = wanted.InstanceTypes
	}
	if inTemplate && len(input.InstanceTypes) > 0 {
		r.Warn("EKS refuses instance types for a group whose launch template names one, as this one's seems to.")
	}
	if wanted.Spot {
		input.CapacityType = types.CapacityTypesSpot
	} else if g.CapacityType == types.CapacityTypesSpot {
		input.CapacityType = types.CapacityTypesOnDemand
	}

	if input.Version == nil {
		return input, nil
	}
	cluster, err := c.describeCluster(ctx, change.Pool.Cluster)
	if err != nil && !withheld(err) {
		return nil, err
	}
	if current := aws.ToString(orZero(cluster.Cluster).Version); current != *input.Version {
		r.Warn("A new group runs its cluster's Kubernetes version (%s), so the original's %s and its image release are not copied.",
			cmp.Or(current, "which could not be read"), *input.Version)
		input.Version, input.ReleaseVersion = nil, nil
	}
	return input, nil
}

func (p *provider) reviewClone(ctx context.Context, r *review, change backend.Change) error {
	input, err := p.cloneFor(ctx, change, r)
	if err != nil {
		return err
	}
	wanted := change.New
	r.Calls = []string{fmt.Sprintf("CreateNodegroup %s: %s, %s", wanted.Name,
		strings.TrimSpace(list(input.InstanceTypes)+" "+string(input.CapacityType)), wanted.Sizes)}
	if len(wanted.Subnets) == 0 {
		r.Refuse("a node group needs at least one subnet")
	}
	if p.oneKindOfNode && wanted.Spot {
		r.Refuse("%s has no spot nodes; make the clone on demand", p.name)
	}
	if p.oneKindOfNode && len(wanted.InstanceTypes) > 1 {
		r.Refuse("%s uses only the first instance type; give one", p.name)
	}
	if update := orZero(input.UpdateConfig); int(aws.ToInt32(update.MaxUnavailable)) > wanted.Sizes.Max.N {
		r.Refuse("max must be at least the original's %s of %d", maxUnavailable, *update.MaxUnavailable)
	}
	p.reviewQuota(r, wanted.Sizes)
	if !groupName.MatchString(wanted.Name) {
		r.Refuse("a node group's name has 1 to 63 letters, digits, - and _, and starts with a letter or digit")
	}
	return nil
}
