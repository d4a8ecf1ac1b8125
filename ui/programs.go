package ui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"

	tea "charm.land/bubbletea/v2"
	"github.com/kballard/go-shellquote"

	"pooldeck/backend"
	"pooldeck/keymap"
	"pooldeck/views"
)

// loginFor goes by the cursor alone on Sources, where choosing one is what the cursor is for.
func (m *model) loginFor(subject views.Subject) (source string, command []string) {
	if command := views.LoginCommand(m.world.Source(subject.Ref.Source), nil); command != nil && m.current == keymap.Sources {
		return subject.Ref.Source, command
	}
	return m.world.LoginFor(subject.Ref.Source, subject.Pool)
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
	return func() tea.Msg {
		return m.handOver(&guest{Cmd: exec.Command(command[0], command[1:]...), banner: "Running " + line}, func(err error) tea.Cmd {
			// One login often serves several sources.
			if m.options.Fleet.Refresh(""); err != nil {
				return m.say(views.Bad, fmt.Sprintf("`%s` failed: %v", line, err))
			}
			return m.say(views.Good, "reading "+source+" again")
		})()
	}
}

// enterCluster runs k9s or a shell with the cluster as its current context.
func (m *model) enterCluster(action keymap.Action, ref backend.Ref) tea.Cmd {
	m.say(views.Waiting, "connecting to "+ref.Cluster+"… (any key cancels)")
	asked := m.presses
	return background(m.ctx, readLimit, func(ctx context.Context) news {
		program, cleanup, err := m.clusterCommand(ctx, action, ref)
		return func() tea.Cmd {
			switch {
			case err != nil:
				return m.say(views.Bad, err.Error())
			case m.presses != asked:
				return func() tea.Msg { cleanup(); return nil }
			}
			m.notice = nil
			banner := "kubectl now talks to " + ref.ClusterRef().String() + ", without pooldeck's guards. Exit to go back."
			return m.handOver(&guest{Cmd: program, banner: banner, isShell: action == keymap.Shell, cleanup: cleanup}, func(err error) tea.Cmd {
				if err != nil {
					m.say(views.Bad, fmt.Sprintf("`%s` failed: %v", program.Args[0], err))
				}
				m.forgetPane()
				return nil
			})
		}
	})
}

func (m *model) clusterCommand(ctx context.Context, action keymap.Action, ref backend.Ref) (*exec.Cmd, func(), error) {
	client, err := m.options.Fleet.Kube(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	switch source, _ := m.options.Fleet.Source(ref.Source); {
	case action == keymap.Shell:
		return client.Command(cmp.Or(os.Getenv("SHELL"), os.Getenv("ComSpec"), "sh"))
	case source.ReadOnly:
		return client.Command("k9s", "--readonly")
	}
	return client.Command("k9s")
}
