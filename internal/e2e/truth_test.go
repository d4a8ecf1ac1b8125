//go:build integration && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"pooldeck/backend/sim"
	"pooldeck/internal/config"
	"pooldeck/internal/kubetest"
	"pooldeck/internal/sandbox"
)

const (
	eksPoolLabel = "eks.amazonaws.com/nodegroup"
	ackPoolLabel = "alibabacloud.com/nodepool-id"
)

// realOrders is the demo's clusters orders and shop-cn with a real API server
// in the place of theirs. The test does the kubelets' work, and pooldeck has
// only the rights that docs/nodes.md gives.
type realOrders struct {
	contender
	clouds  *sandbox.Sandbox
	api     kubernetes.Interface
	sources []config.Source
}

func newRealOrders(t *testing.T) *realOrders {
	server := kubetest.Start(t)
	r := &realOrders{api: kubernetes.NewForConfigOrDie(server.Config)}
	r.clouds = newMachine(t).serve(sandbox.Options{Clouds: []string{"eks", "ack"}, Step: 200 * time.Millisecond})
	for _, source := range r.clouds.Config.Sources {
		source.Kubeconfig, source.Contexts = server.Kubeconfig, map[string]string{"orders": "nobody", "shop-cn": "nobody"}
		r.sources = append(r.sources, source)
	}
	r.contender = newConsole(t, r.sources...)

	meta := metav1.ObjectMeta{Name: "pooldeck"}
	_, err := r.api.RbacV1().ClusterRoles().Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"nodes", "pods"}, Verbs: []string{"list", "watch"}},
		{APIGroups: []string{policyv1.GroupName}, Resources: []string{"poddisruptionbudgets"}, Verbs: []string{"list"}},
		{APIGroups: []string{""}, Resources: []string{"nodes"}, Verbs: []string{"get", "patch"}},
		{APIGroups: []string{"apps"}, Resources: []string{"daemonsets"}, Verbs: []string{"get"}},
		{APIGroups: []string{""}, Resources: []string{"pods/eviction"}, Verbs: []string{"create"}},
	}}, metav1.CreateOptions{})
	r.check(err)
	_, err = r.api.RbacV1().ClusterRoleBindings().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "nobody"}},
	}, metav1.CreateOptions{})
	r.check(err)
	r.eventually("the role to hold", func() bool { return r.pool("orders/edge").ReadyFrom == "cluster" })
	return r
}

func (r *realOrders) machines(pool string) []sim.Instance {
	return r.clouds.AWS.Machines(sim.Key{Region: "eu-west-1", Cluster: "orders", Name: pool})
}

func condition(kind corev1.NodeConditionType, status corev1.ConditionStatus, age time.Duration) corev1.NodeCondition {
	return corev1.NodeCondition{Type: kind, Status: status, LastTransitionTime: metav1.NewTime(time.Now().Add(-age))}
}

var ready = condition(corev1.NodeReady, corev1.ConditionTrue, 0)

func (r *realOrders) register(machine sim.Instance, label, pool string, conditions ...corev1.NodeCondition) {
	size := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourcePods: resource.MustParse("58")}
	_, err := r.api.CoreV1().Nodes().Create(r.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: machine.Node, Labels: map[string]string{label: pool}},
		Spec:       corev1.NodeSpec{ProviderID: machine.ProviderID},
		Status:     corev1.NodeStatus{Capacity: size, Allocatable: size, Conditions: conditions},
	}, metav1.CreateOptions{})
	r.check(err)
}

func (r *realOrders) registerAll(pool string, conditions ...corev1.NodeCondition) {
	for _, machine := range r.machines(pool) {
		r.register(machine, eksPoolLabel, pool, conditions...)
	}
}

func (r *realOrders) addPod(name string, spec corev1.PodSpec, status corev1.PodStatus) {
	spec.Containers = []corev1.Container{{Name: "main", Image: "app"}}
	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "app", UID: "1", Controller: new(true)}
	pods := r.api.CoreV1().Pods("default")
	made, err := pods.Create(r.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, OwnerReferences: []metav1.OwnerReference{owner}}, Spec: spec}, metav1.CreateOptions{})
	r.check(err)
	made.Status.Phase, made.Status.Conditions = status.Phase, status.Conditions
	_, err = pods.UpdateStatus(r.Context(), made, metav1.UpdateOptions{})
	r.check(err)
}

type poolFacts struct {
	Health, ReadyFrom            string
	Machines, Ready, PendingPods int
}

func (r *realOrders) pool(name string, flags ...string) poolFacts {
	cluster, pool, _ := strings.Cut(name, "/")
	output, err := r.command(binary, append([]string{"pools", "-o", "json", "cluster:" + cluster, "name:" + pool}, flags...)...).Output()
	r.check(err)
	var rows []poolFacts
	r.check(json.Unmarshal(output, &rows))
	return rows[0]
}

func (r *realOrders) wantPool(name string, want poolFacts, flags ...string) {
	r.Helper()
	if got := r.pool(name, flags...); got != want {
		r.Errorf("%s is %+v, want %+v", name, got, want)
	}
}

func TestTheClusterIsBelieved(t *testing.T) {
	shared := newRealOrders(t)
	situation := func(name string, test func(*realOrders)) {
		t.Run(name, func(t *testing.T) {
			r, own := *shared, *shared.machine
			own.TB, r.machine = t, &own
			test(&r)
		})
	}

	situation("every node has been NotReady for hours", func(r *realOrders) {
		r.registerAll("gateway", condition(corev1.NodeReady, corev1.ConditionFalse, 3*time.Hour))
		r.wantPool("orders/gateway", poolFacts{"failing", "cluster", 3, 0, 0})
		nodes := r.machines("gateway")
		r.expect(0, "describe orders/gateway", "0 ready of 3", nodes[0].Node, nodes[1].Node, nodes[2].Node)
		r.expect(0, "clusters name:orders", `orders +eks +failing`)
		r.wantPool("orders/gateway", poolFacts{"ok", "cloud", 3, 3, 0}, "--cloud-only")
	})

	situation("new machines never join", func(r *realOrders) {
		r.registerAll("edge", ready)
		r.expect(4, "scale orders/edge --desired 5 --confirm edge --timeout 8s", "5 machines · 3 Ready · 2 joining", "5 machines, 3 Ready nodes", "likely causes")
		for _, machine := range r.machines("edge")[3:] {
			r.register(machine, eksPoolLabel, "edge", ready)
		}
		r.expect(0, "wait -o json", `"outcome": "succeeded"`, `"verifiedBy": "cluster"`)
	})

	situation("one of three has been ready for hours", func(r *realOrders) {
		machines := r.machines("mailer")
		r.register(machines[0], eksPoolLabel, "mailer", ready)
		r.wantPool("orders/mailer", poolFacts{"failing", "cluster", 3, 1, 0})
		console := r.start()
		console.see(`mailer .*failing .* 1/3`)
		r.register(machines[1], eksPoolLabel, "mailer", ready)
		console.press("/mailer\r", `mailer .*warning .* 2/3`)
		r.wantPool("orders/mailer", poolFacts{"warning", "cluster", 3, 2, 0})
	})

	situation("at max with pods unschedulable for an hour", func(r *realOrders) {
		r.registerAll("queue", ready)
		for i := range 12 {
			r.addPod(fmt.Sprint("consumer-", i), corev1.PodSpec{
				NodeSelector: map[string]string{eksPoolLabel: "queue"}, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			}, corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
				Message: "0/3 nodes are available: 3 Insufficient cpu.", LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Hour)),
			}}})
		}
		r.eventually("the server's cache", func() bool { return r.pool("orders/queue") == poolFacts{"failing", "cluster", 3, 3, 12} })
		r.expect(0, "describe orders/queue", "12 pods cannot be scheduled", "3 Insufficient cpu", "raise max")
	})

	situation("a node is under DiskPressure", func(r *realOrders) {
		machines := r.machines("cache")
		r.register(machines[0], eksPoolLabel, "cache", ready)
		r.register(machines[1], eksPoolLabel, "cache", ready, condition(corev1.NodeDiskPressure, corev1.ConditionTrue, time.Hour))
		r.register(machines[2], eksPoolLabel, "cache", ready)
		r.expect(0, "describe orders/cache", "warning: 1 node is reporting DiskPressure: "+machines[1].Node)
	})

	situation("suspended, but its machines run on", func(r *realOrders) {
		r.registerAll("sessions", ready)
		r.expect(4, "suspend orders/sessions --confirm sessions --timeout 6s", "warning: Machines may keep running.*scale-in protection", "3 nodes still to go")
		r.wantPool("orders/sessions", poolFacts{"warning", "cluster", 3, 3, 0})
		r.expect(0, "describe orders/sessions", "kept by scale-in protection on 3 machines")
	})

	situation("ACK counts offline nodes as healthy", func(r *realOrders) {
		for _, pool := range r.clouds.ACK.Pools() {
			for _, machine := range r.clouds.ACK.Machines(pool.Key) {
				if pool.Name == "feed" && machine.Dead {
					r.register(machine, ackPoolLabel, pool.UID, condition(corev1.NodeReady, corev1.ConditionUnknown, time.Hour))
				} else if pool.Name == "feed" {
					r.register(machine, ackPoolLabel, pool.UID, ready)
				}
			}
		}
		r.wantPool("shop-cn/feed", poolFacts{"failing", "cluster", 4, 2, 0})
		r.wantPool("shop-cn/feed", poolFacts{"failing", "cloud", 4, 2, 0}, "--cloud-only")
	})

	// No kubelet runs, so an evicted pod stays for ever, as it does on a dead node.
	situation("a dead node is drained and replaced", func(r *realOrders) {
		machines := r.machines("packers")
		dead := machines[0]
		r.register(dead, eksPoolLabel, "packers", condition(corev1.NodeReady, corev1.ConditionUnknown, time.Hour))
		for _, machine := range machines[1:] {
			r.register(machine, eksPoolLabel, "packers", ready)
		}
		r.addPod("stranded", corev1.PodSpec{NodeName: dead.Node}, corev1.PodStatus{Phase: corev1.PodRunning})
		r.expect(0, "drain orders/packers --confirm packers --timeout 1m "+dead.ID, "is unreachable", "succeeded .*1 dead node")

		replacing := r.begin("replace orders/packers --confirm packers --timeout 1m -o json " + dead.ID)
		r.eventually("a successor", func() bool { return r.machines("packers")[len(r.machines("packers"))-1].ID != machines[3].ID })
		now := r.machines("packers")
		r.register(now[len(now)-1], eksPoolLabel, "packers", ready)
		r.expectOf(replacing, 0, `"verifiedBy": "cluster"`, now[len(now)-1].Node+" is Ready")
		r.wantPool("orders/packers", poolFacts{"ok", "cluster", 4, 4, 0})
	})

	situation("a cluster accepts connections and never answers", func(r *realOrders) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		r.check(err)
		r.Cleanup(func() { _ = listener.Close() })
		source := r.sources[0]
		source.Kubeconfig = r.write("silent", `{clusters: [{name: c, cluster: {server: "https://`+listener.Addr().String()+`"}}],
  contexts: [{name: nobody, context: {cluster: c, user: u}}], users: [{name: u, user: {token: made-up}}]}`)
		r.contender = newConsole(r.TB, source)
		r.expect(0, "describe orders/gateway", "~3 ready of 3", "Not seen: .*no answer in time.*VPN")
	})
}
