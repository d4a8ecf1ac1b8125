// Package kubesim serves the Kubernetes APIs of the sandbox's clusters: nodes,
// pods, disruption budgets, cordon and eviction, with a scheduler and
// controllers that catch up whenever the API is called.
package kubesim

import (
	"net/http"
	"sync"
	"time"

	"pooldeck/internal/sandbox/sim"
)

// New makes a host whose pods take step to start, and as long to stop.
func New(step time.Duration) sim.KubeHost { return host{step} }

type host struct{ step time.Duration }

func (h host) Cluster(name string, machines func() []sim.Machine) http.Handler {
	served := &cluster{name: name, step: h.step, machines: machines, settled: map[string]bool{}}
	return served.routes()
}

type cluster struct {
	name     string
	step     time.Duration
	machines func() []sim.Machine

	mu        sync.Mutex
	now       time.Time
	nodes     []*node // by name
	workloads []*workload
	pods      []*pod
	settled   map[string]bool // the pools that have been given their workloads
	serial    int
}
