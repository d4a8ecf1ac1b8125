//go:build unix

package kubeauth

import "syscall"

// withoutTerminal starts a process that cannot even open /dev/tty.
func withoutTerminal() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
