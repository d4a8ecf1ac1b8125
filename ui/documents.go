package ui

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/keymap"
	"pooldeck/views"
)

// showDocument reads the cloud's document or, for a deleted pool, shows the one that the journal kept.
func (m *model) showDocument(subject views.Subject) tea.Cmd {
	if operation := subject.Operation; operation != nil && operation.Definition != "" {
		return m.tell(m.open(views.NewDocument("Definition", subject.Ref)), views.DocumentRead{Text: operation.Definition})
	}
	return m.open(views.NewDocument("Document", subject.Ref)).read(func(ctx context.Context) tea.Msg {
		text, err := m.options.Fleet.Document(ctx, subject.Ref)
		return views.DocumentRead{Text: string(text), Err: err}
	})
}

func (m *model) export(ref backend.Ref) tea.Cmd {
	return m.open(views.NewDocument("Export", ref)).read(func(ctx context.Context) tea.Msg {
		text, omitted, err := m.options.Fleet.Export(ctx, ref)
		return views.DocumentRead{Text: string(text), Omitted: omitted, Err: err}
	})
}

// showPods lists the pods that wait for a pool, at once by name, and then each with its own reason.
func (m *model) showPods(subject views.Subject) tea.Cmd {
	subject.Pools, subject.Finding = []*backend.Pool{subject.Pool}, views.PodsFinding(subject.Pool)
	list := views.NewPodList(subject, m.sources(), m.whyNot(keymap.Fix, subject) == "")
	return m.open(list).read(func(ctx context.Context) tea.Msg {
		return views.NodesRead{Ref: subject.Ref, Report: m.options.Fleet.Nodes(ctx, subject.Pool)}
	})
}

// copy asks the terminal to take the text, which works over SSH. Since it will
// be pasted into a terminal, it is made printable too.
func (m *model) copy(what, text string) tea.Cmd {
	return tea.Batch(tea.SetClipboard(backend.PrintableLines(text)), m.say(views.Good, "copied "+what))
}

func (m *model) save(asked views.Save) tea.Cmd {
	id := m.dialog().id
	return func() tea.Msg {
		path, err := m.options.ExpandPath(asked.Path)
		if err == nil {
			path, err = writeNew(path, asked.Text)
		}
		return dialogDone{id: id, err: err, success: "saved " + path}
	}
}

func writeNew(path, text string) (absolute string, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s already exists; choose another name", path)
	}
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return filepath.Abs(path)
}
