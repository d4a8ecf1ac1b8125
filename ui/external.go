package ui

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/views"
)

// externalProgram has the terminal for a while. It ends when the console has to.
type externalProgram struct {
	*kube.Program
	banner string
	// A shell ends with the status of its last command, which is no failure of its own.
	isShell bool
	ctx     context.Context
}

// programEnded says that the console has the terminal back.
type programEnded struct {
	name string
	err  error
	// loggedIn names the source whose login command it was, or is "".
	loggedIn string
}

func (m *model) handOver(program *externalProgram, ended programEnded) tea.Cmd {
	program.ctx = m.ctx
	return tea.Exec(program, func(err error) tea.Msg {
		ended.err = err
		return ended
	})
}

func (m *model) takeBack(ended programEnded) (cmd tea.Cmd) {
	m.forgetPane()
	if ended.loggedIn != "" {
		// One login often serves several sources.
		cmd = tea.Batch(m.refresh(), m.say(views.Good, "reading "+ended.loggedIn+" again"))
	}
	if ended.err != nil {
		m.say(views.Bad, fmt.Sprintf("`%s` failed: %v", ended.name, ended.err))
	}
	return cmd
}

func (p *externalProgram) SetStdin(r io.Reader)  { p.Stdin = r }
func (p *externalProgram) SetStdout(w io.Writer) { p.Stdout = w }
func (p *externalProgram) SetStderr(w io.Writer) { p.Stderr = w }

func (p *externalProgram) Run() error {
	defer p.Close()
	fmt.Fprintln(p.Stdout, backend.Printable(p.banner))
	if err := p.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(p.ctx, func() {
		// A hang-up first lets it put the terminal back.
		_ = p.Process.Signal(syscall.SIGHUP)
		time.AfterFunc(2*time.Second, func() { _ = p.Process.Kill() })
	})()
	err := p.Wait()
	if err == nil || p.isShell {
		return nil
	}
	// Going back at once would wipe whatever the program complained of.
	fmt.Fprint(p.Stdout, "\nThat failed. Press enter to go back to pooldeck. ")
	pressed := make(chan struct{})
	go func() {
		_, _ = bufio.NewReader(p.Stdin).ReadString('\n')
		close(pressed)
	}()
	select {
	case <-pressed:
	case <-p.ctx.Done():
	}
	return err
}
