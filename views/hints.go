package views

import (
	"slices"

	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// hint is a key and what it does here.
type hint struct{ key, does string }

func (w *World) hint(action keymap.Action, does string) hint { return hint{w.Keys.Key(action), does} }

func (h hint) line() term.Line {
	return term.Line{term.Accent.Bold().Span(h.key), term.Muted.Span(" " + h.does)}
}

// hintLine fits hints into width by leaving out the last of those that are not kept.
func hintLine(width int, hints []hint, kept ...hint) term.Line {
	for shown := len(hints); ; shown-- {
		var parts []term.Line
		for _, h := range slices.Concat(hints[:shown], kept) {
			if h.key != "" {
				parts = append(parts, h.line())
			}
		}
		if line := term.Join(term.Space(2), parts...); line.Width() <= width || shown == 0 {
			return line
		}
	}
}
