package term

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"pooldeck/themes"
)

// Depth is how much colour a terminal shows.
type Depth int

// The depths.
const (
	ManyColours Depth = iota
	FewColours        // 16, none of which is a safe background for the cursor's row
	NoColours
)

// Each glyph has a stand-in of the same width, so that nothing moves.
var toASCII = strings.NewReplacer(
	"╭", "+", "╮", "+", "╰", "+", "╯", "+", "─", "-", "│", "|", "┃", "#", "├", "+", "┤", "|",
	"▸", ">", "◆", "*", "●", "o", "▲", "!", "✖", "x", "✔", "+", "◐", "~", "◌", "z", "○", ".", "◇", "?",
	"■", "#", "□", ".", "█", "#", "▇", "#", "▆", "#", "▅", "=", "▄", "=", "▃", "=", "▂", "_", "▁", "_", "░", ".",
	"…", "~", "–", "-", "—", "-", "·", "-", "→", ">", "←", "<", "↑", "^", "↓", "v", "‹", "<", "›", ">",
	"•", "*", "≠", "!", "≤", "<", "≥", ">", "×", "x", "“", `"`, "”", `"`, "’", "'", "\ufffd", "?",
)

// Painter turns lines into what a terminal is sent.
type Painter struct {
	palette themes.Palette
	depth   Depth
	ascii   bool
	codes   map[Style]string
}

// NewPainter makes a painter. With ascii, it draws frames and symbols in ASCII.
func NewPainter(palette themes.Palette, depth Depth, ascii bool) *Painter {
	return &Painter{palette: palette, depth: depth, ascii: ascii, codes: map[Style]string{}}
}

// Paint makes a frame.
func (p *Painter) Paint(lines []Line) string {
	var frame strings.Builder
	frame.Grow(len(lines) * 512)
	for i, line := range lines {
		if i > 0 {
			frame.WriteByte('\n')
		}
		current := Plain
		frame.WriteString(p.code(current))
		for _, span := range line {
			if span.style != current && span.text != "" && !blankInBoth(span, current) {
				current = span.style
				frame.WriteString(p.code(current))
			}
			frame.WriteString(span.text)
		}
		frame.WriteString(ansi.ResetStyle)
	}
	if p.ascii {
		return toASCII.Replace(frame.String())
	}
	return frame.String()
}

// blankInBoth reports whether a span of padding looks the same in the style that is current.
func blankInBoth(span Span, current Style) bool {
	return span.style == Plain && current.flags&^bold == 0 && strings.TrimLeft(span.text, " ") == ""
}

func (p *Painter) code(style Style) string {
	code, known := p.codes[style]
	if !known {
		code = p.sequence(style).String()
		p.codes[style] = code
	}
	return code
}

func (p *Painter) sequence(style Style) ansi.Style {
	sequence := ansi.Style{}.Reset()
	colour, ground := p.palette[style.role], p.palette[themes.Selection]
	isSelected, isReversed := style.flags&selected != 0, style.flags&reversed != 0
	switch {
	case isSelected && (p.depth != ManyColours || ground == nil):
		colour, isReversed = nil, !isReversed
	case isSelected && !isReversed:
		sequence = sequence.BackgroundColor(ground)
	}
	switch quiet := style.role == themes.Muted || style.role == themes.Border; {
	case p.depth != ManyColours && quiet:
		// The nearest of 16 colours to a grey can be the background itself.
		if !isSelected {
			sequence = sequence.Faint()
		}
	case p.depth != NoColours && colour != nil:
		sequence = sequence.ForegroundColor(colour)
	}
	if isReversed {
		sequence = sequence.Reverse(true)
	}
	if style.flags&bold != 0 {
		sequence = sequence.Bold()
	}
	if style.flags&underlined != 0 {
		sequence = sequence.Underline(true)
	}
	return sequence
}
