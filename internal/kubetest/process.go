//go:build integration

package kubetest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const (
	// patience is for a machine that is compiling and testing much else.
	patience  = 5 * time.Minute
	pollPause = 250 * time.Millisecond
	tailBytes = 4 << 10
)

// Process is a program that runs until it is killed, or its test ends.
type Process struct {
	name, log string
	running   *os.Process
	ended     chan struct{}
}

func run(t testing.TB, dir, name string, args ...string) *Process {
	t.Helper()
	return runWith(t, dir, nil, name, args...)
}

func runWith(t testing.TB, dir string, env []string, name string, args ...string) *Process {
	t.Helper()
	p := &Process{name: name, log: filepath.Join(dir, name+".log"), ended: make(chan struct{})}
	log, err := os.Create(p.log)
	check(t, err)
	defer func() { _ = log.Close() }()

	command := exec.Command(name, args...)
	command.Stdout, command.Stderr = log, log
	// A bare environment leaves no proxy, and no ETCD_ variable to override a flag.
	command.Env = append([]string{"HOME=" + dir}, env...)
	if err := command.Start(); err != nil {
		t.Fatalf("%v; the make targets install it, and put it on PATH", err)
	}
	p.running = command.Process
	go func() {
		_ = command.Wait()
		close(p.ended)
	}()
	t.Cleanup(p.Kill)
	return p
}

// Kill gives the program no time to tidy up.
func (p *Process) Kill() {
	_ = p.running.Kill()
	<-p.ended
}

func (p *Process) tail() string {
	text, _ := os.ReadFile(p.log)
	return "\n" + p.name + " said:\n" + string(text[max(0, len(text)-tailBytes):])
}

// await polls until probe passes, and gives up early if a process has ended.
func await(t testing.TB, what string, probe func(context.Context) error, needed ...*Process) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for {
		err := probe(ctx)
		if err == nil {
			return
		}
		for _, p := range needed {
			select {
			case <-p.ended:
				t.Fatalf("%s ended while waiting for %s%s", p.name, what, p.tail())
			case <-ctx.Done():
				t.Log(p.tail())
			default:
			}
		}
		if ctx.Err() != nil {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(pollPause)
	}
}
