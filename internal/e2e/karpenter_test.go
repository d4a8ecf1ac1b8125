//go:build integration && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend/kube"
	"pooldeck/internal/kubetest"
)

// beforeFirstPatch has a teammate change a pool between pooldeck's last read and its write.
func (k *karpenterCluster) beforeFirstPatch(pool, change string) {
	var once sync.Once
	k.tap.Before(func(call kubetest.Call) {
		if call.Method == http.MethodPatch && call.Writes() {
			once.Do(func() {
				if err := k.tryPatch(k.Context(), nodePools, pool, change); err != nil {
					k.Error(err)
				}
			})
		}
	})
}

func (k *karpenterCluster) wantTaints(pool, want string) {
	k.Helper()
	var got []string
	for _, taint := range k.nodePool(pool).Spec.Template.Spec.Taints {
		got = append(got, taint.ToString())
	}
	if slices.Sort(got); strings.Join(got, " ") != want {
		k.Fatalf("%s has the taints %v, want %s", pool, got, want)
	}
}

func TestNodePoolsOfKarpentersOwnCRDs(t *testing.T) {
	shared := newKarpenterCluster(t)

	// The server refuses before it looks for the kind, so a 403 alone does not say that Karpenter is there.
	t.Run("no CRD", func(t *testing.T) {
		admin := newConsole(t, karpenterSource(shared.server.Kubeconfig, "admin"))
		for _, person := range []contender{admin, shared.newcomer(t).contender} {
			person.expect(0, "pools -o json", `^\[\]\n$`)
		}
	})
	shared.installKarpenter()
	t.Run("no rights", func(t *testing.T) {
		k := shared.newcomer(t)
		k.expect(3, "pools", "nodepools", "(?i)forbidden|denied|cannot list")
		k.expect(1, "doctor", "nodepools")
	})
	shared.grantRights()
	shared.playController()

	situation := func(name string, test func(*karpenterCluster)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(shared.newcomer(t))
		})
	}

	situation("list", func(k *karpenterCluster) {
		k.addPool("web", "", "limits: {cpu: 64, memory: 256Gi}", 3)
		k.addPool("web-gpu", "", "replicas: 1", 1)
		web, gpu := k.awaitRow("web", "active, ok, 3 of 3 ready"), k.awaitRow("web-gpu", "active, ok, 1 of 1 ready")
		if got := fmt.Sprint(web.Kind, " ", web.ReadyFrom, web.Desired, web.Limits, web.InstanceTypes); got != "karpenter cluster<nil> map[cpu:64 memory:256Gi] [m6i.large]" {
			k.Errorf("web is %s", got)
		}
		if gpu.Desired == nil || *gpu.Desired != 1 {
			k.Errorf("web-gpu is %+v", gpu)
		}
		k.expect(0, "describe web", "team=web:NoSchedule", "20%", "spot")
		k.expect(0, "nodes web", "web-0.eu-west-1", "web-2.eu-west-1")
		k.wantNothingSent()
	})

	situation("a server that is slow to answer is waited for", func(k *karpenterCluster) {
		k.addPool("slow", "", "", 1)
		k.tap.Before(func(call kubetest.Call) {
			if strings.HasSuffix(call.Path, "/nodeclaims") {
				time.Sleep(kube.SilenceLimit + time.Second)
			}
		})
		k.expect(0, "pools", "slow")
	})

	situation("patches change only what was asked", func(k *karpenterCluster) {
		k.addPool("edited", "", `limits: {cpu: "64", memory: 256Gi, pods: 500}`, 0)
		spec := k.specOf("edited")
		k.expect(0, "scale edited --limit cpu=96 --limit memory- --limit nvidia.com/gpu=4 --yes", "succeeded")
		k.wantLimits("edited", `{"cpu":"96","nvidia.com/gpu":"4","pods":500}`)
		k.expect(0, "taint edited gpu=true:NoExecute --yes", "succeeded")
		k.wantTaints("edited", "gpu=true:NoExecute team=edited:NoSchedule")
		k.expect(0, "label edited tier=front team- --yes", "succeeded")
		if got := fmt.Sprint(k.nodePool("edited").Spec.Template.Metadata.Labels); got != "map[tier:front]" {
			k.Errorf("the labels are %s", got)
		}
		for _, id := range []string{"3", "2", "1"} {
			k.expect(0, "undo --yes "+id, "succeeded")
		}
		if got := k.specOf("edited"); got != spec {
			k.Errorf("after the undos the spec is\n%s, and was\n%s", got, spec)
		}
	})

	situation("a conflict over something else is no obstacle", func(k *karpenterCluster) {
		k.addPool("busy", "", "limits: {cpu: 64}", 0)
		k.beforeFirstPatch("busy", "spec: {weight: 7}")
		k.expect(0, "scale busy --limit cpu=96 --yes", "succeeded")
		k.wantLimits("busy", `{"cpu":96}`)
		if spec := k.specOf("busy"); !strings.Contains(spec, `"weight":7`) {
			k.Errorf("the teammate's weight is lost: %s", spec)
		}
	})

	situation("a teammate's taint is not overwritten", func(k *karpenterCluster) {
		k.addPool("shared", "", "", 0)
		k.beforeFirstPatch("shared", "spec: {template: {spec: {taints: [{key: theirs, effect: NoSchedule}]}}}")
		k.expect(1, "taint shared ours:NoSchedule --yes", "changed")
		k.wantTaints("shared", "theirs:NoSchedule")
	})

	situation("a teammate's limit is not lost to a suspend", func(k *karpenterCluster) {
		k.addPool("raised", "", "limits: {cpu: 64}", 1)
		k.beforeFirstPatch("raised", "spec: {limits: {cpu: 128}}")
		k.expect(1, "suspend raised --yes", "changed")
		k.wantLimits("raised", `{"cpu":128}`)
		k.wantRecord("raised", "")
		k.wantNoClaimDeleted("raised", 1)
	})

	situation("the record goes in the patch that sets the limit", func(k *karpenterCluster) {
		k.addPool("nightly", "", "limits: {cpu: 64500m, memory: 256Gi}", 2)
		k.addPool("nightly-2", "", "", 1)
		k.expect(0, "suspend nightly --yes", "succeeded")
		writes := k.tap.TakeWrites()
		var first karpenterObject
		k.check(json.Unmarshal([]byte(writes[0].Body), &first))
		if len(writes) != 3 || first.ResourceVersion == "" || first.Annotations[recordAnnotation] == "" || string(first.Spec.Limits) != `{"cpu":"0"}` {
			k.Errorf("want one guarded patch with the limit and the record, and two deletions: %v", writes)
		}
		k.wantMachines("nightly", 0)
		k.wantNoClaimDeleted("nightly-2", 1)
		k.newcomer(k.TB).expect(0, "resume nightly --yes", "succeeded")
		k.wantLimits("nightly", `{"cpu":"64500m","memory":"256Gi"}`)
		k.wantRecord("nightly", "")
	})

	situation("no claim is deleted before the controller answers", func(k *karpenterCluster) {
		k.addPool(unattended, "", "", 2)
		k.expect(1, "suspend "+unattended+" --yes --timeout 8s", "no NodeClaim was deleted.*controller")
		k.wantRecord(unattended, "cpu=none")
		k.wantNoClaimDeleted(unattended, 2)
	})

	situation("what would break a pool is never sent", func(k *karpenterCluster) {
		k.addPool("careful", "", "limits: {cpu: 64}", 0)
		k.addPool("careful-static", "", "replicas: 0", 0)
		for _, refused := range []struct {
			code         int
			line, reason string
		}{
			{2, "scale careful --limit cpu=-4", "negative"},
			{2, "scale careful --limit cpu=lots", "lots"},
			{2, "scale careful --limit cpus=4", "cpus"},
			{2, "taint careful a=1:NoSchedule a=2:NoSchedule", "contradict"},
			{1, "scale careful --desired 3", "--limit"},
			{1, "scale careful-static --limit cpu=4", "nodes"},
			{1, "label careful karpenter.sh/nodepool=other", "karpenter.sh"},
		} {
			k.expect(refused.code, refused.line+" --yes", refused.reason)
			k.wantNothingSent()
		}
	})

	for pool, owned := range map[string]struct{ metadata, owner string }{
		"argo": {`annotations: {argocd.argoproj.io/tracking-id: "infra:karpenter.sh/NodePool:karpenter/argo"}`, "Argo CD.*infra"},
		"flux": {"labels: {kustomize.toolkit.fluxcd.io/name: infra, kustomize.toolkit.fluxcd.io/namespace: flux-system}", "Flux.*infra"},
	} {
		situation("an owner would revert it/"+pool, func(k *karpenterCluster) {
			k.addPool(pool, owned.metadata, "limits: {cpu: 64}", 1)
			k.expect(1, "scale "+pool+" --limit cpu=96 --yes", owned.owner, "--force=owner")
			k.expect(1, "suspend "+pool+" --yes", owned.owner)
			k.wantNothingSent()
			k.expect(0, "scale "+pool+" --limit cpu=96 --yes --force=owner", "succeeded")
			k.wantLimits(pool, `{"cpu":96}`)
		})
	}

	situation("Auto Mode's built-in pools", func(k *karpenterCluster) {
		for name, metadata := range map[string]string{"general-purpose": "labels: {app.kubernetes.io/managed-by: eks}", "system": "", "own": ""} {
			k.create(strings.Replace(awsPool, "group: karpenter.k8s.aws, kind: EC2NodeClass", "group: eks.amazonaws.com, kind: NodeClass", 1), name, metadata, "")
			k.awaitRow(name, "active, ok, 0 of 0 ready")
		}
		for _, line := range []string{"scale general-purpose --limit cpu=8", "suspend system", "taint system a:NoSchedule", "delete general-purpose --confirm general-purpose"} {
			k.expect(1, line+" --yes --force", "Auto Mode")
			k.wantNothingSent()
		}
		k.expect(0, "scale own --limit cpu=8 --yes", "succeeded")
		k.wantLimits("own", `{"cpu":"8"}`)
	})

	situation("clone", func(k *karpenterCluster) {
		k.addPool("blue", "labels: {kustomize.toolkit.fluxcd.io/name: infra}", `limits: {cpu: "64"}`, 1)
		k.expect(0, "clone blue green --dry-run")
		k.wantNothingSent()
		k.expect(0, "clone blue green --yes", "succeeded")
		if blue, green := k.specOf("blue"), k.specOf("green"); blue != green || len(k.nodePool("green").Labels) > 0 {
			k.Errorf("the clone has the labels %v, and\n%s, want\n%s", k.nodePool("green").Labels, green, blue)
		}
		k.expect(0, "clone blue teal --instance-types m6i.large,c6i.large --spot=false --limit cpu=8 --yes", "succeeded")
		k.wantLimits("teal", `{"cpu":"8"}`)
		if spec := k.specOf("teal"); !strings.Contains(spec, `["m6i.large","c6i.large"]`) || strings.Contains(spec, `"spot"`) {
			k.Errorf("teal has %s", spec)
		}
		k.tap.Take()
		k.expect(1, "clone blue green --yes", "green")
		k.wantNothingSent()
	})

	situation("delete, and apply the export", func(k *karpenterCluster) {
		k.addPool("saved", "", "limits: {cpu: 64}", 0)
		spec := k.specOf("saved")
		manifest, err := k.command(binary, "export", "saved").Output()
		k.check(err)
		k.expect(0, "delete saved --confirm saved", "succeeded")
		if k.hasNodePool("saved") {
			k.Fatal("saved is still there")
		}
		k.check(k.tryCreate(k.Context(), string(manifest)))
		if got := k.specOf("saved"); got != spec || strings.Contains(string(manifest), "status:") {
			k.Errorf("the spec was\n%s, and the export is\n%s", spec, manifest)
		}
	})

	situation("the console watches", func(k *karpenterCluster) {
		k.addPool("watched", "", "replicas: 2", 1)
		console := k.start()
		console.see(`watched .* 1/2`)
		k.tap.Take()
		k.check(k.launch(k.nodePool("watched"), 1))
		console.see(`watched .* 2/2`)
		k.patchPool("watched", "spec: {replicas: 3}")
		console.see(`watched .* 2/3`)
		node := k.nodesOf("watched")[0]
		node.Status.Conditions = []corev1.NodeCondition{condition(corev1.NodeReady, corev1.ConditionFalse, 0)}
		_, err := k.api.CoreV1().Nodes().UpdateStatus(k.Context(), &node, metav1.UpdateOptions{})
		k.check(err)
		console.see(`watched .* 1/3`)
		k.addPool("latecomer", "", "", 0)
		console.see(`latecomer`)
		for _, call := range k.tap.Take() {
			if strings.HasPrefix(call.Path, "/apis/karpenter.sh") && !call.Watches() {
				k.Errorf("it asked, and could have heard: %v", call)
			}
		}
	})
}
