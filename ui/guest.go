package ui

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
)

// guest is a program that has the terminal for a while. It ends when the console has to.
type guest struct {
	*exec.Cmd
	banner string
	// A shell ends with the status of its last command, which is no failure of its own.
	isShell bool
	// cleanup, if set, is called once the program has ended.
	cleanup func()
	ctx     context.Context
}

func (m *model) handOver(program *guest, then func(error) tea.Cmd) tea.Cmd {
	program.ctx = m.ctx
	return tea.Exec(program, func(err error) tea.Msg {
		return news(func() tea.Cmd { return then(err) })
	})
}

func (g *guest) SetStdin(r io.Reader)  { g.Stdin = r }
func (g *guest) SetStdout(w io.Writer) { g.Stdout = w }
func (g *guest) SetStderr(w io.Writer) { g.Stderr = w }

func (g *guest) Run() error {
	if g.cleanup != nil {
		defer g.cleanup()
	}
	fmt.Fprintln(g.Stdout, backend.Printable(g.banner))
	if err := g.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(g.ctx, func() {
		// A hang-up first lets it put the terminal back.
		_ = g.Process.Signal(syscall.SIGHUP)
		time.AfterFunc(2*time.Second, func() { _ = g.Process.Kill() })
	})()
	err := g.Wait()
	if err == nil || g.isShell {
		return nil
	}
	// Going back at once would wipe whatever the program complained of.
	fmt.Fprint(g.Stdout, "\nThat failed. Press enter to go back to pooldeck. ")
	pressed := make(chan struct{})
	go func() {
		_, _ = bufio.NewReader(g.Stdin).ReadString('\n')
		close(pressed)
	}()
	select {
	case <-pressed:
	case <-g.ctx.Done():
	}
	return err
}
