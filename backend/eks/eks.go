// Package eks is the provider for Amazon EKS managed node groups, and for
// K2 Cloud, which speaks a dialect of the same API.
package eks

import "pooldeck/backend"

// Options choose an AWS login and where to look with it.
type Options struct {
	Profile         string
	Regions         []string
	InstanceRole    bool
	CredentialsFile string
}

// K2Options choose a K2 Cloud login and where to look with it.
type K2Options struct {
	C2RC    string
	Regions []string
}

type provider struct{ backend.Provider }

// New makes the provider for one AWS login.
func New(conn backend.Connection, options Options) backend.Provider { return &provider{} }

// NewK2 makes the provider for one K2 Cloud project.
func NewK2(conn backend.Connection, options K2Options) backend.Provider { return &provider{} }

// Logins lists the AWS logins in local variables and files.
func Logins() []Options { return nil }

// K2InEnvironment reports whether the environment holds a K2 Cloud login.
func K2InEnvironment() bool { return false }
