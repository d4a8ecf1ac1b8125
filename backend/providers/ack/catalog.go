package ack

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// Subnets leaves out the VPC's other vSwitches. ACK would take them, but they may have no route that a node needs.
func (p *provider) Subnets(ctx context.Context, pool backend.Pool) ([]backend.Subnet, error) {
	cluster, err := p.readCluster(ctx, pool.ClusterRef())
	if err != nil {
		return nil, err
	}
	used := slices.Concat(cluster.VSwitches, pool.Subnets)
	others, _ := p.listPools(ctx, pool.ClusterRef()) // without them there is only less to choose from
	for i := range others {
		used = append(used, others[i].Group.VSwitches...)
	}
	all, err := p.vSwitches(ctx, pool.Region, cluster.VPC, map[string]string{"VpcId": cluster.VPC})
	inVPC := backend.Map(all, func(subnet backend.Subnet) string { return subnet.ID })
	if err == nil && slices.ContainsFunc(pool.Subnets, func(id string) bool { return !slices.Contains(inVPC, id) }) {
		all, err = p.vSwitches(ctx, pool.Region, cluster.VPC, map[string]string{})
	}
	if err != nil {
		return nil, err
	}
	subnets := slices.DeleteFunc(all, func(subnet backend.Subnet) bool { return !slices.Contains(used, subnet.ID) })
	slices.SortFunc(subnets, func(a, b backend.Subnet) int { return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.ID, b.ID)) })
	return slices.Compact(subnets), nil
}

func (p *provider) vSwitches(ctx context.Context, region, homeVPC string, filter map[string]string) (found []backend.Subnet, err error) {
	list := rpcCall(vpc, "DescribeVSwitches", region, filter).expecting("VSwitches")
	list.query["PageSize"] = "50"
	err = wire.Pages(1, func(number int) (int, error) {
		list.query["PageNumber"] = strconv.Itoa(number)
		page, err := read[struct {
			TotalCount int
			VSwitches  struct {
				VSwitch []struct {
					VSwitchID, VSwitchName, ZoneID, VPCID string
					AvailableIPAddressCount               *int
				}
			}
		}](ctx, p.client, list)
		for _, v := range page.VSwitches.VSwitch {
			found = append(found, backend.Subnet{
				ID: v.VSwitchID, Name: v.VSwitchName, Zone: v.ZoneID, FreeAddresses: backend.CountOf(v.AvailableIPAddressCount),
				Foreign: v.VPCID != "" && homeVPC != "" && v.VPCID != homeVPC,
			})
		}
		if len(page.VSwitches.VSwitch) == 0 || len(found) >= page.TotalCount {
			return 0, err
		}
		return number + 1, err
	})
	return found, err
}

const namesPerCall = 10

// InstanceTypes keeps a type that no zone has: ECS may leave what is sold out from its list of stock.
func (p *provider) InstanceTypes(ctx context.Context, pool backend.Pool, names []string) (types []backend.InstanceType, err error) {
	for some := range slices.Chunk(names, namesPerCall) {
		filter := map[string]string{}
		for i, name := range some {
			filter["InstanceTypes."+strconv.Itoa(i+1)] = name
		}
		described, err := p.describeTypes(ctx, pool.Region, filter)
		if err != nil {
			return nil, err
		}
		types = append(types, slices.DeleteFunc(described, func(t backend.InstanceType) bool { return !slices.Contains(some, t.Name) })...)
	}
	p.addZones(ctx, pool, types)
	return types, nil
}

func (p *provider) TypesLike(ctx context.Context, pool backend.Pool, like backend.InstanceType) ([]backend.InstanceType, error) {
	cpus := strconv.Itoa(like.CPUs)
	types, err := p.describeTypes(ctx, pool.Region, map[string]string{"MinimumCpuCoreCount": cpus, "MaximumCpuCoreCount": cpus})
	if err != nil {
		return nil, err
	}
	p.addZones(ctx, pool, types)
	// ECS describes the types of every region.
	return slices.DeleteFunc(types, func(t backend.InstanceType) bool {
		return t.Arch != like.Arch || t.CPUs != like.CPUs || t.Zones != nil && len(t.Zones) == 0
	}), nil
}

type typeReply struct {
	InstanceTypeID, CPUArchitecture, GPUSpec string
	CPUCoreCount, GPUAmount                  int
	MemorySize                               float64 // GiB
}

func (t typeReply) described() backend.InstanceType {
	described := backend.InstanceType{Name: t.InstanceTypeID, Arch: "amd64", CPUs: t.CPUCoreCount, MemoryMiB: int(t.MemorySize * 1024), GPUs: t.GPUAmount}
	if strings.EqualFold(t.CPUArchitecture, "ARM") || armType.MatchString(t.InstanceTypeID) {
		described.Arch = "arm64"
	}
	if t.GPUAmount > 0 {
		described.GPUMaker, _, _ = strings.Cut(strings.ToLower(t.GPUSpec), " ")
	}
	return described
}

func (p *provider) describeTypes(ctx context.Context, region string, filter map[string]string) (types []backend.InstanceType, err error) {
	list := rpcCall(ecs, "DescribeInstanceTypes", region, filter).expecting("InstanceTypes")
	err = wire.Pages("", func(token string) (string, error) {
		if token != "" {
			list.query["NextToken"] = token
		}
		page, err := read[struct {
			NextToken     string
			InstanceTypes struct{ InstanceType []typeReply }
		}](ctx, p.client, list)
		types = append(types, backend.Map(page.InstanceTypes.InstanceType, typeReply.described)...)
		return page.NextToken, err
	})
	return types, err
}

type zoneStock struct {
	ZoneID             string
	AvailableResources struct {
		AvailableResource []struct {
			SupportedResources struct {
				SupportedResource []struct{ Value, Status string }
			}
		}
	}
}

// addZones gives each type the zones that have it in stock, with the pool's billing and disk. If ECS does not say, they stay unknown.
func (p *provider) addZones(ctx context.Context, pool backend.Pool, types []backend.InstanceType) {
	if len(types) == 0 {
		return
	}
	query := map[string]string{"DestinationResource": "InstanceType", "IoOptimized": "optimized", "NetworkCategory": "vpc", "InstanceChargeType": "PostPaid"}
	if pool.Spot {
		query["SpotStrategy"] = "SpotAsPriceGo"
	} else if pool.Billing.Unlisted == onSubscription {
		query["InstanceChargeType"] = subscription
	}
	if pool.Billing.Disk != "" {
		query["SystemDiskCategory"] = pool.Billing.Disk
	}
	reply, err := read[struct {
		AvailableZones struct{ AvailableZone []zoneStock }
	}](ctx, p.client, rpcCall(ecs, "DescribeAvailableResource", pool.Region, query))
	if err != nil || len(reply.AvailableZones.AvailableZone) == 0 {
		return
	}
	zones := map[string][]string{}
	for _, zone := range reply.AvailableZones.AvailableZone {
		for _, kind := range zone.AvailableResources.AvailableResource {
			for _, offered := range kind.SupportedResources.SupportedResource {
				if offered.Status == "Available" {
					zones[offered.Value] = append(zones[offered.Value], zone.ZoneID)
				}
			}
		}
	}
	for i := range types {
		types[i].Zones = append([]string{}, zones[types[i].Name]...)
		slices.Sort(types[i].Zones)
	}
}
