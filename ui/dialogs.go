package ui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"pooldeck/views"
)

// dialog is a dialog on the stack, with the reads that end when it closes.
type dialog struct {
	views.Dialog
	told
	id     int
	ctx    context.Context
	cancel context.CancelFunc
	// stopPricing ends the asking for a plan's prices.
	stopPricing context.CancelFunc
}

// forDialog is a message for one dialog, which is dropped if that has closed.
type forDialog struct {
	id int
	tea.Msg
}

// dialogDone is the end of what a form or a prompt asked for.
type dialogDone struct {
	id  int
	err error
	// success is what to say if there is no error.
	success string
	// signedIn is true if the sources are worth reading again.
	signedIn bool
}

// dialog is the top of the stack, or nil.
func (m *model) dialog() *dialog {
	if len(m.dialogs) == 0 {
		return nil
	}
	return m.dialogs[len(m.dialogs)-1]
}

// dialogWith is nil once the dialog has closed.
func (m *model) dialogWith(id int) *dialog {
	if i := slices.IndexFunc(m.dialogs, func(open *dialog) bool { return open.id == id }); i >= 0 {
		return m.dialogs[i]
	}
	return nil
}

// shows reports whether there is a dialog, and it is of some kind.
func shows[Kind views.Dialog](open *dialog) (is bool) {
	if open != nil {
		_, is = open.Dialog.(Kind)
	}
	return is
}

func (m *model) open(view views.Dialog) *dialog {
	ctx, cancel := context.WithCancel(m.ctx)
	m.opened++
	m.dialogs = append(m.dialogs, &dialog{Dialog: view, id: m.opened, ctx: ctx, cancel: cancel, stopPricing: func() {}})
	return m.dialog()
}

func (m *model) close(closing *dialog) {
	closing.cancel()
	m.dialogs = slices.DeleteFunc(m.dialogs, func(open *dialog) bool { return open == closing })
}

// closeUpTo closes a dialog and those that led to it.
func (m *model) closeUpTo(last *dialog) {
	for range slices.Index(m.dialogs, last) + 1 {
		m.close(m.dialogs[0])
	}
}

func (m *model) tellDialog(id int, msg tea.Msg) tea.Cmd {
	if open := m.dialogWith(id); open != nil {
		return m.tell(open, msg)
	}
	return nil
}

// read does I/O for a dialog, and brings it the result.
func (d *dialog) read(work func(context.Context) tea.Msg) tea.Cmd {
	return background(d.ctx, readLimit, func(ctx context.Context) tea.Msg { return forDialog{d.id, work(ctx)} })
}

func (m *model) endDialog(done dialogDone) tea.Cmd {
	open := m.dialogWith(done.id)
	switch {
	case done.err != nil && open == nil:
		return m.say(views.Bad, done.err.Error())
	case done.err != nil:
		return m.tell(open, views.Failed{Err: done.err})
	case open != nil:
		m.close(open)
	}
	if done.signedIn {
		return tea.Batch(m.refresh(), m.say(views.Good, done.success))
	}
	return m.say(views.Good, done.success)
}
