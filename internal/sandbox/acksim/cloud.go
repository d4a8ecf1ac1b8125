// Package acksim simulates Alibaba Cloud's ACK, with the parts of ESS and STS that go with it.
package acksim

import "pooldeck/internal/sandbox/sim"

// Cloud is one account.
type Cloud struct{ sim.Cloud }

// New makes a cloud.
func New(options sim.Options) *Cloud { return &Cloud{} }
