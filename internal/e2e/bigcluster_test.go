//go:build integration && linux

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"pooldeck/internal/config"
	"pooldeck/internal/kubetest"
	"pooldeck/internal/sandbox"
)

const (
	nodesInPool = 50
	podsOnNode  = 10
	// imagesOnNode is about half of the most that a kubelet reports. They are the bulk of a Node.
	imagesOnNode = 24
)

const eksNode = `
metadata:
  name: %[1]s
  labels:
    beta.kubernetes.io/arch: amd64
    beta.kubernetes.io/instance-type: %[5]s
    beta.kubernetes.io/os: linux
    eks.amazonaws.com/capacityType: ON_DEMAND
    eks.amazonaws.com/nodegroup: %[2]s
    eks.amazonaws.com/nodegroup-image: ami-0a1b2c3d4e5f60001
    failure-domain.beta.kubernetes.io/region: eu-west-1
    failure-domain.beta.kubernetes.io/zone: %[3]s
    k8s.io/cloud-provider-aws: 0a1b2c3d4e5f60718293a4b5c6d7e8f9
    kubernetes.io/arch: amd64
    kubernetes.io/hostname: %[1]s
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: %[5]s
    role: %[2]s
    topology.ebs.csi.aws.com/zone: %[3]s
    topology.kubernetes.io/region: eu-west-1
    topology.kubernetes.io/zone: %[3]s
  annotations:
    alpha.kubernetes.io/provided-node-ip: %[6]s
    csi.volume.kubernetes.io/nodeid: '{"ebs.csi.aws.com":"%[4]s"}'
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
spec: {providerID: "aws:///%[3]s/%[4]s"}
status:
  addresses: [{type: InternalIP, address: %[6]s}, {type: InternalDNS, address: %[1]s}, {type: Hostname, address: %[1]s}]
  capacity: {cpu: "2", memory: 7910360Ki, pods: "29", ephemeral-storage: 52350956Ki, hugepages-1Gi: "0", hugepages-2Mi: "0"}
  allocatable: {cpu: 1930m, memory: 7220184Ki, pods: "29", ephemeral-storage: "47172899146", hugepages-1Gi: "0", hugepages-2Mi: "0"}
  conditions:
    - &condition {type: MemoryPressure, status: "False", reason: KubeletHasSufficientMemory, message: kubelet has sufficient memory available,
        lastHeartbeatTime: "2026-01-01T00:00:00Z", lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {<<: *condition, type: DiskPressure, reason: KubeletHasNoDiskPressure, message: kubelet has no disk pressure}
    - {<<: *condition, type: PIDPressure, reason: KubeletHasSufficientPID, message: kubelet has sufficient PID available}
    - {<<: *condition, type: Ready, status: "True", reason: KubeletReady, message: kubelet is posting ready status}
  daemonEndpoints: {kubeletEndpoint: {Port: 10250}}
  nodeInfo:
    architecture: amd64
    bootID: 0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9
    containerRuntimeVersion: containerd://1.7.27
    kernelVersion: 6.12.40-63.114.amzn2023.x86_64
    kubeletVersion: v1.33.4-eks-99d6cc0
    machineID: ec2a1b2c3d4e5f60718293a4b5c6d7e8
    operatingSystem: linux
    osImage: Amazon Linux 2023.8.20250818
    systemUUID: ec2a1b2c-3d4e-5f60-7182-93a4b5c6d7e8`

const runningPod = `
metadata:
  name: %[1]s-6d4cf56db6-%05[2]d
  namespace: default
  labels: {app.kubernetes.io/name: %[1]s, app.kubernetes.io/part-of: shop, pod-template-hash: 6d4cf56db6}
  annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s-6d4cf56db6, uid: %[1]s, controller: true}]
spec:
  nodeName: %[3]s
  containers:
    - name: app
      image: &image registry.example/shop/%[1]s:1.42.0
      ports: [{name: http, containerPort: 8080}]
      env: [{name: LOG_LEVEL, value: info}, {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
      resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 512Mi}}
      readinessProbe: {httpGet: {path: /ready, port: http}}
      volumeMounts: [{name: api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}]
  volumes:
    - {name: api-access, projected: {sources: [{configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}}]}}
status:
  phase: Running
  qosClass: Burstable
  hostIP: %[4]s
  podIP: %[5]s
  startTime: &started "2026-01-01T00:00:00Z"
  conditions:
    - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: *started}
    - {type: Initialized, status: "True", lastTransitionTime: *started}
    - {type: Ready, status: "True", lastTransitionTime: *started}
    - {type: ContainersReady, status: "True", lastTransitionTime: *started}
    - {type: PodScheduled, status: "True", lastTransitionTime: *started}
  containerStatuses:
    - {name: app, image: *image, imageID: "registry.example/shop/%[1]s@sha256:%064[2]x", containerID: "containerd://%064[2]x",
       ready: true, started: true, restartCount: 0, state: {running: {startedAt: *started}}}`

// bigCluster is one EKS cluster of the sandbox with a real API server behind
// it, which has a Ready node for each machine and running pods on each node.
// No kubelet runs, so nothing changes by itself.
type bigCluster struct {
	*machine
	server *kubetest.Server
	api    kubernetes.Interface
	name   string
	// source reaches the server through its context "admin".
	source config.Source
	pools  []string
	// nodes are in the order of their pools.
	nodes []string
}

// machineRow is a row of `pooldeck nodes -o json`.
type machineRow struct {
	Pool, Instance, Zone, Type string
	Ready                      bool
	Pods                       int
}

func newBigCluster(t testing.TB, nodes int) *bigCluster {
	c := &bigCluster{machine: newMachine(t), server: kubetest.Start(t)}
	compact := rest.CopyConfig(c.server.Config)
	compact.ContentType = runtime.ContentTypeProtobuf
	c.api = kubernetes.NewForConfigOrDie(compact)

	clouds := c.serve(sandbox.Options{Clouds: []string{"eks"}, Pools: nodes / nodesInPool, Clusters: 1})
	for _, pool := range clouds.AWS.Pools() {
		if !clouds.AWS.Resize(pool.Key, 1, nodesInPool, 2*nodesInPool) {
			t.Fatalf("the sandbox will not give %s %d machines", pool.Name, nodesInPool)
		}
		c.name, c.pools = pool.Cluster, append(c.pools, pool.Name)
	}
	c.source = clouds.Config.Sources[0]
	c.source.Kubeconfig, c.source.Contexts = c.server.Kubeconfig, map[string]string{c.name: "admin"}

	console := newConsole(t, c.source)
	var machines []machineRow
	for _, pool := range c.pools {
		machines = append(machines, console.machinesOf(pool)...)
	}
	var joining errgroup.Group
	joining.SetLimit(32)
	for i, machine := range machines {
		name := fmt.Sprintf("ip-10-0-%d-%d.eu-west-1.compute.internal", i/256, i%256)
		c.nodes = append(c.nodes, name)
		joining.Go(func() error { return c.join(i, name, machine) })
	}
	c.check(joining.Wait())

	joined := console.machinesOf(c.pools[0])
	if len(c.nodes) != nodes || len(joined) != nodesInPool || !joined[0].Ready || joined[0].Pods != podsOnNode {
		t.Fatalf("of %d nodes, pooldeck finds these in %s: %+v", len(c.nodes), c.pools[0], joined)
	}
	return c
}

func (c contender) machinesOf(pool string) (machines []machineRow) {
	output, err := c.command(c.program, "nodes", pool, "-o", "json").Output()
	c.check(err)
	c.check(json.Unmarshal(output, &machines))
	return machines
}

func readyNode(name string, machine machineRow, address string) (*corev1.Node, error) {
	var node corev1.Node
	if err := yaml.Unmarshal(fmt.Appendf(nil, eksNode, name, machine.Pool, machine.Zone, machine.Instance, machine.Type, address), &node); err != nil {
		return nil, err
	}
	for i := range imagesOnNode {
		image := fmt.Sprintf("registry.example/shop/app-%d", i)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("%s@sha256:%064x", image, i), image + ":1.42.0"}, SizeBytes: 100 << 20})
	}
	return &node, nil
}

// join does the work of a kubelet and of the scheduler for one machine.
func (c *bigCluster) join(number int, name string, machine machineRow) error {
	address := fmt.Sprintf("10.0.%d.%d", number/256, number%256)
	node, err := readyNode(name, machine, address)
	if err != nil {
		return err
	}
	if _, err := c.api.CoreV1().Nodes().Create(c.Context(), node, metav1.CreateOptions{}); err != nil {
		return err
	}
	for i := range podsOnNode {
		podAddress := fmt.Sprintf("10.%d.%d.%d", 1+i, number/256, number%256)
		if err := c.run(fmt.Appendf(nil, runningPod, fmt.Sprint("app-", i), number, name, address, podAddress)); err != nil {
			return err
		}
	}
	return nil
}

// run makes a pod, and then gives it the status that creation drops.
func (c *bigCluster) run(manifest []byte) error {
	var pod corev1.Pod
	if err := yaml.Unmarshal(manifest, &pod); err != nil {
		return err
	}
	pods := c.api.CoreV1().Pods(pod.Namespace)
	made, err := pods.Create(c.Context(), &pod, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	made.Status = pod.Status
	_, err = pods.UpdateStatus(c.Context(), made, metav1.UpdateOptions{})
	return err
}

func (c *bigCluster) setReady(node string, status corev1.ConditionStatus) {
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"conditions": []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: status, LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now()},
	}}})
	c.check(err)
	_, err = c.api.CoreV1().Nodes().Patch(c.Context(), node, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	c.check(err)
}
