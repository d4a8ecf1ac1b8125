package views

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// Dialog is a box over a screen. The topmost takes every key.
type Dialog interface {
	// Key returns nil when the root model has nothing to do.
	Key(tea.KeyPressMsg) Intent
	Paste(string)
	Wheel(lines int)
	// View draws the box, no larger than width by height.
	View(width, height int) []term.Line
}

// Intent is what a dialog asks of the root model.
type Intent interface{ intent() }

type (
	// Close closes the dialog.
	Close struct{}
	// Open sets another dialog over this one.
	Open struct{ Dialog Dialog }
	// Do closes the dialog and does what a key would.
	Do struct{ Action keymap.Action }
	// Mend closes the dialog and goes to the fix of its subject's finding.
	Mend struct{ Subject Subject }
	// Copy puts text on the clipboard. What names it.
	Copy struct{ What, Text string }
	// Save writes a new file.
	Save struct {
		Path string
		Data []byte
	}
	// Quit leaves the console without asking again.
	Quit struct{}
)

func (Close) intent() {}
func (Open) intent()  {}
func (Do) intent()    {}
func (Mend) intent()  {}
func (Copy) intent()  {}
func (Save) intent()  {}
func (Quit) intent()  {}

// frame is what dialogs share: a box whose body scrolls above a foot that does not.
type frame struct {
	scroll term.Scroll
	// reveal is one more than the line of the body to bring into view, or 0.
	reveal int
}

// content is what goes into a frame.
type content struct {
	edge       term.Style
	heading    heading
	badge      term.Line
	body, foot []term.Line
	hints      []hint
}

// heading is a dialog's title. Where room is short, its subject keeps its end, which has the pool's name.
type heading struct {
	verb    string
	subject term.Line
}

func (h heading) line(width int) term.Line {
	return term.Join(term.Space(1), term.Accent.Bold().Line(h.verb), h.subject.ClipStart(width-term.Width(h.verb)-1))
}

func (f *frame) Wheel(lines int) { f.scroll.By(lines) }

func (f *frame) Paste(string) {}

func (f *frame) draw(c content, width, height int) []term.Line {
	// A foot never takes the whole box, and its end is what asks for an answer.
	foot := c.foot[max(len(c.foot)-max(height-6, 1), 0):]
	if len(foot) > 0 && len(c.body) > 0 {
		foot = slices.Insert(slices.Clone(foot), 0, term.Rule(width-term.BoxMargin))
	}
	room := max(min(len(c.body), height-2-len(foot)), 0)
	if f.reveal > 0 {
		f.scroll.Reveal(f.reveal-1, room)
		f.reveal = 0
	}
	body := slices.Concat(f.scroll.Window(c.body, room), foot)
	box := term.Box{Edge: c.edge, Title: c.heading.line(width - 9 - c.badge.Width()), TopRight: c.badge, Scroll: f.scroll}
	if below := f.scroll.Below(); below > 0 {
		box.BottomRight = term.Warning.Linef("↓ %d more", below)
	}
	if last := len(c.hints) - 1; last >= 0 {
		box.BottomLeft = hintLine(width-9-box.BottomRight.Width(), c.hints[:last], c.hints[last])
	}
	return box.Draw(body, width, min(len(body)+2, height))
}

// dialogWidth leaves a margin round a dialog where there is room for one.
func dialogWidth(wanted, screen int) int { return min(wanted, screen-2) }

func pageFor(width int) *term.Page { return &term.Page{Width: width - term.BoxMargin} }

func title(text string) term.Line { return term.Plain.Bold().Line(text) }

// closes reports whether a key leaves a dialog that takes no text.
func (w *World) closes(key tea.KeyPressMsg) bool {
	action := w.Keys.Pressed(key)
	return key.String() == "esc" || action == keymap.Back || action == keymap.Quit
}

// answerName is [keymap.Name] where y means yes. н is not taken for y unless the terminal
// gives its place, since phonetic layouts have it on n; д, for да, means yes on them all.
func answerName(key tea.KeyPressMsg) (name string, unsure bool) {
	if strings.EqualFold(key.Text, "д") {
		return "y", false
	}
	name = keymap.Name(key)
	return name, strings.EqualFold(name, "y") && keymap.Guessed(key)
}

var unsureYes = term.Warning.Span("That letter is on the y key of some layouts, and the n key of others. Press д or a Latin y for yes.")
