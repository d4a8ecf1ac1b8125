package kube

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend"
)

// objects is a cluster under construction.
type objects struct {
	nodes   []*corev1.Node
	pods    []*corev1.Pod
	budgets []*policyv1.PodDisruptionBudget
}

func resources(millicores int64) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(millicores, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(millicores<<20, resource.BinarySI),
	}
}

// node adds one to the pool that its name starts with.
func (o *objects) node(name string, millicores int64) *corev1.Node {
	pool, _, _ := strings.Cut(name, "-")
	added := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pool": pool}},
		Spec:       corev1.NodeSpec{ProviderID: "aws:///zone-a/i-" + name},
		Status: corev1.NodeStatus{
			Allocatable: resources(millicores),
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
	added.Status.Allocatable[corev1.ResourcePods] = resource.MustParse("110")
	added.Status.Capacity = added.Status.Allocatable
	o.nodes = append(o.nodes, added)
	return added
}

// pod adds one to Deployment shop/APP, running if it is given a node.
func (o *objects) pod(app, node string, millicores int64) *corev1.Pod {
	added := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: fmt.Sprintf("%s-%d", app, len(o.pods)),
			Labels:          map[string]string{"app": app, "pod-template-hash": "5d9"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: app + "-5d9", UID: "1", Controller: new(true)}},
		},
		Spec: corev1.PodSpec{NodeName: node, Containers: []corev1.Container{
			{Name: "main", Image: app, Resources: corev1.ResourceRequirements{Requests: resources(millicores)}},
		}},
		Status: corev1.PodStatus{Phase: corev1.PodPending},
	}
	if node != "" {
		added.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	}
	o.pods = append(o.pods, added)
	return added
}

func (o *objects) daemon(node string, millicores int64) {
	owner := &o.pod("agent", node, millicores).OwnerReferences[0]
	owner.Kind, owner.Name = "DaemonSet", "agent"
}

func (o *objects) budget(app string, allowed int32) *policyv1.PodDisruptionBudget {
	added := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: app},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}},
		Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: allowed},
	}
	o.budgets = append(o.budgets, added)
	return added
}

func (o *objects) inventory() *Inventory {
	builder := newInventoryBuilder()
	for _, each := range o.nodes {
		builder.addNode(each)
	}
	for _, each := range o.pods {
		builder.addPod(each)
	}
	for _, each := range o.budgets {
		builder.addBudget(each)
	}
	return builder.Inventory
}

func poolNamed(name string) backend.Pool {
	pool := backend.Pool{NodeLabels: map[string]string{"pool": name}, Total: backend.Known(1)}
	pool.Pool = name
	return pool
}

func shrink(pool string, by int) Target {
	return Target{Pool: poolNamed(pool), Disruption: Disruption{Remove: by}}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFailure(t testing.TB, err error, kind backend.Kind, words ...string) {
	t.Helper()
	failure, ok := err.(*backend.Error) //nolint:errorlint // it must not be wrapped
	if !ok || failure.Kind != kind || failure.Remedy == "" {
		t.Fatalf("got %#v, want kind %q with a remedy", err, kind)
	}
	wantWords(t, err.Error(), words...)
}

func wantWords(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q lacks %q", text, word)
		}
	}
}
