package term

// BoxMargin is the width that a box's frame and padding take.
const BoxMargin = 4

// Box is a frame with text set into its top and bottom edges.
type Box struct {
	Edge                    Style
	Title, TopRight         Line
	BottomLeft, BottomRight Line
	// Flush leaves out the padding, for a table, whose cursor row spans it.
	Flush bool
	// Scroll, if it has more to show, gets a bar in the right edge.
	Scroll Scroll
}

// Draw frames body, at exactly width by height.
func (b Box) Draw(body []Line, width, height int) []Line {
	lines := make([]Line, 0, height)
	lines = append(lines, b.edge("╭", b.Title, b.TopRight, "╮", width))
	side, padding := b.Edge.Span("│"), Space(1)
	if b.Flush {
		padding = Space(0)
	}
	from, to := b.Scroll.thumb(height - 2)
	for i := range height - 2 {
		var content Line
		if i < len(body) {
			content = body[i]
		}
		right := side
		if i >= from && i < to {
			right = Muted.Span("┃")
		}
		content = content.Clip(width - 2 - 2*padding.width)
		line := append(append(make(Line, 0, len(content)+4), side, padding), content...)
		lines = append(lines, append(line, Space(width-1-line.Width()), right))
	}
	return append(lines, b.edge("╰", b.BottomLeft, b.BottomRight, "╯", width))
}

// edge clips the right text first.
func (b Box) edge(start string, left, right Line, end string, width int) Line {
	inset := func(text Line, room int) Line {
		if text.Width() == 0 || room < min(text.Width(), 6)+2 {
			return nil
		}
		return Line{Space(1)}.With(text.Clip(room - 2)...).With(Space(1))
	}
	left = inset(left, width-4)
	right = inset(right, width-5-left.Width())
	rule := b.Edge.repeat("─", width-4-left.Width()-right.Width())
	return Line{b.Edge.Span(start + "─")}.With(left...).With(rule).With(right...).With(b.Edge.Span("─" + end))
}

// Overlay dims a screen and sets a dialog over it, a little above the middle.
func Overlay(screen, dialog []Line, width int) []Line {
	top := max(len(screen)-len(dialog), 0) * 2 / 5
	lines := make([]Line, len(screen))
	for i, line := range screen {
		lines[i] = line.In(Border)
		if i >= top && i-top < len(dialog) {
			row := Line{Space(1)}.With(dialog[i-top]...).With(Space(1))
			if row.Width() > width-8 {
				row = row.Centred(width) // slivers of the screen would only be clutter
			}
			left := (width - row.Width()) / 2
			lines[i] = lines[i].Cut(0, left).With(row...).With(lines[i].Cut(left+row.Width(), width)...)
		}
	}
	return lines
}

// Rule is a line across.
func Rule(width int) Line { return Line{Border.repeat("─", width)} }

// Beside sets two columns side by side, the left one at a fixed width.
func Beside(left []Line, width int, right []Line) []Line {
	lines := make([]Line, max(len(left), len(right)))
	copy(lines, left)
	for i, line := range right {
		lines[i] = lines[i].Fit(width).With(line...)
	}
	return lines
}

// Gauge is a bar, filled as far as part is of whole. It is only empty at
// nothing and only full at everything.
func Gauge(style Style, part, whole, width int) Line {
	filled := 0
	switch {
	case part > 0 && part >= whole:
		filled = width
	case part > 0:
		filled = min(max((2*part*width+whole)/(2*whole), 1), width-1)
	}
	return Line{style.repeat("■", filled), Border.repeat("□", width-filled)}
}
