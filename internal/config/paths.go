package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Locate says where the config is, or would be: at the path that was asked
// for, else at POOLDECK_CONFIG, else in the user's config directory. It is
// optional only in the last case, and only if nothing is there.
func Locate(asked string) (path string, absent bool, err error) {
	if named := cmp.Or(strings.TrimSpace(asked), strings.TrimSpace(os.Getenv("POOLDECK_CONFIG"))); named != "" {
		path, err = Expand(named, "")
		return path, false, err
	}
	dir, err := userDir("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return "", true, nil // with no home there is no default file
	}
	path = filepath.Join(dir, "config.yaml")
	if _, err := os.Lstat(path); !os.IsNotExist(err) {
		return path, false, nil
	}
	// Going on without it would drop the guards that it sets.
	misnamed := filepath.Join(dir, "config.yml")
	if _, err := os.Lstat(misnamed); err == nil {
		return "", false, fmt.Errorf("%s is not read; rename it to config.yaml", misnamed)
	}
	return path, true, nil
}

// StateDir is where the journal and the last listings are kept.
func StateDir() (string, error) { return userDir("XDG_STATE_HOME", ".local", "state") }

func userDir(variable string, underHome ...string) (string, error) {
	// The XDG specification has a relative path ignored.
	if dir := strings.TrimSpace(os.Getenv(variable)); filepath.IsAbs(dir) {
		return filepath.Join(dir, "pooldeck"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; set it, or %s", err, variable)
	}
	return filepath.Join(home, filepath.Join(underHome...), "pooldeck"), nil
}

// Expand replaces a leading ~, and takes a relative path to start at base.
func Expand(path, base string) (string, error) {
	if rest, found := strings.CutPrefix(path, "~"); found && (rest == "" || os.IsPathSeparator(rest[0])) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("~ cannot be expanded: %w; write the whole path", err)
		}
		return filepath.Join(home, rest), nil
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	return filepath.Join(base, path), nil
}
