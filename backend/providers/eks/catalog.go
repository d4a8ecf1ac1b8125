package eks

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// mostEC2FilterValues is EC2's limit for one call.
const mostEC2FilterValues = 200

// describeNamed asks by a filter, since a list of names fails as a whole for one that is unknown.
func describeNamed[Item any](ctx context.Context, c *sideClient, query ec2Query, filter string, names []string) (all []Item, err error) {
	// A name that someone has typed must not act as a pattern.
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" || strings.ContainsAny(name, `*?\`) })
	slices.Sort(names)
	for batch := range slices.Chunk(slices.Compact(names), mostEC2FilterValues) {
		query.filters = map[string][]string{filter: batch}
		found, err := describeEC2[Item](ctx, c, query)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

type ec2Subnet struct {
	ID     string `xml:"subnetId"`
	VPC    string `xml:"vpcId"`
	Zone   string `xml:"availabilityZone"`
	Free   *int32 `xml:"availableIpAddressCount"`
	Public bool   `xml:"mapPublicIpOnLaunch"`
	Tags   []struct {
		Key   string `xml:"key"`
		Value string `xml:"value"`
	} `xml:"tagSet>item"`
}

func (a amazon) Subnets(ctx context.Context, pool backend.Pool) ([]backend.Subnet, error) {
	// Someone is waiting at a form, so these calls go ahead of spot prices.
	ctx = wire.Urgent(ctx)
	home, cluster, err := a.findCluster(ctx, pool.Ref)
	if home == nil || err != nil && backend.KindOf(err) != backend.KindDenied {
		return nil, apartFromLogin(err)
	}
	c, err := a.ec2In(ctx, pool.Region)
	if err != nil {
		return nil, apartFromLogin(err)
	}
	network := orZero(orZero(cluster.Cluster).ResourcesVpcConfig)
	ids := slices.Concat(network.SubnetIds, home.seen.subnetsIn(pool.Cluster), pool.Subnets)
	found, err := describeNamed[ec2Subnet](ctx, c, ec2Query{action: "DescribeSubnets"}, "subnet-id", ids)
	slices.SortFunc(found, func(a, b ec2Subnet) int { return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.ID, b.ID)) })
	return backend.Map(found, func(one ec2Subnet) backend.Subnet {
		subnet := backend.Subnet{
			ID: one.ID, Zone: one.Zone, FreeAddresses: backend.CountOf(one.Free), Public: one.Public,
			Foreign: one.VPC != cmp.Or(aws.ToString(network.VpcId), one.VPC),
		}
		for _, tag := range one.Tags {
			if tag.Key == "Name" {
				subnet.Name = tag.Value
			}
		}
		return subnet
	}), apartFromLogin(err)
}

type ec2Chips struct {
	Count int    `xml:"count"`
	Maker string `xml:"manufacturer"`
}

type ec2Type struct {
	Name          string     `xml:"instanceType"`
	Architectures []string   `xml:"processorInfo>supportedArchitectures>item"`
	CPUs          int        `xml:"vCpuInfo>defaultVCpus"`
	MemoryMiB     int        `xml:"memoryInfo>sizeInMiB"`
	GPUs          []ec2Chips `xml:"gpuInfo>gpus>item"`
	Neuron        []ec2Chips `xml:"neuronInfo>neuronDevices>item"`
	Inference     []ec2Chips `xml:"inferenceAcceleratorInfo>accelerators>item"`
	FPGAs         []ec2Chips `xml:"fpgaInfo>fpgas>item"`
	Media         []ec2Chips `xml:"mediaAcceleratorInfo>accelerators>item"`
}

func (t ec2Type) described() backend.InstanceType {
	described := backend.InstanceType{Name: t.Name, Arch: cmp.Or(t.Architectures...), CPUs: t.CPUs, MemoryMiB: t.MemoryMiB}
	if slices.Contains(t.Architectures, "x86_64") {
		described.Arch = "amd64"
	}
	// Inferentia is listed under two headings, Neuron devices have no maker, and a share of a GPU counts as 0.
	if chips := slices.Concat(t.GPUs, t.Neuron, t.Inference, t.FPGAs, t.Media); len(chips) > 0 {
		described.GPUs, described.GPUMaker = max(chips[0].Count, 1), strings.ToLower(cmp.Or(chips[0].Maker, "AWS"))
	}
	return described
}

func typesQuery() ec2Query {
	return ec2Query{action: "DescribeInstanceTypes", params: url.Values{"MaxResults": {strconv.Itoa(pageSize)}}}
}

func (a amazon) InstanceTypes(ctx context.Context, pool backend.Pool, names []string) ([]backend.InstanceType, error) {
	return a.typesFrom(ctx, pool.Region, func(ctx context.Context, c *sideClient) ([]ec2Type, error) {
		return describeNamed[ec2Type](ctx, c, typesQuery(), "instance-type", names)
	})
}

func (a amazon) TypesLike(ctx context.Context, pool backend.Pool, like backend.InstanceType) ([]backend.InstanceType, error) {
	query := typesQuery()
	query.filters = map[string][]string{
		"processor-info.supported-architecture": {strings.Replace(like.Arch, "amd64", "x86_64", 1)},
		"vcpu-info.default-vcpus":               {strconv.Itoa(like.CPUs)},
	}
	return a.typesFrom(ctx, pool.Region, func(ctx context.Context, c *sideClient) ([]ec2Type, error) {
		return describeEC2[ec2Type](ctx, c, query)
	})
}

// typesFrom gives the types that it reads their zones, if those can be read: they are of use without.
func (a amazon) typesFrom(ctx context.Context, region string, read func(context.Context, *sideClient) ([]ec2Type, error)) ([]backend.InstanceType, error) {
	ctx = wire.Urgent(ctx)
	c, err := a.ec2In(ctx, region)
	if err != nil {
		return nil, apartFromLogin(err)
	}
	found, err := read(ctx, c)
	if err != nil {
		return nil, apartFromLogin(err)
	}
	slices.SortFunc(found, func(a, b ec2Type) int { return cmp.Compare(a.Name, b.Name) })
	types := backend.Map(found, ec2Type.described)
	if zones, err := c.zonesOffering(ctx, backend.Map(found, func(t ec2Type) string { return t.Name })); err == nil {
		for i := range types {
			types[i].Zones = append([]string{}, zones[types[i].Name]...)
			slices.Sort(types[i].Zones)
		}
	}
	return types, nil
}

func (c *sideClient) zonesOffering(ctx context.Context, types []string) (map[string][]string, error) {
	type offering struct {
		Type string `xml:"instanceType"`
		Zone string `xml:"location"`
	}
	query := ec2Query{action: "DescribeInstanceTypeOfferings", params: url.Values{"LocationType": {"availability-zone"}}}
	offerings, err := describeNamed[offering](ctx, c, query, "instance-type", types)
	zones := map[string][]string{}
	for _, one := range offerings {
		zones[one.Type] = append(zones[one.Type], one.Zone)
	}
	return zones, err
}
