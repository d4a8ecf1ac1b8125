package kubesim

import (
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	gpuResource = "nvidia.com/gpu"
	podsPerNode = 58
)

// size is in millicores, MiB and devices.
type size struct{ cpu, memory, gpus int64 }

func (s size) plus(more size) size {
	return size{s.cpu + more.cpu, s.memory + more.memory, s.gpus + more.gpus}
}

func (s size) resources() corev1.ResourceList {
	list := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(s.cpu, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(s.memory<<20, resource.BinarySI),
	}
	if s.gpus > 0 {
		list[gpuResource] = *resource.NewQuantity(s.gpus, resource.DecimalSI)
	}
	return list
}

var (
	extraLarge = regexp.MustCompile(`(\d*)xlarge$`)
	gpuFamily  = regexp.MustCompile(`^([gp]\d|ecs\.v?gn)`)
)

// allocatable reads an instance type's name, and keeps back the system's share.
func allocatable(instanceType string) size {
	cores, gibPerCore := int64(2), int64(4)
	if match := extraLarge.FindStringSubmatch(instanceType); match != nil {
		times, _ := strconv.ParseInt(match[1], 10, 16)
		cores = 4 * max(times, 1)
	}
	switch family := strings.TrimPrefix(instanceType, "ecs."); {
	case strings.HasPrefix(family, "c"), strings.HasSuffix(family, ".medium"):
		gibPerCore = 2
	case strings.HasPrefix(family, "r"):
		gibPerCore = 8
	}
	capacity := size{cpu: cores*1000 - 70, memory: cores*gibPerCore*1024 - 900}
	if gpuFamily.MatchString(instanceType) {
		capacity.gpus = 1
	}
	return capacity
}

// share is a request for that percentage of the node, in round numbers.
func (n *node) share(percent int64) size {
	return size{cpu: n.capacity.cpu * percent / 1000 * 10, memory: n.capacity.memory * percent / 800 * 8}
}
