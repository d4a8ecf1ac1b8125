package term

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

const maxInput = 4096

// ErrTooLong says why a paste was not taken.
var ErrTooLong = fmt.Errorf("that was not pasted: a field holds at most %d characters", maxInput)

// Input is a line of text being typed, with a shell's editing keys.
type Input struct {
	Placeholder string
	Hidden      bool

	text     []rune
	cursor   int
	selected bool
}

// Value is the text as typed.
func (in *Input) Value() string { return string(in.text) }

// Set replaces the text, and puts the cursor at its end.
func (in *Input) Set(text string) {
	in.text = []rune(text)
	in.cursor, in.selected = len(in.text), false
}

// Select makes what is typed next replace the text.
func (in *Input) Select() { in.cursor, in.selected = len(in.text), len(in.text) > 0 }

// Paste inserts text without the line break that often ends it. It reports
// false, and changes nothing, if the result would be too long.
func (in *Input) Paste(text string) bool {
	text = strings.Trim(text, "\r\n")
	return in.insert(strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ").Replace(text))
}

func (in *Input) insert(text string) bool {
	runes := []rune(text)
	if len(in.text)+len(runes) > maxInput {
		return false
	}
	if in.selected {
		in.Set("")
	}
	in.text = slices.Insert(in.text, in.cursor, runes...)
	in.cursor += len(runes)
	return true
}

// Key edits the text, and reports whether the key is one that edits.
func (in *Input) Key(key tea.KeyPressMsg) bool {
	switch key.String() {
	case "left", "ctrl+b":
		in.cursor = max(in.cursor-1, 0)
	case "right", "ctrl+f":
		in.cursor = min(in.cursor+1, len(in.text))
	case "home", "ctrl+a":
		in.cursor = 0
	case "end", "ctrl+e":
		in.cursor = len(in.text)
	case "alt+left", "ctrl+left", "alt+b":
		in.cursor = in.wordStart()
	case "backspace", "ctrl+h":
		in.remove(in.cursor-1, in.cursor)
	case "delete", "ctrl+d":
		in.remove(in.cursor, in.cursor+1)
	case "ctrl+w", "alt+backspace":
		in.remove(in.wordStart(), in.cursor)
	case "ctrl+u":
		in.remove(0, in.cursor)
	case "ctrl+k":
		in.remove(in.cursor, len(in.text))
	default:
		return key.Text != "" && in.insert(key.Text)
	}
	in.selected = false
	return true
}

func (in *Input) remove(from, to int) {
	if in.selected {
		from, to = 0, len(in.text)
	}
	from, to = max(from, 0), min(to, len(in.text))
	in.text, in.cursor = slices.Delete(in.text, from, to), from
}

func (in *Input) wordStart() int {
	at := in.cursor
	for at > 0 && unicode.IsSpace(in.text[at-1]) {
		at--
	}
	for at > 0 && !unicode.IsSpace(in.text[at-1]) {
		at--
	}
	return at
}

// View draws the text in at most width cells, with the cursor in view if focused.
func (in *Input) View(width int, focused bool) Line {
	text, cursor := in.text, Accent.Reversed()
	if in.Hidden {
		text = slices.Repeat([]rune{'•'}, len(text))
	}
	switch {
	case len(text) == 0 && focused:
		return Line{cursor.Span(" "), Muted.Span(in.Placeholder)}.Clip(width)
	case len(text) == 0:
		return Muted.Line(in.Placeholder).Clip(width)
	case !focused:
		return Plain.Line(string(text)).Clip(width)
	case in.selected:
		return cursor.Line(string(text)).Clip(width)
	}
	text = append(slices.Clip(text), ' ')
	line := Line{Plain.Span(string(text[:in.cursor])), cursor.Span(string(text[in.cursor]))}
	from := max(line.Width()-width, 0)
	return line.With(Plain.Span(string(text[in.cursor+1:]))).Cut(from, from+width)
}
