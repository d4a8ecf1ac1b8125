package kube

import (
	"os/exec"
	"syscall"
)

const createNoWindow = 0x08000000

// leaveTerminal keeps cmd from opening the console to ask for a password.
func leaveTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: createNoWindow}
}
