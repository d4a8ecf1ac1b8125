package awssim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type launchFailure struct{ code, message string }

// placement is what a new instance is, and where.
type placement struct{ instanceType, subnet string }

// place tries a group's subnets from the turn given, and in each its types in order.
// Where none will do, it gives the first with its failure.
func (g *group) place(turn int) (placement, *launchFailure) {
	types := g.InstanceTypes
	if len(types) == 0 {
		types = []string{g.instanceType()}
	}
	for i := range g.Subnets {
		for _, name := range types {
			if tried := (placement{name, g.Subnets[(turn+i)%len(g.Subnets)]}); g.cluster.refuses(tried) == nil {
				return tried, nil
			}
		}
	}
	first := placement{types[0], g.Subnets[turn%len(g.Subnets)]}
	return first, g.cluster.refuses(first)
}

// obstacle is what stops the group from launching, if anything does.
func (g *group) obstacle() *launchFailure {
	_, failure := g.place(0)
	return failure
}

func (home *cluster) refuses(tried placement) *launchFailure {
	zone := home.zoneOf(tried.subnet)
	t, known := machineTypeNamed(tried.instanceType)
	switch {
	case tried.instanceType == home.soldOut && zone == cmp.Or(home.soldOutIn, zone):
		return &launchFailure{"AsgInstanceLaunchFailures", fmt.Sprintf(
			"Could not launch On-Demand Instances. InsufficientInstanceCapacity - We currently do not have sufficient %s capacity "+
				"in the Availability Zone you requested (%s). Launching EC2 instance failed.", home.soldOut, zone)}
	case known && !slices.Contains(t.zonesIn(home.region), zone):
		return &launchFailure{"AsgInstanceLaunchFailures", fmt.Sprintf(
			"Could not launch On-Demand Instances. Unsupported - Your requested instance type (%s) is not supported in your requested Availability Zone (%s). "+
				"Please retry your request by not specifying an Availability Zone or choosing %s. Launching EC2 instance failed.",
			t.name, zone, strings.Join(t.zonesIn(home.region), ", "))}
	case tried.subnet == home.fullSubnet:
		return &launchFailure{"InsufficientFreeAddresses", fmt.Sprintf(
			"There are not enough free addresses in subnet '%s' to satisfy the requested number of instances. "+
				"Launching EC2 instance failed.", home.fullSubnet)}
	}
	return nil
}
