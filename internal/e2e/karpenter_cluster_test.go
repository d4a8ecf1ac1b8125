//go:build integration && linux

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"pooldeck/backend/descriptor"
	"pooldeck/internal/config"
	"pooldeck/internal/kubetest"
)

const (
	// karpenterModule is the release that the Makefile builds.
	karpenterModule = "sigs.k8s.io/karpenter@v1.14.1"

	nodePoolLabel        = "karpenter.sh/nodepool"
	terminationFinalizer = "karpenter.sh/termination"
	recordAnnotation     = "pooldeck/suspended"

	// pace is the pause between two looks, of which many tests take theirs at once.
	pace = time.Second
)

var (
	nodePools  = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}
	nodeClaims = nodePools.GroupVersion().WithResource("nodeclaims")
)

// karpenterRights are all that pooldeck is given.
const karpenterRights = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pooldeck}
rules:
  - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [get, list, watch, patch, create, delete]}
  - {apiGroups: [karpenter.sh], resources: [nodeclaims], verbs: [list, watch, delete]}
  - {apiGroups: [""], resources: [nodes, pods, events], verbs: [list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}`

const karpenterBinding = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: pooldeck}
roleRef: {kind: ClusterRole, name: pooldeck}
subjects: [{kind: User, name: nobody}]`

// karpenterCluster is a real API server, and one person's pooldeck with a source of
// type karpenter on it. The test itself goes to the server, past the tap.
type karpenterCluster struct {
	contender
	server  *kubetest.Server
	tap     *kubetest.Tap
	api     kubernetes.Interface
	objects dynamic.Interface
}

func newKarpenterCluster(t testing.TB) *karpenterCluster {
	server := kubetest.Start(t)
	k := karpenterCluster{server: server, api: kubernetes.NewForConfigOrDie(server.Config), objects: dynamic.NewForConfigOrDie(server.Config)}
	return k.newcomer(t)
}

// newcomer is another person, with a state directory and a tap of their own.
func (k karpenterCluster) newcomer(t testing.TB) *karpenterCluster {
	k.tap = k.server.Tap(t)
	k.contender = newConsole(t, karpenterSource(k.tap.Kubeconfig, "nobody"))
	return &k
}

func karpenterSource(kubeconfig, context string) config.Source {
	return config.Source{Name: "edge", Type: "karpenter", Kubeconfig: kubeconfig, Values: descriptor.Values{"context": context}}
}

// installKarpenter takes the CRDs from Go's module cache, since they are not ours to ship.
func (k *karpenterCluster) installKarpenter() {
	download := exec.Command("go", "mod", "download", "-json", karpenterModule)
	download.Dir = k.home // outside our module, whose go.sum is to stay as it is
	output, err := download.Output()
	if err != nil {
		k.Fatalf("%v: %v\n%s", download.Args, err, output)
	}
	var module struct{ Dir string }
	k.check(json.Unmarshal(output, &module))
	for _, path := range []string{
		"pkg/apis/crds/karpenter.sh_nodepools.yaml", "pkg/apis/crds/karpenter.sh_nodeclaims.yaml", "kwok/apis/crds/karpenter.kwok.sh_kwoknodeclasses.yaml",
	} {
		file, err := os.ReadFile(filepath.Join(module.Dir, path))
		k.check(err)
		k.server.KeepCRDs(k, file)
	}
}

func (k *karpenterCluster) grantRights() {
	k.create(karpenterRights)
	k.create(karpenterBinding)
	k.eventually("the role to hold", func() bool { return k.command(binary, "pools").Run() == nil })
}

func (k *karpenterCluster) create(manifest string, args ...any) {
	k.Helper()
	k.check(k.tryCreate(k.Context(), fmt.Sprintf(manifest, args...)))
}

// tryCreate makes an object, and then gives it the status that creation drops.
func (k *karpenterCluster) tryCreate(ctx context.Context, manifest string) error {
	var object unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(manifest), &object); err != nil {
		return err
	}
	plural := strings.ToLower(object.GetKind()) + "s"
	if strings.HasSuffix(plural, "ss") {
		plural = strings.TrimSuffix(plural, "s") + "es"
	}
	objects := k.objects.Resource(object.GroupVersionKind().GroupVersion().WithResource(plural)).Namespace(object.GetNamespace())
	made, err := objects.Create(ctx, &object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	if status, has := object.Object["status"]; err == nil && has {
		patch, _ := json.Marshal(map[string]any{"status": status})
		_, err = objects.Patch(ctx, made.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict}, "status")
	}
	return err
}

func (k *karpenterCluster) tryPatch(ctx context.Context, resource schema.GroupVersionResource, name, change string, subresource ...string) error {
	patch, err := yaml.YAMLToJSON([]byte(change))
	if err == nil {
		_, err = k.objects.Resource(resource).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}, subresource...)
	}
	return err
}

func (k *karpenterCluster) patchPool(name, change string) {
	k.Helper()
	k.check(k.tryPatch(k.Context(), nodePools, name, change))
}

// karpenterObject is what the tests look at in a NodePool or a NodeClaim.
type karpenterObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		// Limits stay as written, since 64 and "64" differ to whoever declared them.
		Limits   json.RawMessage
		Replicas *int
		Template struct {
			Metadata struct{ Labels map[string]string }
			Spec     struct{ Taints []corev1.Taint }
		}
	}
	Status struct {
		NodeName   string
		Conditions []metav1.Condition
	}
}

func (k *karpenterCluster) list(ctx context.Context, resource schema.GroupVersionResource, options metav1.ListOptions) ([]karpenterObject, error) {
	list, err := k.objects.Resource(resource).List(ctx, options)
	if err != nil {
		return nil, err
	}
	text, err := list.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var decoded struct{ Items []karpenterObject }
	err = json.Unmarshal(text, &decoded)
	return decoded.Items, err
}

func (k *karpenterCluster) nodePool(name string) karpenterObject {
	k.Helper()
	found, err := k.list(k.Context(), nodePools, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	k.check(err)
	if len(found) != 1 {
		k.Fatalf("the server has no NodePool %s", name)
	}
	return found[0]
}

func (k *karpenterCluster) hasNodePool(name string) bool {
	_, err := k.objects.Resource(nodePools).Get(k.Context(), name, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		k.check(err)
	}
	return err == nil
}

// specOf is a NodePool's whole spec, as JSON with its keys in order.
func (k *karpenterCluster) specOf(name string) string {
	k.Helper()
	pool, err := k.objects.Resource(nodePools).Get(k.Context(), name, metav1.GetOptions{})
	k.check(err)
	text, err := json.Marshal(pool.Object["spec"])
	k.check(err)
	return string(text)
}

func (k *karpenterCluster) claimsOf(pool string) []karpenterObject {
	claims, err := k.list(k.Context(), nodeClaims, metav1.ListOptions{LabelSelector: nodePoolLabel + "=" + pool})
	k.check(err)
	return claims
}

func (k *karpenterCluster) nodesOf(pool string) []corev1.Node {
	nodes, err := k.api.CoreV1().Nodes().List(k.Context(), metav1.ListOptions{LabelSelector: nodePoolLabel + "=" + pool})
	k.check(err)
	return nodes.Items
}

func (k *karpenterCluster) wantMachines(pool string, want int) {
	k.Helper()
	if claims, nodes := len(k.claimsOf(pool)), len(k.nodesOf(pool)); claims != want || nodes != want {
		k.Fatalf("%s has %d claims and %d nodes, want %d of each", pool, claims, nodes, want)
	}
}

func (k *karpenterCluster) wantNoClaimDeleted(pool string, claims int) {
	k.Helper()
	k.wantMachines(pool, claims)
	for _, claim := range k.claimsOf(pool) {
		if claim.DeletionTimestamp != nil {
			k.Fatalf("%s has been deleted", claim.Name)
		}
	}
}

// wantLimits takes JSON, or "" for none.
func (k *karpenterCluster) wantLimits(pool, want string) {
	k.Helper()
	if got := string(k.nodePool(pool).Spec.Limits); got != want {
		k.Fatalf("%s has the limits %s, want %s", pool, got, want)
	}
}

func (k *karpenterCluster) wantReplicas(pool string, want int) {
	k.Helper()
	if got := k.nodePool(pool).Spec.Replicas; got == nil || *got != want {
		k.Fatalf("want %d replicas of %s, which has %s", want, pool, k.specOf(pool))
	}
}

// wantRecord takes a part of the suspend record, or "" for no record.
func (k *karpenterCluster) wantRecord(pool, part string) {
	k.Helper()
	if got, has := k.nodePool(pool).Annotations[recordAnnotation]; has != (part != "") || !strings.Contains(got, part) {
		k.Fatalf("%s has the record %q, want %q in it", pool, got, part)
	}
}

func (k *karpenterCluster) wantNothingSent() {
	k.Helper()
	if writes := k.tap.TakeWrites(); len(writes) > 0 {
		k.Fatalf("pooldeck sent %v", writes)
	}
}

// nodePoolRow is a row of `pooldeck pools -o json`.
type nodePoolRow struct {
	Name, Kind, State, Health, ReadyFrom string
	Machines, Ready, PendingPods         int
	Desired                              *int
	Limits                               map[string]string
	InstanceTypes                        []string
	Issues                               []struct{ Code, Cause, Message, Hint string }
}

func (k *karpenterCluster) row(pool string) nodePoolRow {
	k.Helper()
	command, complaints := k.command(binary, "pools", "-o", "json"), &strings.Builder{}
	command.Stderr = complaints
	output, err := command.Output()
	if err != nil {
		k.Fatalf("pools: %v\n%s", err, complaints)
	}
	var rows []nodePoolRow
	k.check(json.Unmarshal(output, &rows))
	at := slices.IndexFunc(rows, func(row nodePoolRow) bool { return row.Name == pool })
	if at < 0 {
		k.Fatalf("%s is not listed:\n%s", pool, output)
	}
	return rows[at]
}

// awaitRow waits, since a listing may come from the server's cache.
func (k *karpenterCluster) awaitRow(pool, want string) nodePoolRow {
	k.Helper()
	var row nodePoolRow
	var got string
	defer func() {
		if got != want {
			k.Logf("%s is last seen as %s: %+v", pool, got, row)
		}
	}()
	k.within(patience, pace, pool+" to be "+want, func() bool {
		row = k.row(pool)
		got = fmt.Sprintf("%s, %s, %d of %d ready", row.State, row.Health, row.Ready, row.Machines)
		return got == want
	})
	return row
}
