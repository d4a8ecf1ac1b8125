package kubeauth

import (
	"os/exec"
	"syscall"
)

const createNoWindow = 0x08000000

// confine keeps a plugin from our console, and from the browser if it heeds BROWSER.
func confine(command *exec.Cmd) (release func(), err error) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: createNoWindow}
	command.Env = append(command.Env, "BROWSER=cmd /c exit 1 %s")
	return func() {}, nil
}
