package kube

import (
	"context"
	"os/exec"

	"pooldeck/backend"
)

var errUnbuilt = backend.Errorf(backend.KindUnsupported, "Kubernetes access is not built yet")

// Options say how a source reaches its clusters.
type Options struct {
	Connection backend.Connection
	Kubeconfig string
	Contexts   map[string]string
}

// Client is a way into one cluster.
type Client struct{}

// Inventory is a cluster as one read found it.
type Inventory struct{}

// Target is one pool and what is to happen to it.
type Target struct {
	Pool       backend.Pool
	Machines   []backend.Node
	Disruption Disruption
}

func Connect(ctx context.Context, options Options, cluster backend.Cluster, gateway backend.KubeGateway) (*Client, error) {
	return nil, errUnbuilt
}
func (*Client) Via() string { return "" }
func (*Client) Command(program string, args ...string) (cmd *exec.Cmd, cleanup func(), err error) {
	return nil, nil, errUnbuilt
}
func (*Client) Read(ctx context.Context) (*Inventory, error) { return nil, errUnbuilt }
func (*Client) Cordoned(ctx context.Context, nodes []string) (map[string]bool, error) {
	return nil, errUnbuilt
}
func (*Client) Cordon(ctx context.Context, nodes []string, cordoned bool) error { return errUnbuilt }
func (*Client) Drain(ctx context.Context, nodes []string, progress func(string)) error {
	return errUnbuilt
}
func (*Client) Remaining(ctx context.Context, nodes []string) (int, error)         { return 0, errUnbuilt }
func (*Inventory) Nodes(pool backend.Pool, machines []backend.Node) []Node         { return nil }
func (*Inventory) Pending(pool backend.Pool, machines []backend.Node) []PendingPod { return nil }
func (*Inventory) Impact(targets []Target) ([]Impact, error)                       { return nil, errUnbuilt }
func (Impact) Lines() []string                                                     { return nil }
