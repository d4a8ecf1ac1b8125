//go:build unix

// Package e2e drives the built binary in a pseudo-terminal.
package e2e

import (
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	_ "pooldeck/internal/cli" // so that a change to the program outdates a cached pass
)

// patience only ends a test that would otherwise hang.
const patience = 90 * time.Second

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "pooldeck-e2e-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "pooldeck")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "pooldeck")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as it is released, also under the race detector
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

// machine is an empty home, and nothing of the test's own environment but PATH.
type machine struct {
	testing.TB
	home          string
	env           []string
	width, height int
}

func newMachine(t testing.TB) *machine {
	home := t.TempDir()
	return &machine{TB: t, home: home, width: 80, height: 24, env: []string{
		"HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "COLORTERM=truecolor", "LANG=C.UTF-8", "TZ=UTC",
	}}
}

func (m *machine) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env, command.Dir = m.env, m.home
	return command
}

func (m *machine) write(name, text string) string {
	m.Helper()
	path := filepath.Join(m.home, name)
	m.check(os.MkdirAll(filepath.Dir(path), 0o700))
	m.check(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (m *machine) check(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

// terminal is a program on a screen.
type terminal struct {
	*machine
	process *exec.Cmd
	master  *os.File
	drawn   chan struct{}
	ended   chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
}

var (
	background = color.RGBA{R: 0x14, G: 0x16, B: 0x1c, A: 0xff}
	foreground = color.RGBA{R: 0xd8, G: 0xdc, B: 0xe4, A: 0xff}
)

func (m *machine) open(program string, args ...string) *terminal {
	m.Helper()
	t := &terminal{machine: m, process: m.command(program, args...), screen: vt.NewEmulator(m.width, m.height), drawn: make(chan struct{}, 1), ended: make(chan struct{})}
	t.screen.SetDefaultBackgroundColor(background)
	t.screen.SetDefaultForegroundColor(foreground)
	var err error
	t.master, err = pty.StartWithSize(t.process, &pty.Winsize{Cols: uint16(m.width), Rows: uint16(m.height)})
	m.check(err)
	// The emulator answers the program's questions about its colours and modes.
	go func() {
		_, _ = io.Copy(t.master, t.screen)
		_, _ = io.Copy(io.Discard, t.screen)
	}()
	go func() {
		defer close(t.ended)
		_, _ = io.Copy(t, t.master)
		_ = t.process.Wait()
	}()
	m.Cleanup(func() {
		t.kill()
		_ = t.master.Close()
	})
	return t
}

func (t *terminal) kill() {
	_ = t.process.Process.Kill()
	<-t.ended
}

// Write draws the program's output.
func (t *terminal) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.drawn <- struct{}{}:
	default:
	}
	return t.screen.Write(output)
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.screen.String()
}

// see waits for a regular expression to match the screen.
func (t *terminal) see(pattern string) {
	t.Helper()
	wanted, deadline := regexp.MustCompile("(?m)"+pattern), time.After(patience)
	for !wanted.MatchString(t.text()) {
		select {
		case <-t.drawn:
		case <-deadline:
			t.Fatalf("the screen does not show %q:\n%s", pattern, t.text())
		}
	}
}

// press types keys, and waits for what they should bring.
func (t *terminal) press(keys, then string) {
	t.Helper()
	_, err := t.master.WriteString(keys)
	t.check(err)
	t.see(then)
}

func (t *terminal) wantExit(code int) {
	t.Helper()
	select {
	case <-t.ended:
	case <-time.After(patience):
		t.Fatalf("the program has not ended:\n%s", t.text())
	}
	if got := t.process.ProcessState.ExitCode(); got != code {
		t.Fatalf("exit code %d, want %d:\n%s", got, code, t.text())
	}
}
