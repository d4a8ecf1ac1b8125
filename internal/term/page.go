package term

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Page gathers wrapped lines.
type Page struct {
	Width int
	Lines []Line
}

// Add appends spans as one paragraph.
func (p *Page) Add(spans ...Span) { p.Hang(nil, spans...) }

// Hang appends a paragraph whose later lines line up after lead.
func (p *Page) Hang(lead Line, spans ...Span) {
	indent := lead.Width()
	for _, line := range Line(spans).Wrap(p.Width - indent) {
		p.Lines = append(p.Lines, lead.With(line...))
		lead = Line{Space(indent)}
	}
}

// Append adds to the last paragraph a tail that is never broken: it takes a
// line of its own, at indent, if it does not fit.
func (p *Page) Append(indent int, tail Line) {
	last := &p.Lines[len(p.Lines)-1]
	if longer := last.With(Space(2)).With(tail...); longer.Width() <= p.Width {
		*last = longer
	} else {
		p.Hang(Line{Space(indent)}, tail...)
	}
}

// Text is Hang for text that may have line breaks of its own.
func (p *Page) Text(lead Line, style Style, text string) {
	for line := range strings.Lines(text) {
		p.Hang(lead, style.Span(strings.TrimRight(line, "\r\n")))
		lead = Line{Space(lead.Width())}
	}
}

// Gap appends an empty line, unless that would open the page or double one.
func (p *Page) Gap() {
	if len(p.Lines) > 0 && p.Lines[len(p.Lines)-1] != nil {
		p.Lines = append(p.Lines, nil)
	}
}

// Wrap breaks a line at spaces, and inside a word that is wider than width.
// The result has at least one line.
func (l Line) Wrap(width int) []Line {
	width = max(width, 2)
	if l.Width() <= width {
		return []Line{l}
	}
	var lines []Line
	for _, part := range breaks(l, width) {
		var line Line
		at := 0
		for _, span := range l {
			start, end := max(part.from-at, 0), min(part.to-at, len(span.text))
			if at += len(span.text); start < end {
				line = append(line, span.style.Span(span.text[start:end]))
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// extent is a range of bytes in a line's text.
type extent struct{ from, to int }

func breaks(l Line, width int) []extent {
	var parts []extent
	start, at, used := 0, 0, 0
	space, usedToSpace := -1, 0
	for _, span := range l {
		for rest := span.text; rest != ""; {
			cluster, cells := ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
			if cluster == " " && used > 0 {
				space, usedToSpace = at, used+1
			}
			if used+cells > width && space > start {
				parts, start, used = append(parts, extent{start, space}), space+1, used-usedToSpace
			}
			if used+cells > width {
				parts, start, used = append(parts, extent{start, at}), at, 0
			}
			at, used, rest = at+len(cluster), used+cells, rest[len(cluster):]
		}
	}
	return append(parts, extent{start, at})
}
