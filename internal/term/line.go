// Package term lays out and paints styled text, and holds the console's widgets.
//
// Text can only enter through [Style.Span], which makes it printable, and
// escape sequences are only made by [Painter]. No view can forget either.
package term

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"pooldeck/backend"
	"pooldeck/themes"
)

// Style is a colour role and how it is worn.
type Style struct {
	role  themes.Role
	flags trait
}

type trait uint8

const (
	bold trait = 1 << iota
	reversed
	underlined
	selected
)

// The roles, as styles.
var (
	Plain     = Style{role: themes.Text}
	Muted     = Style{role: themes.Muted}
	Border    = Style{role: themes.Border}
	Accent    = Style{role: themes.Accent}
	OK        = Style{role: themes.OK}
	Warning   = Style{role: themes.Warning}
	Failing   = Style{role: themes.Failing}
	Busy      = Style{role: themes.Busy}
	Suspended = Style{role: themes.Suspended}
)

// Bold is s in bold.
func (s Style) Bold() Style { return Style{s.role, s.flags | bold} }

// Reversed is s with its colour as the background.
func (s Style) Reversed() Style { return Style{s.role, s.flags | reversed} }

// Underlined is s with an underline.
func (s Style) Underlined() Style { return Style{s.role, s.flags | underlined} }

// Span is printable text in one style.
type Span struct {
	text  string
	width int
	style Style
}

// Span makes any text safe to draw.
func (s Style) Span(text string) Span {
	if plainASCII(text) {
		return Span{text, len(text), s}
	}
	text = backend.Printable(text)
	return Span{text, ansi.StringWidth(text), s}
}

// Spanf is Span for a format.
func (s Style) Spanf(format string, args ...any) Span { return s.Span(fmt.Sprintf(format, args...)) }

// Line is a line of one span.
func (s Style) Line(text string) Line { return Line{s.Span(text)} }

// Linef is Line for a format.
func (s Style) Linef(format string, args ...any) Line { return Line{s.Spanf(format, args...)} }

// Badge is a word on a coloured ground.
func (s Style) Badge(text string) Span { return s.Bold().Reversed().Span(" " + text + " ") }

// Width is the number of cells that text takes once it is printable.
func Width(text string) int { return Plain.Span(text).width }

func plainASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// Space is n blank cells.
func Space(n int) Span { return Plain.repeat(" ", n) }

func (s Style) repeat(glyph string, n int) Span {
	n = max(n, 0)
	return Span{strings.Repeat(glyph, n), n, s}
}

// Line is one row of the screen, or part of one. Its methods never change it.
type Line []Span

// Width is the number of cells that the line takes.
func (l Line) Width() int {
	width := 0
	for _, span := range l {
		width += span.width
	}
	return width
}

// String is the line without its styles.
func (l Line) String() string {
	var text strings.Builder
	for _, span := range l {
		text.WriteString(span.text)
	}
	return text.String()
}

// With is the line with more at its end.
func (l Line) With(more ...Span) Line { return append(l[:len(l):len(l)], more...) }

// Cut is the cells from one column up to another. Half of a wide character becomes a space.
func (l Line) Cut(from, to int) Line {
	var cut Line
	at := 0
	for _, span := range l {
		start, end := max(from-at, 0), min(to-at, span.width)
		if at += span.width; start < end {
			cut = append(cut, span.cut(start, end))
		}
	}
	return cut
}

func (s Span) cut(from, to int) Span {
	if from == 0 && to == s.width {
		return s
	}
	var text strings.Builder
	for at, rest := 0, s.text; rest != "" && at < to; {
		cluster, width := ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
		if at >= from && at+width <= to {
			text.WriteString(cluster)
		} else if inside := min(at+width, to) - max(at, from); inside > 0 {
			text.WriteString(strings.Repeat(" ", inside))
		}
		at, rest = at+width, rest[len(cluster):]
	}
	return Span{text.String(), to - from, s.style}
}

// Clip shortens a line that is too wide, and shows that it did.
func (l Line) Clip(width int) Line {
	switch {
	case l.Width() <= width:
		return l
	case width <= 0:
		return nil
	}
	cut := l.Cut(0, width)
	return append(l.Cut(0, width-1), Span{"…", 1, cut[len(cut)-1].style})
}

// Fit clips or pads the line to exactly width.
func (l Line) Fit(width int) Line {
	if missing := width - l.Width(); missing > 0 {
		return l.With(Space(missing))
	}
	return l.Clip(width)
}

// Centred is the line in the middle of width.
func (l Line) Centred(width int) Line {
	return Line{Space((width - l.Width()) / 2)}.With(l...).Fit(width)
}

// Selected is the line as the cursor's row.
func (l Line) Selected() Line {
	return l.restyled(func(s Style) Style { return Style{s.role, s.flags | selected} })
}

// In is the line in one style.
func (l Line) In(style Style) Line { return l.restyled(func(Style) Style { return style }) }

func (l Line) restyled(change func(Style) Style) Line {
	restyled := make(Line, len(l))
	for i, span := range l {
		restyled[i] = Span{span.text, span.width, change(span.style)}
	}
	return restyled
}

// Join puts a separator between the parts that are not empty.
func Join(separator Span, parts ...Line) Line {
	var joined Line
	for _, part := range parts {
		if part.Width() == 0 {
			continue
		}
		if joined != nil {
			joined = append(joined, separator)
		}
		joined = append(joined, part...)
	}
	return joined
}

// Spread puts left and right at the two ends of width. Left gives way first.
func Spread(left, right Line, width int) Line {
	right = right.Clip(width)
	room := width - right.Width()
	if right.Width() > 0 {
		left = left.Clip(room - 1)
	}
	return left.Fit(room).With(right...)
}

// ClipStart is Clip for a line whose end matters most.
func (l Line) ClipStart(width int) Line {
	if whole := l.Width(); whole > width {
		return Muted.Line("…").With(l.Cut(whole-width+1, whole)...)
	}
	return l
}
