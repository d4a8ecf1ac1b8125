// Package views holds the console's screens and dialogs. Each takes messages in its Update, which
// also lays it out, and its View only reads. None does any I/O: its commands ask that of the root model.
package views

import (
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"pooldeck/keymap"
	"pooldeck/views/widgets"
)

// Model is a screen or a dialog. Its first message must be an [Env].
type Model interface {
	Update(tea.Msg) tea.Cmd
	// View draws no more than its Env has room for.
	View() []Text
	// Waiting reports whether it shows the spinner.
	Waiting() bool
}

// Text and its kin are what views draw with.
type (
	Text  = widgets.Text
	Style = widgets.Style
	Page  = widgets.Page
)

// Env is what every view draws with. It is also the message that gives a view its size and the time.
type Env struct {
	*widgets.Theme
	Keys *keymap.Map
	Now  time.Time
	// Spin is the spinner as it now stands.
	Spin          Text
	Width, Height int
}

// drawsLike reports whether a layout holds for both. Nothing shows time more finely than by the second.
func (e *Env) drawsLike(other Env) bool {
	sameSecond := e.Now.Unix() == other.Now.Unix()
	other.Now = e.Now
	return sameSecond && *e == other
}

var (
	blank  Text
	indent = widgets.Space(2)
)

// saying is a fixed key with what it does here.
func saying(binding key.Binding, does string) key.Binding {
	binding.SetHelp(binding.Help().Key, does)
	return binding
}

// hint is an action's first key with what it does here.
func (e *Env) hint(action keymap.Action, does string) key.Binding {
	return key.NewBinding(key.WithHelp(e.Keys.Key(action), does))
}

// offer is a hint that stands by itself.
func (e *Env) offer(action keymap.Action, does string) Text {
	return e.Hints(0, nil, e.hint(action, does))
}

func (e *Env) dotted(parts ...Text) Text { return widgets.Join(e.Muted.Text(" · "), parts...) }

// next leads what to do about something.
func (e *Env) next() Text { return e.Accent.Text("  Next: ") }

func (e *Env) pointer() Text { return e.Accent.Bold().Text("▸ ") }

// drawWait says what the user is waiting for, beside the spinner.
func (e *Env) drawWait(page *Page, what string) {
	page.Hang(e.Spin.With(widgets.Space(1)), e.Busy.Text(what))
}

// labelled is an input after its label, together no wider than width.
func (e *Env) labelled(label Text, input *widgets.Input, width int, focused bool) Text {
	return label.With(input.View(e.Theme, width-label.Width(), focused))
}
