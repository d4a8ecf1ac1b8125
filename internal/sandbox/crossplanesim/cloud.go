// Package crossplanesim is a Kubernetes API with Crossplane's EKS resources.
package crossplanesim

import "pooldeck/internal/sandbox/sim"

// Cloud is a management cluster.
type Cloud struct{ sim.Cloud }

// New makes a management cluster. Host may be nil.
func New(sim.Options, sim.GroupHost) *Cloud { return &Cloud{} }
