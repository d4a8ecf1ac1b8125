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
	"pooldeck/backend/internal/eksrules"
)

// boundTags belong to one group: AWS's own, its owner's, and its suspend record.
var boundTags = regexp.MustCompile(`^(aws:|crossplane-|pooldeck/|services\.k8s\.aws/|alpha\.eksctl\.io/|eksctl\.cluster\.k8s\.io/|sigs\.k8s\.io/cluster-api-provider-aws/)`)

// definition is the request that would make the same group again, and the tags that it leaves out.
// It has no version or release, which hold only until the cluster is upgraded.
func (g *group) definition() (input *eks.CreateNodegroupInput, droppedTags []string) {
	input = &eks.CreateNodegroupInput{
		ClusterName: g.ClusterName, NodegroupName: g.NodegroupName, Subnets: g.Subnets,
		// The SDK insists on a role, which K2 does not have.
		NodeRole: new(aws.ToString(g.NodeRole)), CapacityType: g.CapacityType, InstanceTypes: g.InstanceTypes,
		Taints: g.Taints, UpdateConfig: g.UpdateConfig, NodeRepairConfig: g.NodeRepairConfig, WarmPoolConfig: g.WarmPoolConfig,
	}
	switch template := g.LaunchTemplate; {
	case template == nil:
		input.DiskSize, input.RemoteAccess = g.DiskSize, g.RemoteAccess
	case template.Id == nil:
		input.LaunchTemplate = &types.LaunchTemplateSpecification{Name: template.Name, Version: template.Version}
	default:
		input.LaunchTemplate = &types.LaunchTemplateSpecification{Id: template.Id, Version: template.Version}
	}
	// With an image in the launch template, EKS refuses a type.
	if g.AmiType != types.AMITypesCustom {
		input.AmiType = g.AmiType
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

	if wanted.Spot {
		input.CapacityType = types.CapacityTypesSpot
	} else if g.CapacityType == types.CapacityTypesSpot {
		input.CapacityType = types.CapacityTypesOnDemand
	}
	if p.oneKindOfNode {
		p.copyPlainMachines(r, input, g, wanted)
		return input, nil
	}
	cluster, err := c.describeCluster(ctx, change.Pool.Cluster)
	if err != nil && !withheld(err) {
		return nil, err
	}
	copyMachines(r, input, g, change, aws.ToString(orZero(cluster.Cluster).Version))
	return input, nil
}

// copyPlainMachines leaves out the launch template that a group reports, which is the cloud's own.
func (p *provider) copyPlainMachines(r *review, input *eks.CreateNodegroupInput, g *group, wanted *backend.NewPool) {
	input.LaunchTemplate, input.AmiType = nil, ""
	input.InstanceTypes, input.DiskSize, input.RemoteAccess = wanted.InstanceTypes, g.DiskSize, g.RemoteAccess
	if g.DiskSize == nil {
		r.Warn("%s does not give the original's disk size, so the clone gets the default.", p.name)
	}
	if wanted.Spot {
		r.Refuse("%s has no spot nodes; make the clone on demand", p.name)
	}
	if len(wanted.InstanceTypes) == 0 {
		r.Refuse("%s does not give the original's instance type; give one", p.name)
	} else if len(wanted.InstanceTypes) > 1 {
		r.Refuse("%s uses only the first instance type; give one", p.name)
	}
}

func copyMachines(r *review, input *eks.CreateNodegroupInput, g *group, change backend.Change, clusterVersion string) {
	eksrules.ReviewCopiedLabels(&r.Preview, g.Labels)
	// A group that lists no types shows those of its machines, which come from its launch template.
	had, wanted := change.Pool.InstanceTypes, change.New.InstanceTypes
	inTemplate := len(g.InstanceTypes) == 0 && g.LaunchTemplate != nil
	if !inTemplate || !slices.Equal(wanted, had) {
		input.InstanceTypes = wanted
	}
	if inTemplate && len(input.InstanceTypes) > 0 {
		r.Warn("EKS refuses instance types for a group whose launch template names one, as this one's seems to.")
	}

	original := eksrules.Original{Image: string(g.AmiType), InstanceTypes: had, HasTemplate: g.LaunchTemplate != nil, ClusterVersion: clusterVersion}
	image := types.AMITypes(original.ImageFor(&r.Preview, wanted))
	switch version := aws.ToString(g.Version); {
	case image == types.AMITypesCustom: // EKS refuses a version and a release too
		return
	case version != "" && version != clusterVersion:
		r.Warn("A new group runs its cluster's Kubernetes version (%s), so the original's %s and its image release are not copied.",
			cmp.Or(clusterVersion, "which could not be read"), version)
	case image == g.AmiType: // another type need not have the same release
		input.Version, input.ReleaseVersion = optional(version), optional(aws.ToString(g.ReleaseVersion))
	}
	input.AmiType = image
}

func (p *provider) reviewClone(ctx context.Context, r *review, change backend.Change) error {
	input, err := p.cloneFor(ctx, change, r)
	if err != nil {
		return err
	}
	wanted := change.New
	machines := strings.TrimSpace(list(input.InstanceTypes) + " " + strings.TrimSpace(string(input.CapacityType)+" "+string(input.AmiType)))
	r.Calls = []string{fmt.Sprintf("CreateNodegroup %s: %s, %s", wanted.Name, machines, wanted.Sizes)}
	if len(wanted.Subnets) == 0 {
		r.Refuse("a node group needs at least one subnet")
	}
	if update := orZero(input.UpdateConfig); int(aws.ToInt32(update.MaxUnavailable)) > wanted.Sizes.Max.N {
		r.Refuse("max must be at least the original's %s of %d", maxUnavailable, *update.MaxUnavailable)
	}
	p.reviewQuota(r, wanted.Sizes)
	return nil
}
