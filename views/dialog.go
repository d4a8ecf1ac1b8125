package views

import (
	"path"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

// Dialog is a box over a screen. The topmost takes every key.
type Dialog = Model

// frame is what dialogs share: a box whose body scrolls above a foot that does not.
type frame struct {
	Env
	pager widgets.Pager
	shown content
}

// content is what goes into a frame.
type content struct {
	width      int
	edge       themes.Role
	heading    heading
	badge      Text
	body, foot []Text
	// The last of the hints stays when room is short.
	hints   []key.Binding
	waiting bool
}

// heading is a dialog's title. Where room is short, it keeps its verb and its end, which has the pool's name.
type heading struct{ verb, within, name string }

func headingAt(verb string, address backend.Address) heading {
	if address.Cluster == "" {
		return heading{verb: verb, name: address.Source}
	}
	within, name := path.Split(address.String())
	return heading{verb, within, name}
}

func (e *Env) heading(h heading, width int) Text {
	verb, subject := e.Accent.Bold().Text(h.verb), e.Muted.Text(h.within).With(e.Plain.Bold().Text(h.name))
	return widgets.Join(widgets.Space(1), verb, subject.ClipStart(width-verb.Width()-1))
}

// update takes the messages that all dialogs treat alike.
func (f *frame) update(msg tea.Msg) {
	switch msg := msg.(type) {
	case Env:
		f.Env = msg
	case Wheel:
		f.pager.ScrollBy(msg.Lines)
	}
}

// fitted leaves a margin round a dialog where there is room for one.
func (f *frame) fitted(width int) int { return min(width, f.Width-2) }

func pageFor(width int) *Page { return &Page{Width: width - widgets.BoxMargin} }

func (f *frame) show(c content) {
	// A foot never takes the whole box, and its end is what asks for an answer.
	c.foot = c.foot[max(len(c.foot)-max(f.Height-6, 1), 0):]
	if len(c.foot) > 0 && len(c.body) > 0 {
		c.foot = append([]Text{f.Rule(c.width - widgets.BoxMargin)}, c.foot...)
	}
	f.shown = c
	f.pager.Set(c.body, c.width-widgets.BoxMargin, min(len(c.body), f.Height-2-len(c.foot)))
}

func (f *frame) Waiting() bool { return f.shown.waiting }

func (f *frame) View() []Text {
	c, last := f.shown, len(f.shown.hints)-1
	box := widgets.Box{Edge: c.edge, Title: f.heading(c.heading, c.width-9-c.badge.Width()), TopRight: c.badge, Window: f.pager.Window()}
	if below := box.Window.Below(); below > 0 {
		box.BottomRight = f.Warning.Textf("↓ %d more", below)
	}
	box.BottomLeft = f.Hints(c.width-9-box.BottomRight.Width(), c.hints[:last], c.hints[last])
	body := append(f.pager.View(), c.foot...)
	return f.Framed(box, body, c.width, min(len(body)+2, f.Height))
}

// closes reports whether a key leaves a dialog that takes no text.
func (k Key) closes() bool {
	return key.Matches(k, keymap.Cancel) || k.Action == keymap.Back || k.Action == keymap.Quit
}

// answer is the key's name where y means yes. н is not taken for y unless the terminal
// gives its place, since phonetic layouts have it on n; д, for да, means yes on them all.
func (k Key) answer() (name keymap.Spelling, unsure bool) {
	if strings.EqualFold(k.Text, "д") {
		return "y", false
	}
	name = keymap.Name(k.KeyPressMsg)
	return name, key.Matches(name, keymap.Yes) && keymap.Guessed(k.KeyPressMsg)
}

const unsureYes = "That letter is on the y key of some layouts, and the n key of others. Press д or a Latin y for yes."
