//go:build integration && linux

package e2e

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"pooldeck/internal/kubetest"
)

const (
	rows     = 1000
	settling = 10 * time.Second
	// idling spans two of pooldeck's refreshes.
	idling = time.Minute
)

const crd = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.eks.aws.upbound.io}
spec:
  group: eks.aws.upbound.io
  scope: Cluster
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - {name: v1beta2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

const conditions = `[
    {type: Ready, status: "True", reason: Available, lastTransitionTime: "2026-01-01T00:00:00Z"},
    {type: Synced, status: "True", reason: ReconcileSuccess, lastTransitionTime: "2026-01-01T00:00:00Z"}]`

const cluster = `
apiVersion: eks.aws.upbound.io/v1beta2
kind: Cluster
metadata: {name: cluster-%d}
spec: {forProvider: {region: eu-west-1, version: "1.33"}}
status: {atProvider: {status: ACTIVE, version: "1.33"}, conditions: ` + conditions + `}`

const nodeGroup = `
apiVersion: eks.aws.upbound.io/v1beta2
kind: NodeGroup
metadata: {name: row-%04[1]d, annotations: {crossplane.io/external-name: row-%04[1]d}}
spec:
  deletionPolicy: Delete
  managementPolicies: ["*"]
  providerConfigRef: {name: default}
  forProvider: &group
    region: eu-west-1
    clusterName: cluster-%[2]d
    nodeRoleArn: arn:aws:iam::111122223333:role/nodes
    subnetIds: [subnet-0a1b2c3d4e5f60001, subnet-0a1b2c3d4e5f60002, subnet-0a1b2c3d4e5f60003]
    instanceTypes: [m6i.large]
    amiType: AL2023_x86_64_STANDARD
    capacityType: ON_DEMAND
    diskSize: 50
    version: "1.33"
    labels: {role: web}
    tags: {env: prod, crossplane-kind: nodegroup.eks.aws.upbound.io, crossplane-name: row-%04[1]d}
    scalingConfig: {minSize: 1, desiredSize: 3, maxSize: 5}
    updateConfig: {maxUnavailable: 1}
status:
  atProvider: {<<: *group, status: ACTIVE, arn: "arn:aws:eks:eu-west-1:111122223333:nodegroup/cluster-%[2]d/row-%04[1]d/1"}
  conditions: ` + conditions

const node = `
apiVersion: v1
kind: Node
metadata: {name: row-%04[1]d, labels: {node.kubernetes.io/instance-type: m6i.large, eks.amazonaws.com/nodegroup: group-%[2]d}}
status:
  capacity: &size {cpu: "2", memory: 8Gi, pods: "29"}
  allocatable: *size
  nodeInfo: {kubeletVersion: v1.33.4}
  conditions: [{type: Ready, status: "True"}]`

func (m *machine) fill(server *kubetest.Server) {
	server.InstallCRDs(m, fmt.Appendf(nil, crd, "Cluster", "clusters"), fmt.Appendf(nil, crd, "NodeGroup", "nodegroups"))
	client := dynamic.NewForConfigOrDie(server.Config)
	create := func(plural, text string) {
		var object unstructured.Unstructured
		m.check(yaml.Unmarshal([]byte(text), &object))
		version, _ := schema.ParseGroupVersion(object.GetAPIVersion())
		_, err := client.Resource(version.WithResource(plural)).Create(m.Context(), &object, metav1.CreateOptions{})
		m.check(err)
	}
	const clusters = 50
	for i := range clusters {
		create("clusters", fmt.Sprintf(cluster, i))
	}
	for i := range rows {
		create("nodegroups", fmt.Sprintf(nodeGroup, i, i%clusters))
		create("nodes", fmt.Sprintf(node, i, i%clusters))
	}
}

type footprint struct{ firstRows, idlePercent, peakMiB float64 }

// footprint runs a program once to warm its caches, five times for its start, and then leaves it alone.
func (m *machine) footprint(program string, args ...string) (f footprint) {
	const firstRows = `row-\d{4}`
	warming := m.open(program, args...)
	warming.see(firstRows)
	time.Sleep(settling)
	warming.kill()

	var starts []float64
	var last *terminal
	for i := range 5 {
		if i > 0 {
			last.kill()
			time.Sleep(time.Second)
		}
		began := time.Now()
		last = m.open(program, args...)
		last.see(firstRows)
		starts = append(starts, time.Since(began).Seconds())
	}
	defer last.kill()
	last.see(`\b1,?000\b`)
	time.Sleep(settling)
	used := last.cpuTime()
	time.Sleep(idling)
	return footprint{median(starts), 100 * (last.cpuTime() - used).Seconds() / idling.Seconds(), last.peakMiB()}
}

// BenchmarkAgainstK9s shows 1,000 rows from one real API server in each: nodes in k9s, and NodeGroups in pooldeck.
func BenchmarkAgainstK9s(b *testing.B) {
	m := newMachine(b)
	m.need("k9s")
	m.width, m.height = 160, 50
	server := kubetest.Start(b)
	m.fill(server)
	m.write(".config/k9s/config.yaml", "k9s: {skipLatestRevCheck: true}\n")
	m.write(".config/pooldeck/config.yaml", fmt.Sprintf("sources: [{name: mgmt, type: crossplane, context: admin, kubeconfig: %q}]\n", server.Kubeconfig))
	for b.Loop() {
		theirs := m.footprint("k9s", "--kubeconfig", server.Kubeconfig, "--context", "admin", "--splashless", "--command", "nodes")
		ours := m.footprint(binary)
		for name, f := range map[string]footprint{"k9s": theirs, "pooldeck": ours} {
			b.ReportMetric(f.firstRows, name+"-first-rows-s")
			b.ReportMetric(f.idlePercent, name+"-idle-%cpu")
			b.ReportMetric(f.peakMiB, name+"-peak-MiB")
		}
	}
}
