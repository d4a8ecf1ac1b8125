package eks

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"pooldeck/backend"
)

// updateFor makes the request for a change to a group. A part with nothing in
// it is left out, because EKS refuses an empty one.
func (p *provider) updateFor(ctx context.Context, change backend.Change) (*eks.UpdateNodegroupConfigInput, error) {
	before, after := change.Pool.Spec, change.After
	input := &eks.UpdateNodegroupConfigInput{
		ClusterName: &change.Pool.Cluster, NodegroupName: &change.Pool.Pool, ClientRequestToken: optional(change.Token),
	}
	var err error
	switch change.Action {
	case backend.Scale, backend.Suspend, backend.Resume:
		input.ScalingConfig, err = p.sizeEdits(ctx, change)
	case backend.SetTaints:
		input.Taints = taintEdits(before.Taints, after.Taints)
	case backend.SetLabels:
		input.Labels = labelEdits(before.Labels, after.Labels)
	case backend.Tune:
		var g *group
		_, g, err = p.findGroup(ctx, change.Pool.Ref)
		if err == nil {
			setSettings(input, g, before.Settings, after.Settings)
		}
	default:
		err = backend.Errorf(backend.KindUnsupported, "%s does not support %s", p.name, change.Action)
	}
	return input, err
}

func (p *provider) sizeEdits(ctx context.Context, change backend.Change) (*types.NodegroupScalingConfig, error) {
	before, after := change.Pool.Sizes, change.After.Sizes
	if before == after {
		return nil, nil
	}
	edits, err := wireSizes(after)
	if err != nil || !p.partialSizes {
		return edits, err
	}
	if after.Max == before.Max {
		edits.MaxSize = nil
	}
	// A suspend names both zeros, in case an autoscaler has just moved the group.
	if change.Action == backend.Suspend {
		return edits, nil
	}
	if after.Min == before.Min {
		edits.MinSize = nil
	}
	if after.Desired != before.Desired {
		return edits, nil
	}
	// Desired is the autoscaler's to move. But EKS checks new bounds against its
	// own stale figure, and then only sending the live one gets them accepted.
	_, g, err := p.findGroup(ctx, change.Pool.Ref)
	if err != nil {
		return nil, err
	}
	if stored := g.storedSizes().Desired; stored.N >= after.Min.N && stored.N <= after.Max.N {
		edits.DesiredSize = nil
	}
	return edits, nil
}

func wireSizes(sizes backend.Sizes) (*types.NodegroupScalingConfig, error) {
	for _, size := range []backend.Count{sizes.Min, sizes.Desired, sizes.Max} {
		if !size.Known || size.N < 0 || size.N > mostNodes {
			return nil, backend.Errorf(backend.KindRejected, "a node group needs three sizes from 0 to %d, not %s", mostNodes, sizes)
		}
	}
	return &types.NodegroupScalingConfig{
		MinSize: new(int32(sizes.Min.N)), DesiredSize: new(int32(sizes.Desired.N)), MaxSize: new(int32(sizes.Max.N)),
	}, nil
}

// taintEdits never puts one key and effect in both lists: a new value is an update alone.
func taintEdits(before, after []backend.Taint) *types.UpdateTaintsPayload {
	var edits types.UpdateTaintsPayload
	for _, taint := range after {
		if !slices.Contains(before, taint) {
			edits.AddOrUpdateTaints = append(edits.AddOrUpdateTaints, wireTaint(taint))
		}
	}
	for _, taint := range before {
		if !slices.ContainsFunc(after, taint.SameSlot) {
			edits.RemoveTaints = append(edits.RemoveTaints, wireTaint(taint))
		}
	}
	if edits.AddOrUpdateTaints == nil && edits.RemoveTaints == nil {
		return nil
	}
	return &edits
}

func labelEdits(before, after map[string]string) *types.UpdateLabelsPayload {
	var edits types.UpdateLabelsPayload
	set := maps.Clone(after)
	maps.DeleteFunc(set, func(key, value string) bool { old, had := before[key]; return had && old == value })
	if len(set) > 0 {
		edits.AddOrUpdateLabels = set
	}
	for _, key := range slices.Sorted(maps.Keys(before)) {
		if _, kept := after[key]; !kept {
			edits.RemoveLabels = append(edits.RemoveLabels, key)
		}
	}
	if edits.AddOrUpdateLabels == nil && edits.RemoveLabels == nil {
		return nil
	}
	return &edits
}

// summarize lists what an update sends. It is "" if that is nothing.
func summarize(input *eks.UpdateNodegroupConfigInput) string {
	var words []string
	add := func(name, value string) {
		if value != "" {
			words = append(words, name+"="+value)
		}
	}
	sizes, update := orZero(input.ScalingConfig), orZero(input.UpdateConfig)
	add("minSize", number(sizes.MinSize))
	add("desiredSize", number(sizes.DesiredSize))
	add("maxSize", number(sizes.MaxSize))
	for _, taint := range taintsFrom(orZero(input.Taints).AddOrUpdateTaints) {
		words = append(words, "+"+taint.String())
	}
	for _, taint := range taintsFrom(orZero(input.Taints).RemoveTaints) {
		words = append(words, "-"+taint.String())
	}
	labels := orZero(input.Labels)
	for _, key := range slices.Sorted(maps.Keys(labels.AddOrUpdateLabels)) {
		words = append(words, "+"+key+"="+labels.AddOrUpdateLabels[key])
	}
	for _, key := range labels.RemoveLabels {
		words = append(words, "-"+key)
	}
	add(maxUnavailable, number(update.MaxUnavailable))
	add(maxPercentage, number(update.MaxUnavailablePercentage))
	add(updateStrategy, string(update.UpdateStrategy))
	add(nodeRepair, onOff(orZero(input.NodeRepairConfig).Enabled))
	return strings.Join(words, " ")
}
