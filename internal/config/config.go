// Package config finds, reads and writes pooldeck's config file.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/textfile"
)

// MaxBytes is the size of the largest config that is read.
const MaxBytes = 1 << 20

// Type is the kind of cloud behind a source.
type Type string

// The types of source.
const (
	EKS        Type = "eks"
	ACK        Type = "ack"
	K2         Type = "k2"
	Crossplane Type = "crossplane"
	Nubes      Type = "nubes"
)

// Types lists them all.
var Types = []Type{EKS, ACK, K2, Crossplane, Nubes}

// Config is a checked config, with every path absolute.
type Config struct {
	// Path is empty when there is no file.
	Path    string
	Sources []Source
	Refresh time.Duration
	// Theme is a built-in theme's name or a file's path.
	Theme string
	Keys  map[string][]string
	Mouse bool
	ASCII bool
	Bell  bool
}

// Source is one login. Its tags serve [Render]; reading goes by the table of keys.
type Source struct {
	Name            string            `yaml:"name"`
	Type            Type              `yaml:"type"`
	Profile         string            `yaml:"profile,omitempty"`
	CredentialsFile string            `yaml:"credentialsFile,omitempty"`
	InstanceRole    bool              `yaml:"instanceRole,omitempty"`
	C2RC            string            `yaml:"c2rc,omitempty"`
	Context         string            `yaml:"context,omitempty"`
	TokenEnv        string            `yaml:"tokenEnv,omitempty"`
	TokenFile       string            `yaml:"tokenFile,omitempty"`
	UserAgent       string            `yaml:"userAgent,omitempty"`
	Regions         []string          `yaml:"regions,omitempty,flow"`
	Endpoint        string            `yaml:"endpoint,omitempty"`
	ReadOnly        bool              `yaml:"readOnly,omitempty"`
	Protected       bool              `yaml:"protected,omitempty"`
	SystemPools     string            `yaml:"systemPools,omitempty"`
	Kubeconfig      string            `yaml:"kubeconfig,omitempty"`
	Contexts        map[string]string `yaml:"contexts,omitempty"`
	CloudOnly       bool              `yaml:"cloudOnly,omitempty"`
	Budget          backend.Budget    `yaml:"budget,omitempty,flow"`
}

// Default is the config that an empty file gives.
func Default() Config {
	return Config{Refresh: 30 * time.Second, Theme: "auto", Bell: true}
}

// Load reads a config file. Its error lists every fault, each with its line.
func Load(path string) (Config, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Config{}, err
	}
	text, err := textfile.Read(path, MaxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, fmt.Errorf("the config %s does not exist; check the path, or write one with `pooldeck init`", path)
	}
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the config: %w", err)
	}
	return parse(text, path)
}
