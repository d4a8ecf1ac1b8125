package awssim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// machineType is an instance type that every region has.
type machineType struct {
	name, arch string
	cpus, gib  int
	// hourly is the price on demand in us-east-1.
	hourly float64
	// chipMaker is set where it has an accelerator, which is a GPU unless AWS made it.
	chipMaker string
	// zones are the last letters of those that offer it, if not all do.
	zones string
}

const (
	x86 = "x86_64"
	arm = "arm64"

	zoneLetters = "abc"
)

var machineTypes = slices.Concat(
	family("t3", x86, 4, 0.0832)[:3], family("t3a", x86, 4, 0.0752)[:3], family("t4g", arm, 4, 0.0672)[:3],
	family("m5", x86, 4, 0.096), family("m6i", x86, 4, 0.096), family("m6a", x86, 4, 0.0864), family("m7i", x86, 4, 0.1008),
	family("m6g", arm, 4, 0.077), family("m7g", arm, 4, 0.0816),
	family("c5", x86, 2, 0.085)[:4], family("c6i", x86, 2, 0.085), family("c6a", x86, 2, 0.0765), family("c7i", x86, 2, 0.08925), family("c7g", arm, 2, 0.0725),
	family("r5", x86, 8, 0.126), family("r6i", x86, 8, 0.126), family("r6a", x86, 8, 0.1134), family("r7i", x86, 8, 0.1323), family("r6g", arm, 8, 0.1008),
	family("i4i", x86, 8, 0.1715),
	[]machineType{
		{"m6i.metal", x86, 128, 512, 6.144, "", ""},
		{"g4dn.xlarge", x86, 4, 16, 0.526, "NVIDIA", ""}, {"g4dn.2xlarge", x86, 8, 32, 0.752, "NVIDIA", ""},
		{"g5.xlarge", x86, 4, 16, 1.006, "NVIDIA", ""}, {"g5.2xlarge", x86, 8, 32, 1.212, "NVIDIA", ""},
		{"g6.xlarge", x86, 4, 16, 0.8048, "NVIDIA", ""}, {"g6.2xlarge", x86, 8, 32, 0.9776, "NVIDIA", ""},
		{"g6e.xlarge", x86, 4, 32, 1.861, "NVIDIA", "bc"},
		{"g4ad.xlarge", x86, 4, 16, 0.37853, "AMD", ""}, {"g5g.xlarge", arm, 4, 8, 0.42, "NVIDIA", ""}, {"inf2.xlarge", x86, 4, 16, 0.7582, "AWS", ""},
	},
)

// family makes the sizes from large to 8xlarge, each twice the one before.
func family(name, arch string, gibPerCPU int, large float64) (sizes []machineType) {
	for i, size := range []string{"large", "xlarge", "2xlarge", "4xlarge", "8xlarge"} {
		cpus := 2 << i
		sizes = append(sizes, machineType{name: name + "." + size, arch: arch, cpus: cpus, gib: cpus * gibPerCPU, hourly: large * float64(cpus/2)})
	}
	return sizes
}

func machineTypeNamed(name string) (machineType, bool) {
	if i := slices.IndexFunc(machineTypes, func(t machineType) bool { return t.name == name }); i >= 0 {
		return machineTypes[i], true
	}
	return machineType{}, false
}

func (t machineType) zonesIn(region string) (zones []string) {
	for _, letter := range cmp.Or(t.zones, zoneLetters) {
		zones = append(zones, region+string(letter))
	}
	return zones
}

func (t machineType) bareMetal() bool { return strings.HasSuffix(t.name, ".metal") }

// dearness is a region's prices over those of us-east-1.
var dearness = map[string]float64{
	"eu-west-1": 1.115, "eu-central-1": 1.2, "eu-north-1": 1.06, "ap-southeast-1": 1.25, "ap-northeast-1": 1.29, "ca-central-1": 1.115, "sa-east-1": 1.59,
}

// priceIn writes a multiple of its price in a region as AWS does, with more places than it needs.
func (t machineType) priceIn(region string, times float64) string {
	return strconv.FormatFloat(t.hourly*cmp.Or(dearness[region], 1)*times, 'f', 4, 64) + "00"
}
