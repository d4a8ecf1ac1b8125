package fleet_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/internal/rig"
)

// withPending lists the fleet as if every cluster had just this unschedulable pod.
func withPending(t *testing.T, clouds *rig.Rig, waited time.Duration, edit func(*corev1.Pod)) []*backend.Pool {
	pod := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "cart"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{}}},
		Status: corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
			Message: "Insufficient cpu", LastTransitionTime: metav1.NewTime(time.Now().Add(-waited)),
		}}},
	}
	edit(&pod)
	list, _ := json.Marshal(corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, Items: []corev1.Pod{pod}})
	process := clouds.Start("laptop")
	process.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if !strings.HasSuffix(request.URL.Path, "/api/v1/pods") {
			return send()
		}
		header := http.Header{"Content-Type": {"application/json"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(string(list)))}, nil
	}
	return process.Fleet.Pools(t.Context(), filter.Filter{}).Pools
}

func TestWhichPoolAPendingPodCountsAgainst(t *testing.T) {
	anywhere := func(*corev1.Pod) {}
	selecting := func(key, value string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{key: value} }
	}
	// In staging, system is 1/2/3 and services 2/3/6, and neither has a taint.
	for name, c := range map[string]struct {
		atMax  []string
		waited time.Duration
		edit   func(*corev1.Pod)
		want   string
	}{
		"either can grow":      {nil, time.Hour, anywhere, "ok 0, ok 0"},
		"one can grow":         {[]string{"system"}, time.Hour, anywhere, "ok 0, ok 0"},
		"neither can grow":     {[]string{"system", "services"}, time.Hour, anywhere, "failing 1, failing 1"},
		"only one would do":    {nil, time.Hour, selecting("role", "services"), "ok 0, warning 1"},
		"and that is at max":   {[]string{"services"}, time.Hour, selecting("role", "services"), "ok 0, failing 1"},
		"not for long":         {[]string{"services"}, time.Minute, selecting("role", "services"), "ok 0, ok 1"},
		"tied to one node":     {[]string{"system", "services"}, time.Hour, selecting(corev1.LabelHostname, "ip-10-0-1-11.eu-central-1.compute.internal"), "ok 0, ok 0"},
		"too large for either": {[]string{"system", "services"}, time.Hour, requesting("64"), "ok 0, ok 0"},
		"too large for one":    {nil, time.Hour, requesting("3"), "ok 0, warning 1"},
		"waiting for a volume": {[]string{"system", "services"}, time.Hour, func(pod *corev1.Pod) {
			pod.Status.Conditions[0].Message = "0/5 nodes are available: pod has unbound immediate PersistentVolumeClaims."
		}, "ok 0, ok 0"},
	} {
		t.Run(name, func(t *testing.T) {
			withFleet(t, onlyEKS, func(t *testing.T, clouds *rig.Rig, _ *fleet.Fleet) {
				for _, pool := range c.atMax {
					clouds.AWS.Resize(keyOf(clouds, "staging", pool), 1, 3, 3)
				}
				pools := withPending(t, clouds, c.waited, c.edit)
				system, services := named(pools, "staging/system"), named(pools, "staging/services")
				if got := fmt.Sprintf("%s %s, %s %s", system.Health, system.PendingPods(), services.Health, services.PendingPods()); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
			})
		})
	}
}

func requesting(cpu string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
	}
}

func TestASuspendedPoolIsNeverBlamed(t *testing.T) {
	withFleet(t, onlyEKS, func(t *testing.T, clouds *rig.Rig, _ *fleet.Fleet) {
		pools := withPending(t, clouds, time.Hour, func(pod *corev1.Pod) {
			pod.Spec.NodeSelector, pod.Spec.Tolerations = map[string]string{"role": "batch"}, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		})
		if batch := named(pools, "shop/batch"); batch.Health != backend.HealthOK || !batch.PendingPods().Is(0) {
			t.Errorf("%s, with %s pending", standing(batch), batch.PendingPods())
		}
	})
}

func TestAPoolWhoseNodesAreAllCordoned(t *testing.T) {
	withFleet(t, onlyEKS, func(t *testing.T, clouds *rig.Rig, _ *fleet.Fleet) {
		for i, machine := range clouds.AWS.Machines(keyOf(clouds, "dev", "system")) {
			clouds.Start("laptop").Do(ops.Request{Action: backend.Cordon, Names: []string{"dev/system"}, Nodes: []string{machine.ID}})
			pools := ask(t, clouds)
			wantStanding(t, pools, "dev/system", []string{"ok 2/2", "warning 2/2 NodesCordoned"}[i])
			if got := named(pools, "dev/system").Inside.Cordoned; got != i+1 {
				t.Errorf("%d are counted as cordoned, want %d", got, i+1)
			}
		}
	})
}
