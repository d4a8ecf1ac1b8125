//go:build unix

package e2e

import (
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pooldeck/backend/sim"
	"pooldeck/internal/sandbox"
)

// midBatch serves the demo's EKS, in which a suspend of dev has two stages. The
// channel is closed at its first shrink.
func (m *machine) midBatch() (*sandbox.Sandbox, <-chan struct{}) {
	clouds := m.serve(sandbox.Options{Clouds: []string{"eks"}, Step: time.Second})
	begun := make(chan struct{})
	begin := sync.OnceFunc(func() { close(begun) })
	clouds.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
		if strings.HasSuffix(call.Path, "/update-config") {
			begin()
		}
		return sim.NoFault
	})
	return clouds, begun
}

func (m *machine) wantDevSuspended(clouds *sandbox.Sandbox) {
	m.Helper()
	m.wantPool(clouds.AWS, "dev/apps", "0/0/8, 0 nodes, record true")
	m.wantPool(clouds.AWS, "dev/ci", "0/0/10, 0 nodes, record true")
	history, err := m.command(binary, "history").Output()
	m.check(err)
	if strings.Count(string(history), "succeeded") != 3 {
		m.Fatalf("the journal has:\n%s", history)
	}
}

func TestAConfirmedBatchOutlivesAHangUp(t *testing.T) {
	t.Parallel()
	for _, under := range []string{"nohup", "env"} {
		m := newMachine(t)
		clouds, begun := m.midBatch()
		command := m.command(under, binary, "suspend", "--cluster", "dev", "--yes")
		m.check(command.Start())
		<-begun
		// The kernel sends one, and the shell another.
		m.check(command.Process.Signal(syscall.SIGHUP))
		time.Sleep(100 * time.Millisecond)
		m.check(command.Process.Signal(syscall.SIGHUP))
		m.check(command.Wait())
		m.wantDevSuspended(clouds)
	}
}

func TestAConfirmedBatchOutlivesItsOutput(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	clouds, begun := m.midBatch()
	reader, writer, err := os.Pipe()
	m.check(err)
	command := m.command(binary, "suspend", "--cluster", "dev", "--yes")
	command.Stdout, command.Stderr = writer, writer
	m.check(command.Start())
	m.check(writer.Close())
	<-begun
	m.check(reader.Close())
	err = command.Wait()
	if command.ProcessState.ExitCode() != 1 {
		t.Errorf("results that could not be written gave %v", err)
	}
	m.wantDevSuspended(clouds)
}

func TestAConfirmedBatchOutlivesTheConsolesTerminal(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	clouds, begun := m.midBatch()
	console := m.open(binary)
	console.see(`\d+ pools`)
	console.press("2", `CLUSTER`)
	console.press("/cluster:dev"+enter, `1 of \d+ clusters`)
	console.press("Z", `3 pools to change`)
	console.press("y", ``)
	<-begun
	m.check(console.master.Close())
	m.check(console.process.Process.Signal(syscall.SIGHUP))
	console.wantExit(0)
	m.wantDevSuspended(clouds)
}
