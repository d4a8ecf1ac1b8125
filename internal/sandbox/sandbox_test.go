package sandbox

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"pooldeck/backend/sim"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inSandbox(t *testing.T, options Options, test func(*testing.T, *Sandbox)) {
	synctest.Test(t, func(t *testing.T) { test(t, must(New(t.TempDir(), options))) })
}

func clientOf(api http.Handler) kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(&rest.Config{Host: "http://cluster.test", Transport: sim.Direct(api), QPS: -1})
}

func inOrders(name string) sim.Key {
	return sim.Key{Region: "eu-west-1", Cluster: "orders", Name: name}
}

// waiting counts a cluster's unschedulable pods, by their app and how long they have waited.
func waiting(t *testing.T, api sim.KubeAPI) map[string]int {
	counts := map[string]int{}
	for _, pod := range must(clientOf(api).CoreV1().Pods("").List(t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName="})).Items {
		counts[pod.Labels["app"]+" "+time.Since(pod.Status.Conditions[0].LastTransitionTime.Time).String()]++
	}
	return counts
}

func TestOnlyTheIncidentsLeavePodsWaiting(t *testing.T) {
	want := map[string]map[string]int{
		"shop": {"gpu-inference 42m0s": 3}, "orders": {"queue-consumer 1h0m0s": 12},
		"studio": {"compilers-worker 35m0s": 3, "previews-worker 50m0s": 2},
	}
	for _, options := range []Options{{}, {Pools: 60}} {
		inSandbox(t, options, func(t *testing.T, s *Sandbox) {
			for cloud, kube := range map[sim.Cloud]func(string) sim.KubeAPI{s.AWS: s.AWS.Kube, s.K2: s.K2.Kube, s.ACK: s.ACK.Kube} {
				for _, pool := range cloud.Pools() {
					if got := waiting(t, kube(pool.Cluster)); !maps.Equal(got, want[pool.Cluster]) {
						t.Fatalf("%s: %v", pool.Cluster, got)
					}
				}
			}
		})
	}
}

func TestTheOrdersIncidents(t *testing.T) {
	inSandbox(t, Options{}, func(t *testing.T, s *Sandbox) {
		s.AWS.Resize(inOrders("edge"), 1, 5, 8)
		got := map[string]int{}
		for _, node := range must(clientOf(s.AWS.Kube("orders")).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})).Items {
			state := node.Labels["role"]
			if ready := node.Status.Conditions[3]; ready.Status != corev1.ConditionTrue {
				state += " dead " + time.Since(ready.LastTransitionTime.Time).String()
			} else if disk := node.Status.Conditions[1]; disk.Status == corev1.ConditionTrue {
				state += " full " + time.Since(disk.LastTransitionTime.Time).String()
			}
			got[state]++
		}
		if !maps.Equal(got, map[string]int{
			"gateway dead 3h0m0s": 3, "packers": 3, "packers dead 3h0m0s": 1, "edge": 3, "mailer": 1, "queue": 3,
			"cache": 2, "cache full 40m0s": 1, "archive": 2, "sessions": 3,
		}) {
			t.Errorf("nodes: %v", got)
		}
		s.AWS.Resize(inOrders("queue"), 1, 6, 6)
		if left := waiting(t, s.AWS.Kube("orders")); len(left) > 0 {
			t.Errorf("with six nodes: %v", left)
		}
	})
}

func TestACloudsChangeWakesAWatch(t *testing.T) {
	inSandbox(t, Options{Step: 3 * time.Second}, func(t *testing.T, s *Sandbox) {
		edge, api := inOrders("edge"), sim.Key{Region: "cn-hangzhou", Cluster: "shop-cn", Name: "api"}
		for _, c := range []struct {
			kube  sim.KubeAPI
			act   func()
			want  watch.EventType
			after time.Duration
		}{
			{s.AWS.Kube("orders"), func() { s.AWS.KillNode(edge, s.AWS.Machines(edge)[0].ID, time.Now()) }, watch.Modified, 0},
			{s.AWS.Kube("orders"), func() { s.AWS.Autoscale(edge, 2) }, watch.Deleted, 3 * time.Second},
			{s.ACK.Kube("shop-cn"), func() { s.ACK.Resize(api, 0, 5, 0) }, watch.Added, 0},
		} {
			nodes := clientOf(c.kube).CoreV1().Nodes()
			version := must(nodes.List(t.Context(), metav1.ListOptions{})).ResourceVersion
			opened, start := must(nodes.Watch(t.Context(), metav1.ListOptions{ResourceVersion: version})), time.Now()
			synctest.Wait()
			c.act()
			if got := <-opened.ResultChan(); got.Type != c.want || time.Since(start) != c.after {
				t.Errorf("got %s after %s, want %s after %s", got.Type, time.Since(start), c.want, c.after)
			}
			opened.Stop()
		}
	})
}

func TestNodesFollowTheirPoolUnlessKept(t *testing.T) {
	inSandbox(t, Options{}, func(t *testing.T, s *Sandbox) {
		for name, want := range map[string]int{"edge": 3, "sessions": 0} {
			s.AWS.KeepNodeSettings(inOrders(name), want == 0)
			if err := s.AWS.Reconcile(sim.Pool{Key: inOrders(name), Min: 1, Desired: 3, Max: 6, Labels: map[string]string{"team": name}}); err != nil {
				t.Fatal(err)
			}
			labelled := must(clientOf(s.AWS.Kube("orders")).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{LabelSelector: "team=" + name}))
			if len(labelled.Items) != want {
				t.Errorf("%s: %d nodes have the label", name, len(labelled.Items))
			}
		}
	})
}

func TestK2IsReachedByItsKubeconfig(t *testing.T) {
	inSandbox(t, Options{Clouds: []string{"k2"}}, func(t *testing.T, s *Sandbox) {
		source := s.Config.Sources[0]
		file := must(clientcmd.LoadFromFile(source.Kubeconfig))
		chosen := file.Contexts[source.Contexts["billing"]]
		client := kubernetes.NewForConfigOrDie(&rest.Config{
			Host: file.Clusters[chosen.Cluster].Server, BearerToken: file.AuthInfos[chosen.AuthInfo].Token, Transport: s.Transport(),
		})
		machine := s.K2.Machines(s.K2.Pools()[0].Key)[0]
		node := must(client.CoreV1().Nodes().Get(t.Context(), machine.Node, metav1.GetOptions{}))
		namesPool := func(key string) bool { return strings.Contains(key, "nodegroup") }
		if !strings.HasSuffix(node.Spec.ProviderID, "/"+machine.ID) || slices.ContainsFunc(slices.Collect(maps.Keys(node.Labels)), namesPool) {
			t.Errorf("%s has the labels %v", node.Spec.ProviderID, node.Labels)
		}
	})
}
