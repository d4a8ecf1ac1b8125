// Package kubesim serves the Kubernetes APIs of the sandbox's clusters: nodes,
// pods, watches, disruption budgets, cordon and eviction, with a scheduler and
// controllers that catch up whenever the API is called or a watch is woken.
// An [Extension] adds kinds and a controller of its own.
package kubesim

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"pooldeck/backend/sim"
)

// New makes a host whose pods take step to start, and as long to stop.
func New(step time.Duration) sim.KubeHost { return host{step, time.Now()} }

type host struct {
	step time.Duration
	// started is what the demo's incidents are dated from.
	started time.Time
}

func (h host) Cluster(name string, machines func() []sim.Machine) sim.KubeAPI {
	served := &cluster{host: h, name: name, machines: machines, settled: map[string]bool{}, version: 1, ServeMux: http.NewServeMux()}
	served.route()
	return served
}

type cluster struct {
	host
	*http.ServeMux
	name     string
	machines func() []sim.Machine

	alarm alarm
	// woken has only the times that the cloud has named.
	woken  alarm
	denied atomic.Pointer[[]string]
	silent atomic.Bool

	mu        sync.Mutex
	begun     bool
	now       time.Time
	nodes     []*node // by name
	workloads []*workload
	pods      []*pod
	settled   map[string]bool // the pools that have been given their workloads
	serial    int

	due          time.Time // of the controllers' next step
	lastMachines []sim.Machine

	extension      Extension
	tables         []*Table
	events, leases *Table

	version, firstVersion   int
	nodeHistory, podHistory history
}

func (c *cluster) Wake(at time.Time) {
	c.woken.set(at)
	c.alarm.set(at)
}
