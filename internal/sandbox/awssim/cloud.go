// Package awssim simulates Amazon EKS, and K2 Cloud's dialect of it.
package awssim

import "pooldeck/internal/sandbox/sim"

// Cloud is one account.
type Cloud struct{ sim.Cloud }

// New makes an AWS account.
func New(options sim.Options) *Cloud { return &Cloud{} }

// NewK2 makes a K2 Cloud project.
func NewK2(options sim.Options) *Cloud { return &Cloud{} }

// Reconcile implements [sim.GroupHost].
func (c *Cloud) Reconcile(want sim.Pool) error { return nil }
