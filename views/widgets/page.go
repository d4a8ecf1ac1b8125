package widgets

import "strings"

// Page gathers wrapped paragraphs.
type Page struct {
	Width int
	Lines []Text
}

// Add appends a paragraph.
func (p *Page) Add(parts ...Text) { p.Hang(Text{}, parts...) }

// Line appends lines as they are.
func (p *Page) Line(lines ...Text) { p.Lines = append(p.Lines, lines...) }

// Hang appends a paragraph whose later lines line up after lead.
func (p *Page) Hang(lead Text, parts ...Text) {
	for _, line := range Join(Text{}, parts...).Wrap(p.Width - lead.width) {
		p.Line(lead.With(line))
		lead = Space(lead.width)
	}
}

// Append adds to the last paragraph a tail that is never broken: it takes a
// line of its own, at indent, if it does not fit.
func (p *Page) Append(indent int, tail Text) {
	last := &p.Lines[len(p.Lines)-1]
	if longer := last.With(Space(2), tail); longer.width <= p.Width {
		*last = longer
	} else {
		p.Hang(Space(indent), tail)
	}
}

// Text is Hang for a string that may have line breaks of its own.
func (p *Page) Text(lead Text, style Style, raw string) {
	for line := range strings.Lines(raw) {
		p.Hang(lead, style.Text(strings.TrimRight(line, "\r\n")))
		lead = Space(lead.width)
	}
}

// Gap appends an empty line, unless that would open the page or double one.
func (p *Page) Gap() {
	if len(p.Lines) > 0 && p.Lines[len(p.Lines)-1].width > 0 {
		p.Line(Text{})
	}
}
