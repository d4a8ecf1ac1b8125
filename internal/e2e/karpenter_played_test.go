//go:build integration && linux

package e2e

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"
)

// unattended starts the name of a pool that the played controller never looks at.
const unattended = "unattended"

const awsPool = `
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: %[1]s, %[2]s}
spec:
  %[3]s
  disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 1m, budgets: [{nodes: "20%%"}, {nodes: "0", schedule: "0 9 * * 1-5", duration: 8h}]}
  template:
    metadata: {labels: {team: %[1]s}}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      taints: [{key: team, value: %[1]s, effect: NoSchedule}]
      requirements:
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
        - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r], minValues: 2}
        - {key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ["4"]}`

const poolConditions = `
status:
  conditions:
    - &condition {type: Ready, reason: Ready, status: "True", message: "", observedGeneration: %d, lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {<<: *condition, type: ValidationSucceeded, reason: ValidationSucceeded}
    - {<<: *condition, type: NodeClassReady, reason: NodeClassReady}
    - {<<: *condition, type: NodeRegistrationHealthy, reason: NodeRegistrationHealthy}`

// awsLabels are on a claim and on its node.
const awsLabels = `
  labels:
    karpenter.sh/nodepool: %[2]s
    karpenter.sh/capacity-type: spot
    karpenter.k8s.aws/ec2nodeclass: default
    karpenter.k8s.aws/instance-category: m
    karpenter.k8s.aws/instance-cpu: "2"
    karpenter.k8s.aws/instance-cpu-manufacturer: intel
    karpenter.k8s.aws/instance-cpu-sustained-clock-speed-mhz: "3500"
    karpenter.k8s.aws/instance-ebs-bandwidth: "10000"
    karpenter.k8s.aws/instance-encryption-in-transit-supported: "true"
    karpenter.k8s.aws/instance-family: m6i
    karpenter.k8s.aws/instance-generation: "6"
    karpenter.k8s.aws/instance-hypervisor: nitro
    karpenter.k8s.aws/instance-memory: "8192"
    karpenter.k8s.aws/instance-network-bandwidth: "781"
    karpenter.k8s.aws/instance-size: large
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: m6i.large
    team: %[2]s
    topology.k8s.aws/zone-id: euw1-az1
    topology.kubernetes.io/region: eu-west-1
    topology.kubernetes.io/zone: eu-west-1a`

const awsClaim = `
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: %[2]s-%05[1]d
  generateName: %[2]s-
  finalizers: [karpenter.sh/termination]
  ownerReferences: [{apiVersion: karpenter.sh/v1, kind: NodePool, name: %[2]s, uid: %[3]s, blockOwnerDeletion: true}]
  annotations:
    compatibility.karpenter.k8s.aws/cluster-name-tagged: "true"
    karpenter.k8s.aws/ec2nodeclass-hash: "12345678901234567890"
    karpenter.k8s.aws/ec2nodeclass-hash-version: v4
    karpenter.k8s.aws/tagged: "true"
    karpenter.sh/nodepool-hash: "9876543210987654321"
    karpenter.sh/nodepool-hash-version: v3` + awsLabels + `
spec:
  expireAfter: 720h
  nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
  taints: [{key: team, value: %[2]s, effect: NoSchedule}]
  resources: {requests: {cpu: 1180m, memory: 2680Mi, pods: "12"}}
  requirements:
    - {key: karpenter.sh/nodepool, operator: In, values: [%[2]s]}
    - {key: team, operator: In, values: [%[2]s]}
    - {key: kubernetes.io/arch, operator: In, values: [amd64]}
    - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
    - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r], minValues: 2}
    - {key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ["4"]}
    - {key: node.kubernetes.io/instance-type, operator: In, values: [%[6]s]}
status:
  nodeName: %[4]s
  providerID: aws:///eu-west-1a/%[5]s
  imageID: ami-0a1b2c3d4e5f60001
  lastPodEventTime: &then "2026-01-01T00:00:00Z"
  capacity: {cpu: "2", memory: 7910360Ki, pods: "29", ephemeral-storage: 50Gi, vpc.amazonaws.com/pod-eni: "9"}
  allocatable: {cpu: 1930m, memory: 7220184Ki, pods: "29", ephemeral-storage: 44Gi, vpc.amazonaws.com/pod-eni: "9"}
  conditions:
    - &condition {type: Launched, reason: Launched, status: "True", message: "", observedGeneration: 1, lastTransitionTime: *then}
    - {<<: *condition, type: Registered, reason: Registered}
    - {<<: *condition, type: Initialized, reason: Initialized}
    - {<<: *condition, type: ConsistentStateFound, reason: ConsistentStateFound}
    - {<<: *condition, type: Consolidatable, reason: Consolidatable}
    - {<<: *condition, type: Ready, reason: Ready}`

const leaderLease = `
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: karpenter-leader-election, namespace: kube-system}
spec: {holderIdentity: karpenter-0, leaseDurationSeconds: 15}`

// candidateTypes are the 60 that a claim offers to the cloud.
var candidateTypes = func() string {
	var names []string
	for _, family := range []string{"c5", "c5a", "c6a", "c6i", "c7i", "m5", "m5a", "m6a", "m6i", "m7i", "r5", "r5a", "r6a", "r6i", "r7i"} {
		names = append(names, family+".large", family+".xlarge", family+".2xlarge", family+".4xlarge")
	}
	return strings.Join(names, ", ")
}()

// repeat does work until the test ends. What fails in one round is tried in the next.
func (k *karpenterCluster) repeat(pause time.Duration, work func(context.Context)) {
	ctx, ended := k.Context(), make(chan struct{})
	k.Cleanup(func() { <-ended })
	go func() {
		defer close(ended)
		for ; ctx.Err() == nil; time.Sleep(pause) {
			work(ctx)
		}
	}()
}

// holdLease renews it as often as Karpenter does.
func (k *karpenterCluster) holdLease() {
	k.create(leaderLease)
	k.repeat(2*time.Second, func(ctx context.Context) {
		renewal := fmt.Appendf(nil, `{"spec": {"renewTime": %q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
		_, _ = k.api.CoordinationV1().Leases("kube-system").Patch(ctx, "karpenter-leader-election", types.MergePatchType, renewal, metav1.PatchOptions{})
	})
}

// addPool makes a Ready pool with running machines. Its metadata and spec are added to those of awsPool.
func (k *karpenterCluster) addPool(name, metadata, spec string, machines int) {
	k.Helper()
	k.create(awsPool, name, metadata, spec)
	k.check(k.tryPatch(k.Context(), nodePools, name, fmt.Sprintf(poolConditions, 1), "status"))
	pool := k.nodePool(name)
	for number := range machines {
		k.check(k.launch(pool, number))
	}
}

// launch makes a claim and its node, both as large as they are on AWS.
func (k *karpenterCluster) launch(pool karpenterObject, number int) error {
	name, instance := fmt.Sprintf("%s-%d.eu-west-1.compute.internal", pool.Name, number), fmt.Sprintf("i-%.8s%09x", pool.UID, number)
	if err := k.tryCreate(k.Context(), fmt.Sprintf(awsClaim, number, pool.Name, pool.UID, name, instance, candidateTypes)); err != nil {
		return err
	}
	node, err := readyNode(name, machineRow{Pool: pool.Name, Instance: instance, Zone: "eu-west-1a", Type: "m6i.large"}, fmt.Sprintf("10.0.0.%d", number))
	if err != nil {
		return err
	}
	maps.DeleteFunc(node.Labels, func(key, _ string) bool { return strings.HasPrefix(key, "eks.amazonaws.com/") })
	if err := yaml.Unmarshal(fmt.Appendf(nil, awsLabels, number, pool.Name), &node.ObjectMeta); err != nil {
		return err
	}
	node.Labels["karpenter.sh/registered"], node.Labels["karpenter.sh/initialized"] = "true", "true"
	node.Spec.Taints = pool.Spec.Template.Spec.Taints
	_, err = k.api.CoreV1().Nodes().Create(k.Context(), node, metav1.CreateOptions{})
	return err
}

// playController does the little of Karpenter's work that a write waits for: it
// shows that it has seen a pool's spec, and takes away the machine of a deleted claim.
func (k *karpenterCluster) playController() {
	k.holdLease()
	k.repeat(pace/4, k.observePools)
	k.repeat(pace/4, k.terminateClaims)
}

func (k *karpenterCluster) observePools(ctx context.Context) {
	pools, _ := k.list(ctx, nodePools, metav1.ListOptions{})
	for _, pool := range pools {
		seen := len(pool.Status.Conditions) > 0 && pool.Status.Conditions[0].ObservedGeneration == pool.Generation
		if !seen && !strings.HasPrefix(pool.Name, unattended) {
			_ = k.tryPatch(ctx, nodePools, pool.Name, fmt.Sprintf(poolConditions, pool.Generation), "status")
		}
	}
}

func (k *karpenterCluster) terminateClaims(ctx context.Context) {
	claims, _ := k.list(ctx, nodeClaims, metav1.ListOptions{})
	for _, claim := range claims {
		if claim.DeletionTimestamp != nil && !strings.HasPrefix(claim.Name, unattended) {
			if err := k.api.CoreV1().Nodes().Delete(ctx, claim.Status.NodeName, metav1.DeleteOptions{}); err == nil || apierrors.IsNotFound(err) {
				_ = k.tryPatch(ctx, nodeClaims, claim.Name, "metadata: {finalizers: null}")
			}
		}
	}
}
