package widgets

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"pooldeck/themes"
)

const (
	maxInput = 4096
	// Bubbles drops the mark that cleaning leaves, which would hide that something is there. A noncharacter stands in for it.
	mark, markInModel = "\ufffd", "\ufdd1"
)

func forModel(raw string) string { return strings.ReplaceAll(Clean(raw).styled, mark, markInModel) }

func fromModel(text string) string { return strings.ReplaceAll(text, markInModel, mark) }

// ErrNotPasted says why a paste was not taken.
var ErrNotPasted = fmt.Errorf("that was not pasted: a field holds at most %d characters, and a hidden one no control character", maxInput)

// Input is a Bubbles text input that holds only clean text, and can have all of it selected.
type Input struct {
	Placeholder string
	Hidden      bool

	model    textinput.Model
	selected bool
	// given is what Set was given, and shown what cleaning left of it.
	given, shown string
}

// NewInput makes an input with some text in it.
func NewInput(value, placeholder string) Input {
	in := Input{Placeholder: placeholder, model: textinput.New()}
	in.model.Prompt, in.model.EchoCharacter = "", '•'
	in.model.KeyMap.Paste.Unbind()         // it would run a clipboard program, whose text is not cleaned
	in.model.SetStyles(textinput.Styles{}) // a cursor that does not blink needs no timer
	in.model.Focus()
	in.Set(value)
	return in
}

// Value is the text. Until it is edited that is exactly what was set, so that cleaning never passes for a change.
func (in *Input) Value() string {
	if value := in.model.Value(); value != in.shown {
		return fromModel(value)
	}
	return in.given
}

// Set replaces the text, and puts the cursor at its end.
func (in *Input) Set(raw string) {
	in.model.SetValue(forModel(raw))
	in.model.CursorEnd()
	in.given, in.shown, in.selected = raw, in.model.Value(), false
}

// Select makes what is typed next replace the text.
func (in *Input) Select() {
	in.model.CursorEnd()
	in.selected = in.model.Value() != ""
}

// Update takes a key or a paste, and reports whether it is one that edits. What would be too long is not taken,
// nor a paste that a hidden field would alter unseen.
func (in *Input) Update(msg tea.Msg) (taken bool) {
	keys, text := &in.model.KeyMap, ""
	switch msg := msg.(type) {
	case tea.PasteMsg:
		if inner := strings.TrimSpace(msg.Content); in.Hidden && Clean(inner).styled != inner {
			return false
		}
		text = strings.ReplaceAll(strings.Trim(msg.Content, "\r\n"), "\r\n", " ")
	case tea.KeyPressMsg:
		deletes := key.Matches(msg, keys.DeleteCharacterBackward, keys.DeleteCharacterForward, keys.DeleteWordBackward,
			keys.DeleteWordForward, keys.DeleteBeforeCursor, keys.DeleteAfterCursor)
		moves := key.Matches(msg, keys.CharacterBackward, keys.CharacterForward, keys.WordBackward, keys.WordForward, keys.LineStart, keys.LineEnd)
		if moves || deletes && !in.selected {
			in.model, _ = in.model.Update(msg)
			in.selected = false
			return true
		}
		if !deletes && msg.Text == "" {
			return false
		}
		text = msg.Text
	}
	if utf8.RuneCountInString(in.model.Value()+text) > maxInput {
		return false
	}
	if in.selected {
		in.Set("")
	}
	in.model, _ = in.model.Update(tea.PasteMsg{Content: forModel(text)})
	return true
}

// View draws the text in at most width cells, with the cursor in view if focused.
func (in *Input) View(t *Theme, width int, focused bool) Text {
	model, accent := in.model, t.roles[themes.Accent]
	state := textinput.StyleState{Text: t.roles[themes.Text], Placeholder: t.roles[themes.Muted]}
	if focused && in.selected {
		state.Text = accent.Reverse(true)
	}
	model.SetStyles(textinput.Styles{Focused: state, Blurred: state, Cursor: textinput.CursorStyle{Color: accent.GetForeground()}})
	model.Placeholder = Clean(in.Placeholder).styled
	if in.Hidden {
		model.EchoMode = textinput.EchoPassword
	}
	if !focused || in.selected {
		model.Blur()
		// Even blurred, it keeps a cell for the cursor.
		return rendered(fromModel(model.View())).Cut(Clean(cmp.Or(model.Value(), model.Placeholder)).width).Clip(width)
	}
	if Clean(model.Value()).width >= width {
		model.SetWidth(max(width-1, 1))
		model.CursorEnd() // which has it choose the part to show
		model.SetCursor(in.model.Position())
	}
	return rendered(fromModel(model.View())).Clip(width)
}
