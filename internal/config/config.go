// Package config finds, reads and writes pooldeck's config file.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"pooldeck/backend/descriptor"
	"pooldeck/backend/providers"
	"pooldeck/backend/textfile"
)

// MaxBytes is the size of the largest config that is read.
const MaxBytes = 1 << 20

// Types lists the types of source.
var Types = providers.Types()

// Config is a checked config, with every path absolute.
type Config struct {
	// Path is empty when there is no file.
	Path    string
	Sources []Source
	Refresh time.Duration
	// Theme is a built-in theme's name or a file's path.
	Theme  string
	Keys   map[string][]string
	Mouse  bool
	ASCII  bool
	Bell   bool
	Notify Notify
}

// Source is one login.
type Source = descriptor.Source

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
