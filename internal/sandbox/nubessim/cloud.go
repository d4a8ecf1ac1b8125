// Package nubessim simulates the Nubes service API.
package nubessim

import "pooldeck/internal/sandbox/sim"

// Cloud is one Nubes account.
type Cloud struct{ sim.Cloud }

// New makes an account, whose base address is options.URL.
func New(options sim.Options) *Cloud { return &Cloud{} }
