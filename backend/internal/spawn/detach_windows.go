package spawn

import (
	"os/exec"
	"syscall"
)

const createNoWindow = 0x08000000

// Detach keeps a program from our console.
func Detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: createNoWindow}
}
