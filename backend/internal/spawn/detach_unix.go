//go:build unix

package spawn

import (
	"os/exec"
	"syscall"
)

// Detach keeps a program from the terminal, even /dev/tty, and has its
// children end with it. The command must have been made with a context.
func Detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
