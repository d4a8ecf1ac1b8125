package kube

import (
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"pooldeck/backend"
)

func TestMachinesAreJoinedToNodes(t *testing.T) {
	var o objects
	o.node("web-aws", 1000)
	o.node("other-ack", 1000).Spec.ProviderID = "cn-hangzhou.i-bp1"
	o.node("other-named", 1000).Spec.ProviderID = ""
	o.node("web-labelled", 1000)
	o.node("other-stranger", 1000)
	machines := []backend.Node{{ID: "i-old", Name: "web-aws"}, {ID: "i-web-aws"}, {ID: "i-bp1"}, {ID: "i-3", Name: "other-named"}, {ID: "i-new"}}

	var joined []string
	for _, node := range o.inventory().Nodes(poolNamed("web"), machines) {
		if node.Live != nil {
			joined = append(joined, node.ID+"="+node.Name)
		}
	}
	if want := []string{"i-web-aws=web-aws", "i-bp1=other-ack", "i-3=other-named", "i-web-labelled=web-labelled"}; !slices.Equal(joined, want) {
		t.Errorf("got %v, want %v", joined, want)
	}
	if got := o.inventory().Nodes(backend.Pool{}, nil); len(got) != 0 {
		t.Errorf("a pool without labels picked %v", got)
	}
	if got := (*Inventory)(nil).Nodes(poolNamed("web"), machines); len(got) != len(machines) || got[1] != (Node{Node: machines[1]}) {
		t.Errorf("from the cloud alone: %v", got)
	}
}

func TestLiveNodeComparesTaintsAndSumsRequests(t *testing.T) {
	kept, changed := backend.Taint{Key: "a", Effect: "NoSchedule"}, backend.Taint{Key: "b", Value: "old", Effect: "NoSchedule"}
	pool := poolNamed("web")
	pool.Taints = []backend.Taint{kept, {Key: "b", Value: "new", Effect: "NoSchedule"}}
	var o objects
	node := o.node("web-1", 1000)
	node.Spec.Taints = kubeTaints([]backend.Taint{kept, changed})
	node.Status.Conditions = append(node.Status.Conditions,
		corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: "True"}, corev1.NodeCondition{Type: "KernelReady", Status: "True"})
	o.pod("cart", "web-1", 300)
	o.daemon("web-1", 100)

	want := &LiveNode{
		Readiness: Readiness{Ready: true}, Pressure: []string{"DiskPressure"}, Labels: node.Labels, Pods: backend.Known(2),
		CPU: backend.Usage{Requested: 400, Allocatable: 1000}, Memory: backend.Usage{Requested: 400 << 20, Allocatable: 1000 << 20},
		Taints: []LiveTaint{{kept, false}, {changed, true}}, MissingTaints: pool.Taints[1:],
	}
	if got := o.inventory().Nodes(pool, nil)[0].Live; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestPendingPodsThatWouldFit(t *testing.T) {
	var o objects
	o.pod("small", "", 500)
	o.pod("huge", "", 950)
	o.pod("zonal", "", 100).Spec.Affinity = affinityTo(corev1.LabelTopologyZone, "zone-b")
	o.pod("elsewhere", "", 100).Spec.NodeSelector = map[string]string{"pool": "batch"}
	trainer := o.pod("trainer", "", 100)
	trainer.Spec.Tolerations = []corev1.Toleration{{Key: "gpu"}}
	askForGPU(&trainer.Spec)
	o.node("web-1", 1000).Labels[corev1.LabelInstanceTypeStable] = "m.small"
	o.daemon("web-1", 100)
	o.pod("filler", "web-1", 900)

	gpu, twin := poolNamed("gpu"), poolNamed("twin")
	gpu.Taints, twin.InstanceTypes = []backend.Taint{{Key: "gpu", Effect: backend.NoSchedule}}, []string{"m.small"}
	for _, c := range []struct {
		pool backend.Pool
		want []string
	}{
		{poolNamed("web"), []string{"shop/small-0"}},
		{gpu, []string{"shop/trainer-4"}},
		{twin, []string{"shop/small-0", "shop/zonal-2"}},
		{poolNamed("batch"), []string{"shop/small-0", "shop/huge-1", "shop/zonal-2", "shop/elsewhere-3"}},
	} {
		var got []string
		for _, waiting := range o.inventory().Pending(c.pool, nil) {
			got = append(got, waiting.Name)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.pool.Pool, got, c.want)
		}
	}
}
