package acksim

import (
	"slices"
	"strings"

	"pooldeck/backend/sim"
)

// instanceType is a type that ECS sells. Its price is made up, in CNY an hour in China.
type instanceType struct {
	name, arch string
	cpus, gib  int
	gpu        string
	price      float64
	// essdOnly is true of the newer families.
	essdOnly bool
}

var instanceTypes = slices.Concat(
	family("c6", "X86", 2, 0.195), family("g6", "X86", 4, 0.25), family("r6", "X86", 8, 0.33),
	family("c7", "X86", 2, 0.204), family("g7", "X86", 4, 0.262), family("r7", "X86", 8, 0.347), family("g8i", "X86", 4, 0.275),
	family("c8y", "ARM", 2, 0.133), family("g8y", "ARM", 4, 0.186), family("r8y", "ARM", 8, 0.257),
	[]instanceType{
		{name: "ecs.gn6i-c4g1.xlarge", arch: "X86", cpus: 4, gib: 15, gpu: "NVIDIA T4", price: 11.63},
		{name: "ecs.gn6i-c8g1.2xlarge", arch: "X86", cpus: 8, gib: 31, gpu: "NVIDIA T4", price: 14},
		{name: "ecs.gn6v-c8g1.2xlarge", arch: "X86", cpus: 8, gib: 32, gpu: "NVIDIA V100", price: 26.46},
		{name: soldOut, arch: "X86", cpus: 8, gib: 30, gpu: "NVIDIA A10", price: 12.71, essdOnly: true},
		{name: "ecs.gn7i-c16g1.4xlarge", arch: "X86", cpus: 16, gib: 60, gpu: "NVIDIA A10", price: 13.46, essdOnly: true},
	},
)

func family(name, arch string, gibPerCPU int, pricePerCPU float64) (types []instanceType) {
	for i, size := range []string{"large", "xlarge", "2xlarge", "4xlarge", "8xlarge"} {
		cpus := 2 << i
		types = append(types, instanceType{
			name: "ecs." + name + "." + size, arch: arch, cpus: cpus, gib: cpus * gibPerCPU, price: float64(cpus) * pricePerCPU, essdOnly: name[1] != '6',
		})
	}
	return types
}

func (t instanceType) takes(disk string) bool {
	return !t.essdOnly || strings.HasPrefix(disk, "cloud_essd")
}

// typeNamed has no name if there is no such type.
func typeNamed(name string) instanceType {
	return sim.Find(instanceTypes, func(t instanceType) bool { return t.name == name })
}

const zonesPerRegion = 3

// zoneOf names a region's zones as ECS does: cn-hangzhou-a, but ap-southeast-1a.
func zoneOf(region string, index int) string {
	if strings.TrimRight(region, "0123456789") == region {
		region += "-"
	}
	return region + string(rune('a'+index%zonesPerRegion))
}
