package eks

import (
	"testing"

	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"pooldeck/backend"
)

func TestPoolsThatTheLinuxListDoesNotPriceSaySo(t *testing.T) {
	home := backend.Ref{Address: backend.Address{Region: "us-east-1"}}
	managed := func(described types.Nodegroup) string {
		return (&provider{dialect: &awsDialect, updates: newUpdateLog()}).poolOf(home, &group{Nodegroup: &described}).Billing.Unlisted
	}
	holds(t, managed(types.Nodegroup{AmiType: types.AMITypesWindowsCore2022X8664}), "Windows")
	holds(t, managed(types.Nodegroup{CapacityType: types.CapacityTypesCapacityBlock}), "Capacity Block")

	own := func(described scaling.AutoScalingGroup) string {
		described.DesiredCapacity = new(int32(1))
		return newScalingGroup(described).pool(home).Billing.Unlisted
	}
	shared := func(base, percent int32) string {
		return own(scaling.AutoScalingGroup{MixedInstancesPolicy: &scaling.MixedInstancesPolicy{
			InstancesDistribution: &scaling.InstancesDistribution{OnDemandBaseCapacity: &base, OnDemandPercentageAboveBaseCapacity: &percent},
		}})
	}
	equal(t, shared(0, 0)+shared(2, 100)+own(scaling.AutoScalingGroup{Instances: []scaling.Instance{{AvailabilityZone: new("us-east-1a")}}}), "")
	holds(t, shared(1, 0), "mixes")
	holds(t, shared(0, 50), "mixes")
	holds(t, own(scaling.AutoScalingGroup{Tags: []scaling.TagDescription{{Key: new(templateLabelTag + "kubernetes.io/os"), Value: new("windows")}}}), "Windows")
	holds(t, own(scaling.AutoScalingGroup{Tags: []scaling.TagDescription{{Key: new(templateLabelTag + "lifecycle"), Value: new("Ec2Spot")}}}), "spot")
	holds(t, own(scaling.AutoScalingGroup{Instances: []scaling.Instance{{AvailabilityZone: new("us-east-1-bos-1a")}}}), "Local Zone")
}
