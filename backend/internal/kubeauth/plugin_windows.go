package kubeauth

import "os/exec"

// denyBrowser keeps a plugin from opening a browser, if it heeds BROWSER.
func denyBrowser(command *exec.Cmd) (release func(), err error) {
	command.Env = append(command.Env, "BROWSER=cmd /c exit 1 %s")
	return func() {}, nil
}
