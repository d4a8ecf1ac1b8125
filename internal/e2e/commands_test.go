//go:build integration && linux

package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"
)

func (m *machine) eventually(what string, holds func() bool) {
	m.Helper()
	m.within(patience, 50*time.Millisecond, what, holds)
}

func (m *machine) within(limit, pause time.Duration, what string, holds func() bool) {
	m.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(pause) {
		if time.Now().After(deadline) {
			m.Fatalf("waited in vain for %s", what)
		}
	}
}

// expect runs a command, which must exit with code and print all the patterns. It returns what was printed.
func (m *machine) expect(code int, line string, patterns ...string) string {
	m.Helper()
	return m.expectOf(m.begin(line), code, patterns...)
}

func (m *machine) begin(line string) *exec.Cmd {
	command, output := m.command(binary, strings.Fields(line)...), &strings.Builder{}
	command.Stdout, command.Stderr = output, output
	m.check(command.Start())
	return command
}

func (m *machine) expectOf(command *exec.Cmd, code int, patterns ...string) string {
	m.Helper()
	_ = command.Wait() // the exit code is looked at
	output := fmt.Sprint(command.Stdout)
	if got := command.ProcessState.ExitCode(); got != code {
		m.Fatalf("%v: exit %d, want %d:\n%s", command.Args[1:], got, code, output)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(output) {
			m.Fatalf("%v: want %q:\n%s", command.Args[1:], pattern, output)
		}
	}
	m.Logf("pooldeck %s\n%s", strings.Join(command.Args[1:], " "), output)
	return output
}
