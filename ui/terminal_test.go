//go:build unix

package ui

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"

	"pooldeck/backend"
)

// session is the whole program on a pseudo-terminal, in real time.
type session struct {
	t      *testing.T
	keys   io.Writer
	cancel context.CancelFunc
	ended  chan error
	// restored reports whether the terminal's modes are as they were.
	restored func() bool

	mu     sync.Mutex
	output strings.Builder
	screen *vt.Emulator
}

func (s *session) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.output.Write(data)
	return s.screen.Write(data)
}

// onTerminal runs the console on the demo's first source, whose provider wrap may replace.
func onTerminal(t *testing.T, readOnly bool, wrap func(backend.Provider) backend.Provider) *session {
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	const width, height = 120, 30
	_ = pty.Setsize(keyboard, &pty.Winsize{Cols: width, Rows: height})
	before := must(term.GetState(int(terminal.Fd())))

	c := newConsole(t, setup{readOnly: readOnly})
	sources := c.sources()[:1]
	if wrap != nil {
		sources[0].Provider = wrap(sources[0].Provider)
	}
	options, state := c.newOptions(sources)

	ctx, cancel := context.WithCancel(t.Context())
	s := &session{t: t, keys: keyboard, cancel: cancel, ended: make(chan error, 1), screen: vt.NewEmulator(width, height)}
	s.restored = func() bool { return reflect.DeepEqual(before, must(term.GetState(int(terminal.Fd())))) }
	var running sync.WaitGroup
	go func() { _, _ = io.Copy(s, keyboard) }()
	go func() { _, _ = io.Copy(io.Discard, s.screen) }() // it blocks until its answers are read
	running.Go(func() { s.ended <- run(ctx, options, tea.WithInput(terminal), tea.WithOutput(terminal)) })
	t.Cleanup(func() {
		running.Wait()
		_, _, _ = state.Close(), terminal.Close(), keyboard.Close()
	})
	return s
}

// eventually runs check, while the output stands still, until it passes.
func (s *session) eventually(patience time.Duration, check func() error) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		s.mu.Lock()
		err := check()
		s.mu.Unlock()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatal(err)
		}
	}
}

// see waits for the console to show text. Frames are written as differences, so the output may never hold it whole.
func (s *session) see(text string) {
	s.t.Helper()
	s.eventually(time.Minute, func() error {
		if shown := s.screen.String(); !s.screen.IsAltScreen() || !strings.Contains(shown, text) {
			return fmt.Errorf("the console does not show %q:\n%s", text, shown)
		}
		return nil
	})
}

// await waits for a control sequence or an external program's text, and forgets all up to it.
func (s *session) await(text string) {
	s.t.Helper()
	s.eventually(time.Minute, func() error {
		_, rest, found := strings.Cut(s.output.String(), text)
		if !found {
			return fmt.Errorf("%q was never written; there is:\n%s", text, ansi.Strip(s.output.String()))
		}
		s.output.Reset()
		s.output.WriteString(rest)
		return nil
	})
}

func (s *session) press(keys string) { _, _ = io.WriteString(s.keys, keys) }

func (s *session) end() error {
	s.t.Helper()
	err := <-s.ended
	s.await(ansi.ResetModeAltScreenSaveCursor)
	if !s.restored() {
		s.t.Error("the terminal was left raw")
	}
	return err
}

// gated is a provider that asks a function before it lists a region.
type gated struct {
	backend.Provider
	gate func() error
}

func (g gated) Clusters(ctx context.Context, region string) ([]backend.Cluster, error) {
	if err := g.gate(); err != nil {
		return nil, err
	}
	return g.Provider.Clusters(ctx, region)
}

func TestTheLoginKeyRunsTheCommandAndReturns(t *testing.T) {
	token := filepath.Join(t.TempDir(), "token")
	s := onTerminal(t, false, func(provider backend.Provider) backend.Provider {
		return gated{provider, func() error {
			if _, err := os.Stat(token); err == nil {
				return nil
			}
			script := `printf 'Code%s' '?'; read code; [ "$code" = right ] && : >"$0" || { echo "wrong-$code"; exit 1; }`
			return &backend.Error{Kind: backend.KindLogin, Message: "expired", Command: []string{"sh", "-c", script, token}}
		}}
	})
	s.see("expired")
	s.press("L")
	s.await("Code?")
	s.press("guess\n")
	s.await("wrong-guess")
	s.await("Press enter")
	s.press("\n")
	s.see("expired")
	s.press("L")
	s.await("Code?")
	s.press("right\n")
	s.see("ledger")
	s.press("q")
	if err := s.end(); err != nil {
		t.Error(err)
	}
}

func TestK9sGetsTheClusterAndTheGuard(t *testing.T) {
	bin := t.TempDir()
	script := "#!/bin/sh\necho \"args $*\"; while read -r line; do echo \"$line\"; done <\"${KUBECONFIG%%:*}\"; echo \"$KUBECONFIG\" >" + bin + "/config\n"
	if err := os.WriteFile(filepath.Join(bin, "k9s"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	t.Setenv("SHELL", "no-such-shell")
	s := onTerminal(t, true, nil)
	s.see("gpu")
	s.press("9")
	s.await("args --readonly")
	s.await("current-context: ")
	s.see("gpu")
	s.press("$")
	s.see("installed")
	s.cancel()
	if err := s.end(); err != nil {
		t.Error(err)
	}
	config, _, _ := strings.Cut(strings.TrimSpace(string(must(os.ReadFile(bin+"/config")))), ":")
	if _, err := os.Stat(config); err == nil {
		t.Errorf("%s was left behind", config)
	}
}

func TestTheTerminalIsRestoredAfterAPanic(t *testing.T) {
	drawn := make(chan struct{})
	s := onTerminal(t, false, func(provider backend.Provider) backend.Provider {
		return gated{provider, func() error {
			<-drawn
			panic("a provider's bug")
		}}
	})
	s.see("Reading")
	close(drawn)
	if err := s.end(); err == nil || !strings.Contains(err.Error(), "a provider's bug") {
		t.Errorf("the console ended with %v", err)
	}
}
