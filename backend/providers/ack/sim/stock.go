package acksim

import (
	"cmp"
	"fmt"
	"slices"

	"pooldeck/backend/sim"
)

// soldOut is an instance type that no zone has in stock.
const soldOut = "ecs.gn7i-c8g1.2xlarge"

type offer struct{ instanceType, zone string }

// shortages are what the account cannot have now.
type shortages struct {
	soldOut       []offer
	fullVSwitches []string
	overQuota     []string
}

func (s *shortages) inStock(instanceType, zone string) bool {
	return instanceType != soldOut && !slices.Contains(s.soldOut, offer{instanceType, zone})
}

// obstacle is why an instance cannot start in a vSwitch, or nil.
func (s *shortages) obstacle(instanceType string, in vSwitch) *taskError {
	switch {
	case slices.Contains(s.overQuota, instanceType):
		return &taskError{"QuotaExceed.ElasticQuota", "The number of the specified ECS instances has exceeded the quota of the specified instance type."}
	case slices.Contains(s.fullVSwitches, in.id):
		return &taskError{"InvalidVSwitchId.IpNotEnough", fmt.Sprintf("The specified VSwitch %q has not enough IpAddress.", in.id)}
	case !s.inStock(instanceType, in.zone):
		return &taskError{"OperationDenied.NoStock", "The requested resource is sold out in the specified zone; try other types of resources or other regions and zones."}
	}
	return nil
}

// opening is the first of a pool's types that can start, and where. If none can, ESS tells of its first try.
func (c *Cloud) opening(p *pool) (instanceType string, places []vSwitch, failure *taskError) {
	for _, instanceType := range p.instanceTypes() {
		for i, id := range p.Group.VSwitches {
			place := cmp.Or(sim.Find(p.cluster.network(), func(v vSwitch) bool { return v.id == id }), vSwitch{id: id, zone: zoneOf(p.cluster.region, i)})
			obstacle := c.shortages.obstacle(instanceType, place)
			if failure = cmp.Or(failure, obstacle); obstacle == nil {
				places = append(places, place)
			}
		}
		if len(places) > 0 {
			return instanceType, places, nil
		}
	}
	return "", nil, failure
}

// SellOut has later launches of a type fail in a zone.
func (c *Cloud) SellOut(instanceType, zone string) {
	c.Locked(func() { c.shortages.soldOut = append(c.shortages.soldOut, offer{instanceType, zone}) })
}

// FillVSwitch takes all of a vSwitch's free addresses.
func (c *Cloud) FillVSwitch(id string) {
	c.Locked(func() { c.shortages.fullVSwitches = append(c.shortages.fullVSwitches, id) })
}

// ExhaustQuota has later launches of a type fail everywhere.
func (c *Cloud) ExhaustQuota(instanceType string) {
	c.Locked(func() { c.shortages.overQuota = append(c.shortages.overQuota, instanceType) })
}
