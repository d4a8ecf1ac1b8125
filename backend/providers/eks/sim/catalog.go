package awssim

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
)

// filter reads a call's filters, which must be among those known. An item passes with
// a value for each of those, in their order.
func (c *call) filter(known ...string) (passes func(values ...string) bool, refused *refusal) {
	patterns := map[int][]string{}
	for i := 1; c.params.Has(fmt.Sprintf("Filter.%d.Name", i)); i++ {
		name, values := c.params.Get(fmt.Sprintf("Filter.%d.Name", i)), c.numbered(fmt.Sprintf("Filter.%d.Value", i))
		switch {
		case !slices.Contains(known, name):
			return nil, invalidValue("The filter '" + name + "' is invalid")
		case len(values) > 200:
			return nil, &refusal{http.StatusBadRequest, "FilterLimitExceeded", "The maximum number of filter values specified on a single call is 200"}
		}
		patterns[slices.Index(known, name)] = values
	}
	return func(values ...string) bool {
		for i, wanted := range patterns {
			if !slices.ContainsFunc(wanted, func(pattern string) bool { fits, _ := path.Match(pattern, values[i]); return fits }) {
				return false
			}
		}
		return true
	}, nil
}

func (c *Cloud) describeSubnets(asked *call) (any, *refusal) {
	type shape struct {
		ID     string `xml:"subnetId"`
		VPC    string `xml:"vpcId"`
		Zone   string `xml:"availabilityZone"`
		Free   int    `xml:"availableIpAddressCount"`
		Public bool   `xml:"mapPublicIpOnLaunch"`
		Key    string `xml:"tagSet>item>key"`
		Value  string `xml:"tagSet>item>value"`
	}
	passes, refused := asked.filter("subnet-id", "vpc-id")
	if refused != nil {
		return nil, refused
	}
	var subnets []shape
	for _, home := range c.inRegion[asked.region] {
		for i, id := range home.subnets {
			subnet := shape{ID: id, VPC: home.vpc, Zone: home.zoneOf(id), Key: "Name", Value: home.name + "-private-" + zoneLetters[i:i+1]}
			if id != home.fullSubnet {
				subnet.Free = 3400 + 217*i
			}
			if passes(id, home.vpc) {
				subnets = append(subnets, subnet)
			}
		}
	}
	return ec2Page(c, asked, "subnetSet", subnets, largestEC2Page)
}

func (c *Cloud) describeInstanceTypes(asked *call) (any, *refusal) {
	type chips struct {
		Count int    `xml:"count"`
		Maker string `xml:"manufacturer,omitempty"`
	}
	type shape struct {
		Name      string `xml:"instanceType"`
		Arch      string `xml:"processorInfo>supportedArchitectures>item"`
		CPUs      int    `xml:"vCpuInfo>defaultVCpus"`
		MemoryMiB int    `xml:"memoryInfo>sizeInMiB"`
		GPUs      *chips `xml:"gpuInfo>gpus>item"`
		Neuron    *chips `xml:"neuronInfo>neuronDevices>item"`
		Inference *chips `xml:"inferenceAcceleratorInfo>accelerators>item"`
	}
	passes, refused := asked.filter("instance-type", "processor-info.supported-architecture", "vcpu-info.default-vcpus")
	if refused != nil {
		return nil, refused
	}
	var types []shape
	for _, t := range machineTypes {
		one := shape{Name: t.name, Arch: t.arch, CPUs: t.cpus, MemoryMiB: t.gib << 10}
		if t.chipMaker == "AWS" {
			one.Neuron, one.Inference = &chips{Count: 1}, &chips{1, t.chipMaker}
		} else if t.chipMaker != "" {
			one.GPUs = &chips{1, t.chipMaker}
		}
		if passes(t.name, t.arch, strconv.Itoa(t.cpus)) {
			types = append(types, one)
		}
	}
	return ec2Page(c, asked, "instanceTypeSet", types, largestPage)
}

func (c *Cloud) describeOfferings(asked *call) (any, *refusal) {
	type shape struct {
		Type     string `xml:"instanceType"`
		Location string `xml:"location"`
	}
	passes, refused := asked.filter("instance-type", "location")
	if refused != nil {
		return nil, refused
	}
	var offerings []shape
	for _, t := range machineTypes {
		locations := []string{asked.region}
		if asked.params.Get("LocationType") == "availability-zone" {
			locations = t.zonesIn(asked.region)
		}
		for _, location := range locations {
			if passes(t.name, location) {
				offerings = append(offerings, shape{t.name, location})
			}
		}
	}
	return ec2Page(c, asked, "instanceTypeOfferingSet", offerings, largestEC2Page)
}
