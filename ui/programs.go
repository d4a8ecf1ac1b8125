package ui

import (
	"cmp"
	"context"
	"os"
	"os/exec"

	tea "charm.land/bubbletea/v2"
	"github.com/kballard/go-shellquote"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/keymap"
	"pooldeck/views"
)

// loginFor goes by the cursor alone on Sources, where choosing one is what the cursor is for.
func (m *model) loginFor(subject views.Subject) (source string, command []string) {
	if command := views.LoginCommand(m.sources().Named(subject.Ref.Source), nil); command != nil && m.current == keymap.Sources {
		return subject.Ref.Source, command
	}
	return m.sources().LoginFor(subject.Ref.Source, subject.Pool)
}

func (m *model) logIn(subject views.Subject) tea.Cmd {
	if challenge := m.challengeFor(subject); challenge != nil {
		m.askForCode(challenge)
		return nil
	}
	source, command := m.loginFor(subject)
	line := shellquote.Join(command...)
	if m.options.Demo {
		return m.say(views.Caution, "the demo has no real login; on a real source this key runs "+line)
	}
	return func() tea.Msg { // finding the command reads the disk
		program := &externalProgram{Program: &kube.Program{Cmd: exec.Command(command[0], command[1:]...)}, banner: "Running " + line}
		return m.handOver(program, programEnded{name: line, loggedIn: source})()
	}
}

// clusterReached brings k9s or a shell, ready to run, or why it cannot be.
type clusterReached struct {
	program *externalProgram
	err     error
	// presses is how many keys had been pressed when it was asked for.
	presses int
}

// enterCluster runs k9s or a shell with the cluster as its current context.
func (m *model) enterCluster(action keymap.Action, ref backend.Ref) tea.Cmd {
	m.say(views.Waiting, "connecting to "+ref.Cluster+"… (any key cancels)")
	presses := m.presses
	return background(m.ctx, readLimit, func(ctx context.Context) tea.Msg {
		program, err := m.clusterCommand(ctx, action, ref)
		banner := "kubectl now talks to " + ref.ClusterRef().String() + ", without pooldeck's safety checks. Exit to go back."
		return clusterReached{&externalProgram{Program: program, banner: banner, isShell: action == keymap.Shell}, err, presses}
	})
}

func (m *model) runInCluster(reached clusterReached) tea.Cmd {
	switch {
	case reached.err != nil:
		return m.say(views.Bad, reached.err.Error())
	case reached.presses != m.presses:
		return func() tea.Msg {
			reached.program.Close()
			return nil
		}
	}
	m.notice = nil
	return m.handOver(reached.program, programEnded{name: reached.program.Args[0]})
}

func (m *model) clusterCommand(ctx context.Context, action keymap.Action, ref backend.Ref) (*kube.Program, error) {
	client, err := m.options.Fleet.Kube(ctx, ref)
	if err != nil {
		return nil, err
	}
	if action == keymap.Shell {
		return client.Command(cmp.Or(os.Getenv("SHELL"), os.Getenv("ComSpec"), "sh"))
	}
	if source, _ := m.options.Fleet.Source(ref.Source); source.ReadOnly {
		return client.Command("k9s", "--readonly")
	}
	return client.Command("k9s")
}
