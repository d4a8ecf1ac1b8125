package acksim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"pooldeck/backend/sim"
)

const (
	addressesPerVSwitch = 4092
	mostTypesNamed      = 10
	typesPerPage        = 1600
)

type vSwitch struct{ id, name, zone string }

// network is a cluster's VPC: its own vSwitches, a zone each, and one that is not for it.
func (home *cluster) network() (all []vSwitch) {
	for i, id := range home.vswitches {
		all = append(all, vSwitch{id, fmt.Sprintf("%s-nodes-%c", home.name, 'a'+i), zoneOf(home.region, i)})
	}
	return append(all, vSwitch{"vsw-" + home.id[1:22], home.name + "-databases", zoneOf(home.region, 0)})
}

func (c *Cloud) describeVSwitches(asked *call) (object, *refusal) {
	var all []vSwitch
	owners := map[vSwitch]*cluster{}
	for _, home := range c.clusters {
		if home.region == asked.params.Get("RegionId") && home.vpc == cmp.Or(asked.params.Get("VpcId"), home.vpc) {
			for _, v := range home.network() {
				all, owners[v] = append(all, v), home
			}
		}
	}
	shapes, _, refused := page(c, asked, paging{"PageNumber", "PageSize", 50}, all, func(v vSwitch) object {
		home, free := owners[v], addressesPerVSwitch
		home.advance(asked.now)
		for _, p := range home.pools {
			free -= sim.Count(p.nodes, func(n *node) bool { return n.place.id == v.id })
		}
		if slices.Contains(c.shortages.fullVSwitches, v.id) {
			free = 0
		}
		return object{"VSwitchId": v.id, "VSwitchName": v.name, "ZoneId": v.zone, "VpcId": home.vpc, "Status": "Available", "AvailableIpAddressCount": max(free, 0)}
	})
	return object{"RequestId": asked.id, "TotalCount": len(all), "VSwitches": object{"VSwitch": shapes}}, refused
}

func (asked *call) number(name string) int {
	n, _ := strconv.ParseUint(asked.params.Get(name), 10, 16)
	return int(n)
}

func (c *Cloud) describeInstanceTypes(asked *call) (object, *refusal) {
	var names []string
	for n := 1; asked.params.Has("InstanceTypes." + strconv.Itoa(n)); n++ {
		names = append(names, asked.params.Get("InstanceTypes."+strconv.Itoa(n)))
	}
	if len(names) > mostTypesNamed {
		return nil, atGateway(http.StatusBadRequest, "InvalidParameter", "InstanceTypes.N takes N from 1 to 10.")
	}
	shapes := []object{}
	for _, t := range instanceTypes {
		if (names == nil || slices.Contains(names, t.name)) && t.cpus >= asked.number("MinimumCpuCoreCount") && t.cpus <= cmp.Or(asked.number("MaximumCpuCoreCount"), t.cpus) {
			shapes = append(shapes, object{
				"InstanceTypeId": t.name, "CpuArchitecture": t.arch, "CpuCoreCount": t.cpus, "MemorySize": t.gib, "GPUSpec": t.gpu, "GPUAmount": min(len(t.gpu), 1),
			})
		}
	}
	start, next := asked.number("NextToken"), ""
	shown := sim.Page(shapes, start, c.PageSize(typesPerPage))
	if start+len(shown) < len(shapes) {
		next = strconv.Itoa(start + len(shown))
	}
	return object{"RequestId": asked.id, "NextToken": next, "InstanceTypes": object{"InstanceType": shown}}, nil
}

func (c *Cloud) describeStock(asked *call) (object, *refusal) {
	if asked.params.Get("DestinationResource") != "InstanceType" {
		return nil, atGateway(http.StatusBadRequest, "Invalid.DestinationResource", "The sandbox knows only the stock of instance types.")
	}
	var zones []object
	for i := range zonesPerRegion {
		zone, disk := zoneOf(asked.params.Get("RegionId"), i), asked.params.Get("SystemDiskCategory")
		var offered []object
		for _, t := range instanceTypes {
			switch {
			case disk != "" && !t.takes(disk):
			case c.shortages.inStock(t.name, zone):
				offered = append(offered, object{"Value": t.name, "Status": "Available", "StatusCategory": "WithStock"})
			default:
				offered = append(offered, object{"Value": t.name, "Status": "SoldOut", "StatusCategory": "WithoutStock"})
			}
		}
		zones = append(zones, object{"ZoneId": zone, "Status": "Available", "StatusCategory": "WithStock", "AvailableResources": object{
			"AvailableResource": []object{{"Type": "InstanceType", "SupportedResources": object{"SupportedResource": offered}}},
		}})
	}
	return object{"RequestId": asked.id, "AvailableZones": object{"AvailableZone": zones}}, nil
}
