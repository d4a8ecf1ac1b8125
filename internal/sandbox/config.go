package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pooldeck/internal/config"
)

// header tells a config that may be replaced from one that a person wrote.
const header = "# Written by `pooldeck sandbox`, which replaces it each time it starts.\n"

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
	// An empty kubeconfig keeps the sandbox's sources away from the user's own.
	noContexts := filepath.Join(logins, "no-contexts")
	if err := os.WriteFile(noContexts, nil, 0o600); err != nil {
		return err
	}
	var sources []config.Source
	for _, cloud := range options.clouds() {
		own, err := s.Fronts[cloud.Type].Cloud.WriteSources(logins)
		if err != nil {
			return err
		}
		for _, source := range own {
			source.Type, source.Endpoint, source.Kubeconfig = cloud.Type, s.urls[cloud.Type], cmp.Or(source.Kubeconfig, noContexts)
			sources = append(sources, source)
		}
	}
	lines, err := config.Render(sources)
	if err != nil {
		return err
	}
	if options.Notify {
		lines += "notify: {urlEnv: " + WebhookVariable + "}\n"
	}
	if err := os.WriteFile(path, []byte(header+"sources:\n"+lines), 0o600); err != nil {
		return err
	}
	s.Config, err = config.Load(path)
	return err
}
