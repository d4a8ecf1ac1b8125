package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pooldeck/internal/config"
)

const (
	// header tells a config that may be replaced from one that a person wrote.
	header      = "# Written by `pooldeck sandbox`, which replaces it each time it starts.\n"
	loginName   = "sandbox"
	devRegion   = "eu-central-1"
	systemPools = "name:system*"
)

func (s *Sandbox) writeConfig(dir string, options Options) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, "config.yaml")
	if former, err := os.ReadFile(path); !os.IsNotExist(err) && !strings.HasPrefix(string(former), header) {
		return fmt.Errorf("%s is not the sandbox's own, and is left alone; choose another directory", path)
	}
	// The logins have the names of real ones, so they get a directory to themselves.
	logins := filepath.Join(dir, "sandbox-logins")
	if err := os.MkdirAll(logins, 0o700); err != nil {
		return err
	}
	var sources []config.Source
	for _, cloud := range options.clouds() {
		login, err := s.Fronts[cloud].Cloud.WriteLogin(logins)
		if err != nil {
			return err
		}
		added := s.sourcesOf(cloud, login, options)
		if cloud == config.K2 {
			if added[0].Kubeconfig, added[0].Contexts, err = s.K2.WriteKubeconfig(logins); err != nil {
				return err
			}
		}
		sources = append(sources, added...)
	}
	// An empty kubeconfig keeps the sandbox's sources away from the user's own.
	noContexts := filepath.Join(logins, "no-contexts")
	if err := os.WriteFile(noContexts, nil, 0o600); err != nil {
		return err
	}
	for i := range sources {
		sources[i].Kubeconfig = cmp.Or(sources[i].Kubeconfig, noContexts)
	}
	lines, err := config.Render(sources)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(header+"sources:\n"+lines), 0o600); err != nil {
		return err
	}
	s.Config, err = config.Load(path)
	return err
}

func (s *Sandbox) sourcesOf(cloud config.Type, login string, options Options) []config.Source {
	source := config.Source{Type: cloud, Endpoint: s.urls[cloud]}
	regions := s.Fronts[cloud].Cloud.Regions()
	switch cloud {
	case config.EKS:
		source.Name, source.Regions, source.SystemPools = "aws-dev", regions, systemPools
		source.Profile, source.CredentialsFile = loginName, login
		if options.Pools == 0 {
			return prodAndDev(source)
		}
	case config.ACK:
		source.Name, source.Regions = "ali-prod", regions
		source.Profile, source.CredentialsFile = loginName, login
	case config.K2:
		source.Name, source.Regions, source.C2RC = "msk", regions, login
	case config.Crossplane:
		source.Name, source.Context, source.Kubeconfig = "mgmt", loginName, login
	case config.Nubes:
		source.Name, source.TokenFile = "nubes", login
	}
	return []config.Source{source}
}

func prodAndDev(dev config.Source) []config.Source {
	prod := dev
	prod.Name, prod.Protected = "aws-prod", true
	prod.Regions = slices.DeleteFunc(prod.Regions, func(region string) bool { return region == devRegion })
	dev.Regions = []string{devRegion}
	return []config.Source{prod, dev}
}
