package kubeauth

import "syscall"

const createNoWindow = 0x08000000

// withoutTerminal starts a process that does not share our console.
func withoutTerminal() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: createNoWindow}
}
