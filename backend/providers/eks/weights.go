package eks

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// unitOf is what a group's sizes count, or "" for machines.
func unitOf(found scaling.AutoScalingGroup) string {
	switch aws.ToString(found.DesiredCapacityType) {
	case "vcpu":
		return "vCPU"
	case "memory-mib":
		return "MiB"
	}
	weighs := func(weight *string) bool { return aws.ToString(weight) != "" && *weight != "1" }
	if slices.ContainsFunc(overridesOf(found), func(o scaling.LaunchTemplateOverrides) bool { return weighs(o.WeightedCapacity) }) ||
		slices.ContainsFunc(found.Instances, func(i scaling.Instance) bool { return weighs(i.WeightedCapacity) }) {
		return "unit"
	}
	return ""
}

func (c *capacity) noun() string { return cmp.Or(c.unit, "node") }

// overridesOf lists the instance types of a group that mixes them.
func overridesOf(found scaling.AutoScalingGroup) []scaling.LaunchTemplateOverrides {
	return orZero(orZero(found.MixedInstancesPolicy).LaunchTemplate).Overrides
}

// weightOf is 1 where neither the instance nor its type has a weight.
func weightOf(found scaling.AutoScalingGroup, instance scaling.Instance) (weight int, known bool) {
	given := aws.ToString(instance.WeightedCapacity)
	for _, override := range overridesOf(found) {
		if aws.ToString(override.InstanceType) == aws.ToString(instance.InstanceType) {
			given = cmp.Or(given, aws.ToString(override.WeightedCapacity))
		}
	}
	weight, err := strconv.Atoi(given)
	return max(weight, 1), err == nil
}
