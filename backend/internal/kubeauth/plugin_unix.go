//go:build unix

package kubeauth

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// openers are the programs through which plugins open a browser.
var openers = []string{"open", "xdg-open", "x-www-browser", "www-browser", "sensible-browser", "wslview", "gio"}

// denyBrowser keeps a plugin from opening a browser.
func denyBrowser(command *exec.Cmd) (release func(), err error) {
	standIns, err := os.MkdirTemp("", "pooldeck-no-browser-")
	if err != nil {
		return nil, err
	}
	release = func() { _ = os.RemoveAll(standIns) }
	for _, name := range openers {
		// A link, unlike a script, also runs from a directory mounted noexec.
		if err := os.Symlink("/usr/bin/false", filepath.Join(standIns, name)); err != nil {
			release()
			return nil, err
		}
	}
	path := ""
	command.Env = slices.DeleteFunc(command.Env, func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		if name == "PATH" {
			path = value
		}
		return name == "DISPLAY" || name == "WAYLAND_DISPLAY"
	})
	command.Env = append(command.Env, "BROWSER=false", "PATH="+strings.TrimSuffix(standIns+":"+path, ":"))
	return release, nil
}
