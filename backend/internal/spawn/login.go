package spawn

import (
	"os"
	"os/exec"
	"time"

	"golang.org/x/term"
)

// Login readies a program that gives credentials. One that may not prompt is detached. One that may gets our
// standard input and error where they are a terminal: piped input is meant for us, and a log must not get its secrets.
func Login(command *exec.Cmd, mayPrompt bool) {
	// A child that it leaves running must not hold up its output.
	command.Stdin, command.Stderr, command.WaitDelay = nil, nil, time.Second
	if !mayPrompt {
		Detach(command)
		return
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		command.Stdin = os.Stdin
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		command.Stderr = os.Stderr
	}
}
