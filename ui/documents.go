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
	"pooldeck/internal/config"
	"pooldeck/keymap"
	"pooldeck/views"
)

// showDocument reads the cloud's document or, for a deleted pool, shows the one that the journal kept.
func (m *model) showDocument(subject views.Subject) tea.Cmd {
	if operation := subject.Operation; operation != nil && operation.Definition != "" {
		viewer := views.NewDocument(m.world, "Definition", subject.Ref)
		viewer.Set([]byte(operation.Definition), nil, nil)
		m.open(viewer)
		return nil
	}
	return m.view("Document", subject.Ref, func(ctx context.Context, ref backend.Ref) ([]byte, []string, error) {
		text, err := m.options.Fleet.Document(ctx, ref)
		return text, nil, err
	})
}

func (m *model) export(ref backend.Ref) tea.Cmd { return m.view("Export", ref, m.options.Fleet.Export) }

func (m *model) view(kind string, ref backend.Ref, read func(context.Context, backend.Ref) ([]byte, []string, error)) tea.Cmd {
	viewer := views.NewDocument(m.world, kind, ref)
	return background(m.open(viewer), readLimit, func(ctx context.Context) news {
		text, omitted, err := read(ctx, ref)
		return func() tea.Cmd {
			viewer.Set(text, omitted, err)
			return nil
		}
	})
}

// showPods lists the pods that wait for a pool, at once by name, and then each with its own reason.
func (m *model) showPods(subject views.Subject) tea.Cmd {
	subject.Pools, subject.Finding = []*backend.Pool{subject.Pool}, views.PodsFinding(subject.Pool)
	list := views.NewPodList(m.world, subject, m.whyNot(keymap.Fix, subject) == "")
	return background(m.open(list), readLimit, func(ctx context.Context) news {
		report := m.options.Fleet.Nodes(ctx, subject.Pool)
		return func() tea.Cmd {
			list.Set(report)
			return nil
		}
	})
}

// copy asks the terminal to take the text, which works over SSH. Since it will
// be pasted into a terminal, it is made printable too.
func (m *model) copy(what, text string) tea.Cmd {
	return tea.Batch(tea.SetClipboard(backend.PrintableLines(text)), m.say(views.Good, "copied "+what))
}

func (m *model) save(intent views.Save) tea.Cmd {
	form := m.dialog().(*views.Form)
	return func() tea.Msg {
		path, err := writeNew(intent.Path, intent.Data)
		return news(func() tea.Cmd {
			if err != nil {
				form.Fail(err)
				return nil
			}
			m.close(form)
			return m.say(views.Good, "saved "+path)
		})
	}
}

func writeNew(typed string, data []byte) (path string, err error) {
	if path, err = config.Expand(typed, ""); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s already exists; choose another name", path)
	}
	if err != nil {
		return "", err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return filepath.Abs(path)
}
