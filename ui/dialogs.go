package ui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"pooldeck/keymap"
	"pooldeck/views"
)

// openDialog is a dialog on the stack, with the reads that end when it closes.
type openDialog struct {
	views.Dialog
	ctx    context.Context
	cancel context.CancelFunc
}

// dialog is the top of the stack, or nil.
func (m *model) dialog() views.Dialog {
	if len(m.dialogs) == 0 {
		return nil
	}
	return m.dialogs[len(m.dialogs)-1].Dialog
}

// open sets a dialog on top, and returns a context that ends when it closes.
func (m *model) open(dialog views.Dialog) context.Context {
	ctx, cancel := context.WithCancel(m.ctx)
	m.dialogs = append(m.dialogs, openDialog{dialog, ctx, cancel})
	return ctx
}

func (m *model) dialogContext() context.Context { return m.dialogs[len(m.dialogs)-1].ctx }

func (m *model) level(dialog views.Dialog) int {
	return slices.IndexFunc(m.dialogs, func(open openDialog) bool { return open.Dialog == dialog })
}

// close takes a dialog off the stack, if it is still there.
func (m *model) close(dialog views.Dialog) {
	if i := m.level(dialog); i >= 0 {
		m.dialogs[i].cancel()
		m.dialogs = slices.Delete(m.dialogs, i, i+1)
	}
}

// closeUpTo closes a dialog and those that led to it.
func (m *model) closeUpTo(dialog views.Dialog) {
	for range m.level(dialog) + 1 {
		m.close(m.dialogs[0].Dialog)
	}
}

// replace puts a dialog in the place of an open one.
func (m *model) replace(dialog, with views.Dialog) { m.dialogs[m.level(dialog)].Dialog = with }

func (m *model) carryOut(intent views.Intent) tea.Cmd {
	switch intent := intent.(type) {
	case views.Close:
		m.close(m.dialog())
	case views.Open:
		m.open(intent.Dialog)
	case views.Do:
		m.close(m.dialog())
		return m.do(intent.Action)
	case views.Mend:
		m.close(m.dialog())
		return m.doTo(keymap.Fix, intent.Subject)
	case views.Copy:
		return m.copy(intent.What, intent.Text)
	case views.Save:
		return m.save(intent)
	case views.Propose:
		return m.propose(intent)
	case views.Apply:
		return m.apply(intent)
	case views.Answer:
		return m.answer(intent)
	case views.Decline:
		m.decline()
	case views.Quit:
		return tea.Quit
	}
	return nil
}
