// Package ack is the provider for Alibaba Cloud's Container Service for Kubernetes.
package ack

import "pooldeck/backend"

// Options choose a login and where it looks.
type Options struct {
	Profile         string
	Regions         []string
	InstanceRole    bool
	CredentialsFile string
}

type provider struct{ backend.Provider }

// New makes a provider.
func New(conn backend.Connection, options Options) backend.Provider { return &provider{} }

// Logins lists the logins in local variables and files.
func Logins() []Options { return nil }
