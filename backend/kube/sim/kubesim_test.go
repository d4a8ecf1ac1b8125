package kubesim

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/kubectl/pkg/drain"

	"pooldeck/backend/sim"
)

const step = 3 * time.Second

type world struct {
	*testing.T
	machines []sim.Machine
	api      kubernetes.Interface
	cluster  sim.KubeAPI
	asked    int // times that the machines were read
}

func inWorld(t *testing.T, cluster string, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t}
		w.grow("system", "m6i.large", 2)
		w.grow("web", "m6i.xlarge", 4)
		w.grow("gpu", "g5.xlarge", 1, "nvidia.com/gpu=true:NoSchedule")
		w.cluster = New(step).Cluster(cluster, func() []sim.Machine {
			w.asked++
			return w.machines
		})
		w.api = kubernetes.NewForConfigOrDie(&rest.Config{Host: "http://cluster.test", Transport: sim.Direct(w.cluster), QPS: -1})
		test(w)
	})
}

func (w *world) grow(pool, instanceType string, more int, taints ...string) {
	for range more {
		name := fmt.Sprintf("%s-%d", pool, len(w.machines))
		w.machines = append(w.machines, sim.Machine{
			Name: name, ProviderID: "aws:///a/i-" + name, Pool: pool, Type: instanceType, Taints: taints,
			Labels: map[string]string{"eks.amazonaws.com/nodegroup": pool}, PoolLabel: "eks.amazonaws.com/nodegroup",
		})
	}
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) pods(app, fields string) []corev1.Pod {
	list, err := w.api.CoreV1().Pods("").List(w.Context(), metav1.ListOptions{LabelSelector: "app=" + app, FieldSelector: fields})
	w.check(err)
	return list.Items
}

func (w *world) wantPods(app, fields string, want int) {
	w.Helper()
	if got := len(w.pods(app, fields)); got != want {
		w.Errorf("%d pods of %s with %s, want %d", got, app, fields, want)
	}
}

func TestGPUPodsWaitUntilThePoolGrows(t *testing.T) {
	inWorld(t, "shop", func(w *world) {
		waiting := w.pods("gpu-inference", "spec.nodeName=")
		if len(waiting) != 3 || !strings.Contains(waiting[0].Status.Conditions[0].Message, "1 Insufficient nvidia.com/gpu") {
			w.Fatalf("waiting: %v", waiting)
		}
		w.grow("gpu", "g5.xlarge", 3, "nvidia.com/gpu=true:NoSchedule")
		w.wantPods("gpu-inference", "status.phase=Running", 1)
		time.Sleep(step)
		w.wantPods("gpu-inference", "status.phase=Running", 4)
		w.wantPods("kube-proxy", "", len(w.machines))
	})
}

func TestPodsLeaveLostAndTaintedNodes(t *testing.T) {
	inWorld(t, "staging", func(w *world) {
		w.wantPods("cluster-autoscaler", "status.phase=Running", 1)
		w.wantPods("storefront", "spec.nodeName=web-2", 2)
		w.machines = slices.Delete(w.machines, 2, 3)
		w.machines[2].Taints = []string{"closed:NoExecute"}
		w.wantPods("storefront", "spec.nodeName=web-2", 0)
		time.Sleep(step)
		w.wantPods("storefront", "spec.nodeName=web-3", 0)
		w.wantPods("kube-proxy", "spec.nodeName=web-3", 1)
		w.wantPods("storefront", "", 8)
	})
}

func TestBudgetRefusesEvictionFromEveryWebNode(t *testing.T) {
	inWorld(t, "shop", func(w *world) {
		for _, machine := range w.machines[2:6] {
			guarded := w.pods("checkout", "spec.nodeName="+machine.Name)[0]
			err := w.api.PolicyV1().Evictions("shop").Evict(w.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: guarded.Name}})
			if !apierrors.IsTooManyRequests(err) || !apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
				w.Errorf("eviction from %s: %v", machine.Name, err)
			}
		}
	})
}

func TestKubectlDrainsANode(t *testing.T) {
	inWorld(t, "staging", func(w *world) {
		helper := &drain.Helper{
			Ctx: w.Context(), Client: w.api, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, ChunkSize: 2,
			Timeout: time.Minute, Out: io.Discard, ErrOut: io.Discard,
		}
		node, err := w.api.CoreV1().Nodes().Get(w.Context(), "web-2", metav1.GetOptions{})
		w.check(err)
		w.check(drain.RunCordonOrUncordon(helper, node, true))
		w.check(drain.RunNodeDrain(helper, "web-2"))
		left, err := w.api.CoreV1().Pods("").List(w.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName=web-2"})
		w.check(err)
		if len(left.Items) != len(daemons()) {
			w.Errorf("%d pods are left, want only the DaemonSets'", len(left.Items))
		}
		w.wantPods("storefront", "status.phase=Running", 8)
	})
}

func TestAllocatableFollowsTheInstanceType(t *testing.T) {
	for instanceType, want := range map[string]Size{
		"m6i.large":             {1930, 7292, 0},
		"c6i.2xlarge":           {7930, 15484, 0},
		"g5.xlarge":             {3930, 15484, 1},
		"ecs.g7.large":          {1930, 7292, 0},
		"ecs.gn7i-c8g1.2xlarge": {7930, 31868, 1},
	} {
		if got := Allocatable(instanceType); got != want {
			t.Errorf("%s has %v, want %v", instanceType, got, want)
		}
	}
}

func TestItAnswersWhatK9sAsksFirst(t *testing.T) {
	inWorld(t, "shop", func(w *world) {
		_, err := w.api.Discovery().ServerVersion()
		w.check(err)
		namespaces, err := w.api.CoreV1().Namespaces().List(w.Context(), metav1.ListOptions{})
		w.check(err)
		if !slices.ContainsFunc(namespaces.Items, func(n corev1.Namespace) bool { return n.Name == "shop" }) {
			w.Errorf("namespaces: %v", namespaces.Items)
		}
		for verb, want := range map[string]bool{"list": true, "delete": false} {
			asked := &authorizationv1.SelfSubjectAccessReview{}
			asked.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{Verb: verb, Resource: "pods"}
			review, err := w.api.AuthorizationV1().SelfSubjectAccessReviews().Create(w.Context(), asked, metav1.CreateOptions{})
			w.check(err)
			if review.Status.Allowed != want {
				w.Errorf("%s pods: allowed is %t", verb, review.Status.Allowed)
			}
		}
	})
}
