// Package widgets holds the console's table, and its dressing of Bubbles and Lip Gloss.
//
// Those libraries pass escape sequences through, so views reach them only by way of
// this package, which takes [Text] or cleans the strings that it is given.
package widgets

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"pooldeck/backend"
)

// Text is one line that is safe to draw: its only escape sequences are the theme's.
// No string becomes Text but through [Clean].
type Text struct {
	styled string
	width  int
}

// Clean turns line breaks into spaces, and whatever else could steer a terminal into U+FFFD.
func Clean(raw string) Text {
	width := 0
	for _, r := range raw {
		// Measuring is slow, and ASCII, lines, blocks and shapes all take one cell.
		if (r < ' ' || r > '~') && (r < '─' || r > '◼') {
			return rendered(backend.Printable(raw))
		}
		width++
	}
	return Text{raw, width}
}

// rendered takes back a line that a library made out of Text.
func rendered(line string) Text { return Text{line, ansi.StringWidth(line)} }

func renderedLines(block string) []Text { return backend.Map(strings.Split(block, "\n"), rendered) }

// renderedBlock is renderedLines for lines that are known to have been padded to a width.
func renderedBlock(block string, width int) []Text {
	return backend.Map(strings.Split(block, "\n"), func(line string) Text { return Text{line, width} })
}

// block is lines as Lip Gloss takes them.
func block(lines []Text) string {
	return strings.Join(backend.Map(lines, func(line Text) string { return line.styled }), "\n")
}

// Space is n blank cells.
func Space(n int) Text { return Text{strings.Repeat(" ", max(n, 0)), max(n, 0)} }

// Width is the number of cells that the text takes.
func (t Text) Width() int { return t.width }

// String is the text without its styles.
func (t Text) String() string { return ansi.Strip(t.styled) }

// With is the text with more at its end.
func (t Text) With(more ...Text) Text {
	for _, part := range more {
		t = Text{t.styled + part.styled, t.width + part.width}
	}
	return t
}

// Join puts a separator between the parts that are not empty.
func Join(separator Text, parts ...Text) (joined Text) {
	pieces := make([]string, 0, 32)
	for _, part := range parts {
		if part.width > 0 {
			pieces, joined.width = append(pieces, part.styled), joined.width+part.width
		}
	}
	return Text{strings.Join(pieces, separator.styled), joined.width + max(len(pieces)-1, 0)*separator.width}
}

// Cut drops what lies past a width.
func (t Text) Cut(width int) Text { return rendered(ansi.Truncate(t.styled, width, "")) }

// Clip shortens a text that is too wide, and shows that it did.
func (t Text) Clip(width int) Text {
	if t.width <= width {
		return t
	}
	return rendered(ansi.Truncate(t.styled, width, "…"))
}

// ClipStart is Clip for a text whose end matters most.
func (t Text) ClipStart(width int) Text {
	clipped := t
	// It takes a second try where the cut falls inside a wide character.
	for cells := t.width - width + 1; clipped.width > max(width, 1); cells++ {
		clipped = rendered(ansi.TruncateLeft(t.styled, cells, "…"))
	}
	return clipped
}

// Fit clips or pads the text to exactly width.
func (t Text) Fit(width int) Text {
	t = t.Clip(width)
	return t.With(Space(width - t.width))
}

// Wrap breaks the text at spaces, and inside a word that is wider than width. It gives at least one line.
func (t Text) Wrap(width int) []Text {
	width = max(width, 2)
	if t.width <= width {
		return []Text{t}
	}
	// Lip Gloss also breaks at hyphens, which would split names and flags. A noncharacter stands in for them.
	const hyphen = "\ufdd0"
	wrapped := lipgloss.Wrap(strings.ReplaceAll(t.styled, "-", hyphen), width, "")
	if lipgloss.Width(wrapped) > width { // as it is where one space comes before a long word
		wrapped = lipgloss.Wrap(ansi.Hardwrap(wrapped, width, true), width, "")
	}
	return renderedLines(strings.ReplaceAll(wrapped, hyphen, "-"))
}

// Spread puts left and right at the two ends of width. Left gives way first.
func Spread(left, right Text, width int) Text {
	right = right.Clip(width)
	room := width - right.width
	return left.Clip(room - min(right.width, 1)).Fit(room).With(right)
}

// Beside sets two columns side by side, the left one at least at a width.
func Beside(left []Text, width int, right []Text) []Text {
	gap := Space(width - widest(left))
	joined := lipgloss.JoinHorizontal(lipgloss.Top, block(left), gap.styled, block(right))
	return renderedBlock(joined, widest(left)+gap.width+widest(right))
}

func widest(lines []Text) (width int) {
	for _, line := range lines {
		width = max(width, line.width)
	}
	return width
}

// Centred sets lines, as one block, a little above the middle of a space.
func Centred(lines []Text, width, height int) []Text {
	even := lipgloss.NewStyle().Align(lipgloss.Left).Render(block(lines))
	above := make([]Text, max(height-len(lines), 0)*2/5)
	return append(above, renderedLines(lipgloss.PlaceHorizontal(width, lipgloss.Center, even))...)
}
