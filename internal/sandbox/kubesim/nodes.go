package kubesim

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"pooldeck/internal/sandbox/sim"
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

type node struct {
	sim.Machine
	capacity size
	cordoned bool
	pressure bool
	handMade []corev1.Taint
	pods     []*pod
}

// syncNodes keeps what Kubernetes alone knows of the machines that are still there.
func (c *cluster) syncNodes(machines []sim.Machine) {
	nodes := make([]*node, len(machines))
	for i, machine := range machines {
		nodes[i] = c.node(machine.Name)
		if nodes[i] == nil || nodes[i].ProviderID != machine.ProviderID {
			nodes[i] = &node{capacity: allocatable(machine.Type)}
		}
		nodes[i].Machine = machine
	}
	slices.SortFunc(nodes, func(a, b *node) int { return cmp.Compare(a.Name, b.Name) })
	c.nodes = nodes
}

func (c *cluster) node(name string) *node {
	i, found := slices.BinarySearchFunc(c.nodes, name, func(n *node, name string) int { return cmp.Compare(n.Name, name) })
	if !found {
		return nil
	}
	return c.nodes[i]
}

func (c *cluster) nodesOf(pool string) []*node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return n.Pool != pool })
}

func (n *node) poolTaints() []corev1.Taint {
	var taints []corev1.Taint
	for _, text := range n.Taints {
		pair, effect, _ := strings.Cut(text, ":")
		key, value, _ := strings.Cut(pair, "=")
		taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return taints
}

func (n *node) taints() []corev1.Taint {
	taints := append(n.poolTaints(), n.handMade...)
	if n.pressure {
		taints = append(taints, corev1.Taint{Key: corev1.TaintNodeMemoryPressure, Effect: corev1.TaintEffectNoSchedule})
	}
	if n.cordoned {
		taints = append(taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	return taints
}

func (n *node) object() corev1.Node {
	labels := map[string]string{
		corev1.LabelHostname: n.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		corev1.LabelInstanceTypeStable: n.Type, corev1.LabelTopologyZone: n.Zone,
	}
	maps.Copy(labels, n.Labels)
	offered := n.capacity.resources()
	offered[corev1.ResourcePods] = *resource.NewQuantity(podsPerNode, resource.DecimalSI)
	return corev1.Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, UID: types.UID(n.ProviderID), Labels: labels, CreationTimestamp: metav1.NewTime(n.Launched)},
		Spec:       corev1.NodeSpec{ProviderID: n.ProviderID, Unschedulable: n.cordoned, Taints: n.taints()},
		Status: corev1.NodeStatus{Capacity: offered, Allocatable: offered, Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeMemoryPressure, Status: truth(n.pressure)},
			{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse},
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue},
		}},
	}
}

func truth(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}
