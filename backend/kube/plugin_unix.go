//go:build unix

package kube

import (
	"os/exec"
	"syscall"
)

// leaveTerminal keeps cmd from opening /dev/tty to ask for a password.
func leaveTerminal(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
