//go:build integration && karpenter && linux

package e2e

import (
	"debug/buildinfo"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/internal/kubetest"
)

// longWait covers the minutes for which health lets a fault pass.
const longWait = 6 * time.Minute

// kwokPool has nodes with room for one pod of a workload, and never consolidates.
const kwokPool = `
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: %[1]s}
spec:
  %[2]s
  disruption: {consolidateAfter: Never, budgets: [{nodes: "50%%"}]}
  template:
    metadata: {labels: {team: %[1]s}}
    spec:
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: %[3]s}
      requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c-2x-amd64-linux]}]`

const kwokClass = `{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: %s}}`

// workload asks for all of a node's CPU, since the provider reports what pods request as a node's capacity.
const workload = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: default}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      nodeSelector: {team: %[1]s}
      containers: [{name: main, image: app, resources: {requests: {cpu: 1900m}}}]`

const podBudget = `
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: %[1]s-quorum, namespace: default}
spec: {minAvailable: 1, selector: {matchLabels: {app: %[1]s}}}`

func newRealKarpenter(t *testing.T) *karpenterCluster {
	interfaces, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp }) {
		t.Fatalf("the controller's ports bind every interface, so run this by `make karpenter`; here are %v (%v)", interfaces, err)
	}
	k := newKarpenterCluster(t)
	program, err := exec.LookPath("kwok")
	k.check(err)
	built, err := buildinfo.ReadFile(program)
	k.check(err)
	if got := built.Main.Path + "@" + built.Main.Version; got != karpenterModule {
		t.Fatalf("%s is of %s, want %s", program, got, karpenterModule)
	}
	k.installKarpenter()
	k.grantRights()
	k.create(kwokClass, "default")
	k.server.RunWorkloads(t)
	return k
}

// runController takes the lease as it does in a cluster. No test opens its ports.
func (k *karpenterCluster) runController() *kubetest.Process {
	return k.server.RunController(k, "kwok", "LEADER_ELECTION_NAMESPACE=kube-system", "FEATURE_GATES=StaticCapacity=true", "METRICS_PORT=0", "HEALTH_PROBE_PORT=0")
}

// provision makes a pool and a workload, and waits until each pod runs on a node of its own.
func (k *karpenterCluster) provision(pool, spec string, pods int) {
	k.Helper()
	k.create(kwokPool, pool, spec, "default")
	k.create(workload, pool, pods)
	k.awaitRunning(pool, pods)
}

func (k *karpenterCluster) podsOf(app string, phase corev1.PodPhase) []corev1.Pod {
	pods, err := k.api.CoreV1().Pods("default").List(k.Context(), metav1.ListOptions{LabelSelector: "app=" + app, FieldSelector: "status.phase=" + string(phase)})
	k.check(err)
	return pods.Items
}

func (k *karpenterCluster) awaitRunning(pool string, count int) {
	k.Helper()
	k.within(longWait, pace, "the pods of "+pool+" to run", func() bool {
		claims := k.claimsOf(pool)
		starting := slices.ContainsFunc(claims, func(claim karpenterObject) bool { return !meta.IsStatusConditionTrue(claim.Status.Conditions, "Ready") })
		return !starting && len(claims) == count && len(k.podsOf(pool, corev1.PodRunning)) == count
	})
}

func (k *karpenterCluster) awaitIssue(pool, part string) (row nodePoolRow) {
	k.Helper()
	defer func() { k.Logf("%s is last seen as %+v", pool, row) }()
	k.within(longWait, 5*pace, "health to speak of "+part, func() bool {
		row = k.row(pool)
		return len(row.Issues) > 0 && strings.Contains(row.Issues[0].Cause+row.Issues[0].Message, part)
	})
	return row
}

// wantHeldBack checks that one node outlives a suspend, and that nothing was forced.
func (k *karpenterCluster) wantHeldBack(pool string) {
	k.Helper()
	k.wantMachines(pool, 1)
	claim, node := k.claimsOf(pool)[0], k.nodesOf(pool)[0]
	if claim.DeletionTimestamp == nil || !slices.Contains(claim.Finalizers, terminationFinalizer) || !slices.Contains(node.Finalizers, terminationFinalizer) {
		k.Errorf("the claim was deleted at %v, and has the finalizers %v; its node has %v", claim.DeletionTimestamp, claim.Finalizers, node.Finalizers)
	}
	if running := k.podsOf(pool, corev1.PodRunning); len(running) != 1 {
		k.Errorf("%d pods run, want the one that blocks", len(running))
	}
	for _, call := range k.tap.TakeWrites() {
		patchesPool := call.Method == http.MethodPatch && strings.HasSuffix(call.Path, "/nodepools/"+pool) && !strings.Contains(call.Body, "finalizers")
		deletesClaim := call.Method == http.MethodDelete && strings.Contains(call.Path, "/nodeclaims/"+pool+"-")
		if !patchesPool && !deletesClaim {
			k.Errorf("pooldeck sent %v", call)
		}
	}
}

func TestRealKarpenter(t *testing.T) {
	t.Parallel()
	shared := newRealKarpenter(t)
	shared.runController()
	situation := func(name string, test func(*karpenterCluster)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(shared.newcomer(t))
		})
	}

	situation("provision", func(k *karpenterCluster) {
		k.provision("web", "limits: {cpu: 64}", 3)
		row := k.awaitRow("web", "active, ok, 3 of 3 ready")
		if row.Kind != "karpenter" || row.ReadyFrom != "cluster" || row.Limits["cpu"] != "64" || !slices.Equal(row.InstanceTypes, []string{"c-2x-amd64-linux"}) {
			k.Errorf("web is %+v", row)
		}
		nodes := k.nodesOf("web")
		k.expect(0, "nodes web", nodes[0].Name, nodes[1].Name, nodes[2].Name)
		k.expect(0, "describe web", "team=web", "50%")
		k.expect(0, "events web")
		k.expect(0, "doctor")
		k.wantNothingSent()
	})

	// Two nodes leave 200m of the limit, which no third fits in: the pool is stuck below it.
	situation("at its limit", func(k *karpenterCluster) {
		k.provision("queue", "limits: {cpu: 4}", 2)
		k.check(k.scaleWorkload("queue", 4))
		if row := k.awaitIssue("queue", "limit"); row.Health != "failing" || row.PendingPods != 2 || !strings.Contains(row.Issues[0].Hint, "limit") {
			k.Errorf("queue is %+v", row)
		}
		if !meta.IsStatusConditionTrue(k.nodePool("queue").Status.Conditions, "Ready") {
			k.Error("Karpenter no longer calls a pool at its limit Ready")
		}
		k.expect(0, "scale queue --limit cpu=16 --yes", "succeeded")
		k.wantLimits("queue", `{"cpu":16}`)
		k.awaitRunning("queue", 4)
		k.awaitRow("queue", "active, ok, 4 of 4 ready")
	})

	for pool, limits := range map[string]struct{ spec, suspended, record string }{
		"limited":   {`limits: {cpu: "64", memory: 512Gi}`, `{"cpu":"0","memory":"512Gi"}`, "cpu=64"},
		"unlimited": {"", `{"cpu":"0"}`, "cpu=none"},
	} {
		situation("suspend, and resume from elsewhere/"+pool, func(k *karpenterCluster) {
			k.provision(pool, limits.spec, 3)
			spec := k.specOf(pool)
			k.expect(0, "suspend "+pool+" --yes -o json", `"outcome": "succeeded"`, `"verifiedBy": "cluster"`)
			k.wantMachines(pool, 0)
			k.wantLimits(pool, limits.suspended)
			k.wantRecord(pool, limits.record)

			k.within(longWait, pace, "Karpenter to turn the pods away", func() bool { return k.turnedAway(pool) })
			k.wantMachines(pool, 0)
			teammate := k.newcomer(k.TB)
			teammate.awaitRow(pool, "suspended, ok, 0 of 0 ready")
			teammate.expect(0, "resume "+pool+" --yes", "succeeded")
			if got := k.specOf(pool); got != spec {
				k.Errorf("the spec is\n%s, and was\n%s", got, spec)
			}
			k.wantRecord(pool, "")
			k.awaitRunning(pool, 3)
			k.awaitRow(pool, "active, ok, 3 of 3 ready")
		})
	}

	situation("a budget blocks a suspend", func(k *karpenterCluster) {
		k.provision("db", "", 3)
		k.create(podBudget, "db")
		budgets := k.api.PolicyV1().PodDisruptionBudgets("default")
		k.eventually("the budget's status", func() bool {
			budget, err := budgets.Get(k.Context(), "db-quorum", metav1.GetOptions{})
			return err == nil && budget.Status.DisruptionsAllowed == 2
		})
		k.expect(0, "suspend db --dry-run", "db-quorum")
		k.wantNothingSent()
		k.expect(4, "suspend db --yes --timeout 60s -o json", `"outcome": "unknown"`, `"error": ".*db-quorum`)
		k.wantHeldBack("db")
		k.awaitIssue("db", "db-quorum")

		k.check(budgets.Delete(k.Context(), "db-quorum", metav1.DeleteOptions{}))
		k.expect(0, "wait --timeout 3m", "succeeded")
		k.wantMachines("db", 0)
	})

	situation("do-not-disrupt blocks a suspend", func(k *karpenterCluster) {
		k.provision("train", "", 2)
		pod := k.podsOf("train", corev1.PodRunning)[0]
		pod.Annotations = map[string]string{"karpenter.sh/do-not-disrupt": "true"}
		_, err := k.api.CoreV1().Pods("default").Update(k.Context(), &pod, metav1.UpdateOptions{})
		k.check(err)
		k.expect(0, "suspend train --dry-run", "do-not-disrupt", pod.Name)
		k.wantNothingSent()
		k.expect(4, "suspend train --yes --timeout 60s -o json", `"outcome": "unknown"`, `"error": ".*`+pod.Name)
		k.wantHeldBack("train")
	})

	situation("a static pool", func(k *karpenterCluster) {
		k.create(kwokPool, "fixed", "replicas: 2", "default")
		k.awaitRow("fixed", "active, ok, 2 of 2 ready")
		k.expect(0, "scale fixed --desired 3 --yes -o json", `"outcome": "succeeded"`, `"verifiedBy": "cluster"`)
		k.wantReplicas("fixed", 3)
		k.wantMachines("fixed", 3)
		k.expect(0, "suspend fixed --yes", "succeeded")
		k.wantReplicas("fixed", 0)
		k.wantRecord("fixed", "desired=3")
		k.wantMachines("fixed", 0)
		k.newcomer(k.TB).expect(0, "resume fixed --yes", "succeeded")
		k.wantReplicas("fixed", 3)
		k.wantRecord("fixed", "")
		k.wantMachines("fixed", 3)
		k.expect(0, "scale fixed --desired 1 --yes", "succeeded")
		k.wantMachines("fixed", 1)
	})

	situation("a label drifts every node", func(k *karpenterCluster) {
		k.provision("api", "", 2)
		k.expect(0, "label api tier=front --dry-run", "replace", "50%")
		k.expect(0, "label api tier=front --yes --timeout 10m", "succeeded")
		if labels := k.nodePool("api").Spec.Template.Metadata.Labels; labels["tier"] != "front" || labels["team"] != "api" {
			k.Errorf("the template has the labels %v", labels)
		}
		for _, node := range k.nodesOf("api") {
			if node.Labels["tier"] != "front" && node.DeletionTimestamp == nil {
				k.Errorf("it has succeeded, and %s lacks the label", node.Name)
			}
		}
		k.awaitRunning("api", 2)
	})

	situation("replace", func(k *karpenterCluster) {
		k.provision("cache", "", 2)
		claims := k.claimsOf("cache")
		k.expect(0, "replace cache --yes --timeout 5m "+claims[0].Status.NodeName, "succeeded")
		now := k.claimsOf("cache")
		has := func(claim karpenterObject) bool {
			return slices.ContainsFunc(now, func(other karpenterObject) bool { return other.UID == claim.UID && other.DeletionTimestamp == nil })
		}
		if has(claims[0]) || !has(claims[1]) || slices.ContainsFunc(k.nodesOf("cache"), func(node corev1.Node) bool { return node.Name == claims[0].Status.NodeName }) {
			k.Errorf("want %s and its node gone, and %s kept: %+v", claims[0].Name, claims[1].Name, now)
		}
		k.awaitRunning("cache", 2)

		// No successor comes for a node without pods.
		k.check(k.scaleWorkload("cache", 0))
		k.eventually("the pods to stop", func() bool { return len(k.podsOf("cache", corev1.PodRunning)) == 0 })
		k.expect(0, "replace cache --yes --timeout 5m "+claims[1].Status.NodeName, "succeeded")
		k.wantMachines("cache", 1)
	})

	situation("a missing node class", func(k *karpenterCluster) {
		k.create(kwokPool, "orphan", "", "lost")
		if row := k.awaitIssue("orphan", "lost"); row.Health != "failing" || row.Issues[0].Hint == "" {
			k.Errorf("orphan is %+v", row)
		}
		k.create(kwokClass, "lost")
		k.awaitRow("orphan", "active, ok, 0 of 0 ready")
	})

	situation("clone and delete", func(k *karpenterCluster) {
		k.provision("blue", "limits: {cpu: 32}", 2)
		k.expect(0, "clone blue green --yes", "succeeded")
		if blue, green := k.specOf("blue"), k.specOf("green"); blue != green {
			k.Errorf("the clone has\n%s, want\n%s", green, blue)
		}
		if !meta.IsStatusConditionTrue(k.nodePool("green").Status.Conditions, "Ready") {
			k.Error("the clone has succeeded, and is not Ready")
		}
		k.expect(0, "delete blue --confirm blue --timeout 5m", "succeeded")
		if k.hasNodePool("blue") {
			k.Error("blue is still there")
		}
		k.wantMachines("blue", 0)
		k.within(longWait, pace, "the pods to move to the clone", func() bool { return len(k.nodesOf("green")) == 2 })
	})
}

func (k *karpenterCluster) scaleWorkload(name string, replicas int32) error {
	deployments := k.api.AppsV1().Deployments("default")
	scale, err := deployments.GetScale(k.Context(), name, metav1.GetOptions{})
	if err == nil {
		scale.ResourceVersion, scale.Spec.Replicas = "", replicas
		_, err = deployments.UpdateScale(k.Context(), name, scale, metav1.UpdateOptions{})
	}
	return err
}

// turnedAway reports whether Karpenter has looked at a waiting pod, and chosen to launch nothing.
func (k *karpenterCluster) turnedAway(app string) bool {
	events, err := k.api.CoreV1().Events("default").List(k.Context(), metav1.ListOptions{FieldSelector: "source=karpenter,reason=FailedScheduling"})
	k.check(err)
	return slices.ContainsFunc(events.Items, func(event corev1.Event) bool { return strings.HasPrefix(event.InvolvedObject.Name, app+"-") })
}

// With the controller down, the server accepts a claim's deletion, which cannot be taken back, and nothing drains.
func TestRealKarpenterDies(t *testing.T) {
	t.Parallel()
	k := newRealKarpenter(t)
	controller := k.runController()
	k.provision("web", `limits: {cpu: "64"}`, 2)
	k.provision("untouched", "", 1)
	suspendInVain := func() {
		t.Helper()
		k.expect(1, "suspend web --yes --timeout 15s", "no NodeClaim was deleted.*controller")
		k.wantNoClaimDeleted("web", 2)
		k.wantRecord("web", "cpu=64")
	}
	revive := func() *kubetest.Process {
		t.Helper()
		revived := k.runController()
		k.within(longWait, pace, "the controller to catch up", func() bool {
			pool := k.nodePool("web")
			return !slices.ContainsFunc(pool.Status.Conditions, func(c metav1.Condition) bool { return c.ObservedGeneration != pool.Generation })
		})
		k.wantNoClaimDeleted("web", 2)
		return revived
	}

	controller.Kill()
	suspendInVain()

	// Now the limit is 0 already, the conditions are up to date, and the lease is still good.
	revive().Kill()
	suspendInVain()

	// Of the pool that nobody has changed, only the lease can tell.
	for _, pool := range []string{"untouched", "web"} {
		if row := k.awaitIssue(pool, "controller"); row.Health != "failing" || row.Issues[0].Hint == "" {
			t.Errorf("%s is %+v", pool, row)
		}
	}
	k.expect(1, "replace untouched --yes "+k.nodesOf("untouched")[0].Name, "refused", "controller")
	k.wantNoClaimDeleted("untouched", 1)

	revive()
	k.awaitRow("untouched", "active, ok, 1 of 1 ready")
	k.expect(0, "suspend web --yes", "succeeded")
	k.wantMachines("web", 0)
	k.newcomer(t).expect(0, "resume web --yes", "succeeded")
	k.wantLimits("web", `{"cpu":"64"}`)
	k.awaitRunning("web", 2)
}
