package spawn

import (
	"os"
	"os/exec"

	"golang.org/x/term"
)

// Lend lets a program prompt through our standard input and error, where they
// are a terminal. Piped input is meant for us, and a log must not get its secrets.
func Lend(command *exec.Cmd) {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		command.Stdin = os.Stdin
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		command.Stderr = os.Stderr
	}
}
