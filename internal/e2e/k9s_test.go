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

	"pooldeck/backend/descriptor"
	"pooldeck/internal/config"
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

// contender is a program on a home of its own, which has its config and nothing else.
type contender struct {
	*machine
	program string
	args    []string
}

func newContender(t testing.TB, configPath, configText, program string, args ...string) contender {
	m := newMachine(t)
	m.width, m.height = 160, 50
	m.write(configPath, configText)
	return contender{m, program, args}
}

func newK9s(t testing.TB, server *kubetest.Server) contender {
	return newContender(t, ".config/k9s/config.yaml", "k9s: {skipLatestRevCheck: true}\n",
		"k9s", "--kubeconfig", server.Kubeconfig, "--context", "admin", "--splashless", "--command", "nodes")
}

func newConsole(t testing.TB, sources ...config.Source) contender {
	lines, err := config.Render(sources)
	if err != nil {
		t.Fatal(err)
	}
	return newContender(t, ".config/pooldeck/config.yaml", "sources:\n"+lines, binary)
}

func (c contender) start() *terminal { return c.open(c.program, c.args...) }

// allRows is the count in either program's title.
const allRows = `\b1,?000\b`

// starts are the seconds from a program's start until its screen had rows, and until it had them all.
type starts struct{ first, all []float64 }

func (s *starts) measure(c contender) {
	began := time.Now()
	screen := c.start()
	screen.see(`row-\d{4}`)
	s.first = append(s.first, time.Since(began).Seconds())
	screen.see(allRows)
	s.all = append(s.all, time.Since(began).Seconds())
	screen.kill()
	time.Sleep(time.Second) // for the server to drop what it was asked
}

func (s *starts) report(b *testing.B, name string) {
	b.ReportMetric(median(s.first), name+"-first-rows-s")
	b.ReportMetric(median(s.all), name+"-all-rows-s")
}

// reportIdling leaves a program alone once it shows all that it should, and then ends it.
func (t *terminal) reportIdling(b *testing.B, name string) {
	defer t.kill()
	time.Sleep(settling)
	used := t.cpuTime()
	time.Sleep(idling)
	b.ReportMetric(100*(t.cpuTime()-used).Seconds()/idling.Seconds(), name+"-idle-%cpu")
	b.ReportMetric(t.peakMiB(), name+"-peak-MiB")
}

// BenchmarkAgainstK9s shows 1,000 rows from one real API server in each: nodes
// in k9s, and NodeGroups in pooldeck. A first start has a new home, so both
// show live rows. A later start has the home of a run that was left to settle:
// k9s finds its discovery cache there, and pooldeck its saved rows. The two
// take turns, so that a busy machine slows them alike.
func BenchmarkAgainstK9s(b *testing.B) {
	const runs = 5
	m := newMachine(b)
	m.need("k9s")
	server := kubetest.Start(b)
	m.fill(server)
	mgmt := config.Source{Name: "mgmt", Type: "crossplane", Values: descriptor.Values{"context": "admin"}, Kubeconfig: server.Kubeconfig}
	for b.Loop() {
		programs := []struct {
			name         string
			install      func() contender
			used         contender
			first, later starts
		}{
			{name: "k9s", install: func() contender { return newK9s(b, server) }},
			{name: "pooldeck", install: func() contender { return newConsole(b, mgmt) }},
		}
		for i := range programs {
			p := &programs[i]
			p.used = p.install()
			warming := p.used.start()
			warming.see(allRows)
			time.Sleep(settling)
			warming.kill()
		}
		for range runs {
			for i := range programs {
				p := &programs[i]
				p.first.measure(p.install())
				p.later.measure(p.used)
			}
		}
		for _, p := range programs {
			p.first.report(b, p.name+"-first-start")
			p.later.report(b, p.name+"-later-start")
			screen := p.used.start()
			screen.see(allRows)
			screen.reportIdling(b, p.name)
		}
	}
}
