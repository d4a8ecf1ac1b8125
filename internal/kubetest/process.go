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

type process struct {
	name, log string
	ended     chan struct{}
}

func run(t testing.TB, dir, name string, args ...string) *process {
	t.Helper()
	p := &process{name: name, log: filepath.Join(dir, name+".log"), ended: make(chan struct{})}
	log, err := os.Create(p.log)
	check(t, err)
	defer func() { _ = log.Close() }()

	command := exec.Command(name, args...)
	command.Stdout, command.Stderr = log, log
	// A bare environment leaves no proxy, and no ETCD_ variable to override a flag.
	command.Env = []string{"HOME=" + dir}
	if err := command.Start(); err != nil {
		t.Fatalf("%v; install etcd and kube-apiserver, and put them on PATH", err)
	}
	go func() {
		_ = command.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		_ = command.Process.Kill()
		<-p.ended
	})
	return p
}

func (p *process) tail() string {
	text, _ := os.ReadFile(p.log)
	return "\n" + p.name + " said:\n" + string(text[max(0, len(text)-tailBytes):])
}

// await polls until probe passes, and gives up early if a process has ended.
func await(t testing.TB, what string, probe func(context.Context) error, needed ...*process) {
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
