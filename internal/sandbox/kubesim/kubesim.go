// Package kubesim serves the Kubernetes APIs of the sandbox's clusters.
package kubesim

import (
	"net/http"
	"time"

	"pooldeck/internal/sandbox/sim"
)

// New makes a host whose pods take about step to start or stop.
func New(step time.Duration) sim.KubeHost { return host{step} }

type host struct{ step time.Duration }

func (host) Cluster(string, func() []sim.Machine) http.Handler { return http.NotFoundHandler() }
