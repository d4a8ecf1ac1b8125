package eks

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"pooldeck/backend"
)

const runsWindows = "its nodes run Windows"

// spotLabels are those by which people commonly mark spot nodes.
var spotLabels = []string{"eks.amazonaws.com/capacityType", "node.kubernetes.io/lifecycle", "lifecycle"}

func (g *group) billing(pool backend.Pool) backend.Billing {
	switch {
	case strings.HasPrefix(string(g.AmiType), "WINDOWS"):
		return backend.Billing{Unlisted: runsWindows}
	case g.CapacityType == types.CapacityTypesCapacityBlock:
		return backend.Billing{Unlisted: "its machines are a Capacity Block, paid for in advance"}
	}
	return billingByZone(pool)
}

// billing cannot see into the launch template, so it takes the autoscaler's tags at their word.
func (g *scalingGroup) billing(pool backend.Pool) backend.Billing {
	onDemand := orZero(orZero(g.MixedInstancesPolicy).InstancesDistribution).OnDemandPercentageAboveBaseCapacity
	switch {
	case strings.EqualFold(pool.Labels["kubernetes.io/os"], "windows"):
		return backend.Billing{Unlisted: runsWindows}
	case onDemand != nil && aws.ToInt32(onDemand) < 100 && !pool.Spot:
		return backend.Billing{Unlisted: "it mixes spot and on-demand machines, and Auto Scaling does not say which is which"}
	case !pool.Spot && slices.ContainsFunc(spotLabels, func(key string) bool { return strings.HasSuffix(strings.ToLower(pool.Labels[key]), "spot") }):
		return backend.Billing{Unlisted: "its tags mention spot machines, and Auto Scaling does not confirm that"}
	}
	return billingByZone(pool)
}

// billingByZone knows a Local or Wavelength Zone by its name, such as us-east-1-bos-1a.
func billingByZone(pool backend.Pool) backend.Billing {
	outside := func(machine backend.Node) bool { return strings.HasPrefix(machine.Zone, pool.Region+"-") }
	if slices.ContainsFunc(pool.Members, outside) && commercialRegion.MatchString(pool.Region) {
		return backend.Billing{Unlisted: "it has machines in a Local Zone, whose prices are not the region's"}
	}
	return backend.Billing{}
}
