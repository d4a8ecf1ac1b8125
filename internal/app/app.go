// Package app turns a config into the sources of a fleet. It is the only place
// that knows which provider serves which type of source.
package app

import (
	"cmp"
	"fmt"
	"net/http"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/kube"
	"pooldeck/backend/providers/ack"
	"pooldeck/backend/providers/crossplane"
	"pooldeck/backend/providers/eks"
	"pooldeck/backend/providers/nubes"
	"pooldeck/internal/config"
)

// Options apply to every source.
type Options struct {
	UserAgent string
	// ReadOnly makes every source read-only.
	ReadOnly bool
	// CloudOnly keeps every source out of its clusters.
	CloudOnly bool
	// Transport replaces the network when it is not nil.
	Transport http.RoundTripper
	// LendsTerminal lets a profile's own program prompt on the terminal.
	LendsTerminal bool
}

// Sources makes the providers, without any I/O.
func Sources(configured []config.Source, options Options) ([]fleet.Source, error) {
	sources := make([]fleet.Source, len(configured))
	mfa := &eks.MFASessions{}
	for i, source := range configured {
		conn := backend.Connection{
			Source: source.Name, Endpoint: source.Endpoint, Budget: source.Budget,
			UserAgent: cmp.Or(source.UserAgent, options.UserAgent), Transport: options.Transport, LendsTerminal: options.LendsTerminal,
		}
		provider, err := newProvider(conn, source, mfa)
		if err != nil {
			return nil, err
		}
		systemPools, err := filter.Parse(source.SystemPools)
		if err != nil {
			return nil, fmt.Errorf("systemPools of source %s: %w", source.Name, err)
		}
		sources[i] = fleet.Source{
			Name: source.Name, Type: string(source.Type), Provider: provider,
			ReadOnly: source.ReadOnly || options.ReadOnly, Protected: source.Protected, CloudOnly: source.CloudOnly || options.CloudOnly,
			SystemPools: systemPools, Defines: source.Type == config.Crossplane,
			Kube: kube.Options{Connection: conn, Kubeconfig: source.Kubeconfig, Contexts: source.Contexts},
		}
	}
	return sources, nil
}

func newProvider(conn backend.Connection, s config.Source, mfa *eks.MFASessions) (backend.Provider, error) {
	switch s.Type {
	case config.EKS:
		return eks.New(conn, eks.Options{Profile: s.Profile, Regions: s.Regions, InstanceRole: s.InstanceRole, CredentialsFile: s.CredentialsFile, MFA: mfa}), nil
	case config.ACK:
		return ack.New(conn, ack.Options{Profile: s.Profile, Regions: s.Regions, InstanceRole: s.InstanceRole, CredentialsFile: s.CredentialsFile}), nil
	case config.K2:
		return eks.NewK2(conn, eks.K2Options{C2RC: s.C2RC, Regions: s.Regions}), nil
	case config.Crossplane:
		return crossplane.New(conn, crossplane.Options{Kubeconfig: s.Kubeconfig, Context: s.Context}), nil
	case config.Nubes:
		return nubes.New(conn, nubes.Options{TokenEnv: s.TokenEnv, TokenFile: s.TokenFile}), nil
	}
	return nil, fmt.Errorf("source %s has the unknown type %q", s.Name, s.Type)
}
