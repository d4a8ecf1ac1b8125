package widgets

import (
	"strings"

	"charm.land/lipgloss/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"pooldeck/themes"
)

// BoxMargin is the width that a box's frame and padding take.
const BoxMargin = 4

// Box is a Lip Gloss border with text set into its top and bottom edges.
type Box struct {
	Edge                    themes.Role
	Title, TopRight         Text
	BottomLeft, BottomRight Text
	// Flush leaves out the padding, for a table, whose cursor row spans it.
	Flush bool
	// Window, if there is more than it shows, gets a bar in the right edge.
	Window Window
}

// Framed is body in a box of exactly width by height.
func (t *Theme) Framed(box Box, body []Text, width, height int) []Text {
	border, edge, padding := lipgloss.RoundedBorder(), t.Of(box.Edge), Space(1)
	if box.Flush {
		padding = Text{}
	}
	inside := make([]Text, max(height-2, 1))
	copy(inside, body)
	border.Right = box.Window.bar(len(inside), border.Right) // Lip Gloss takes a rune of it for each line
	// It would measure each line three times, which is half a frame's work. So it frames an x in each one's place.
	sides := lipgloss.NewStyle().Border(border, false, true).Render(strings.Repeat("\nx", len(inside))[1:])

	lines := append(make([]Text, 0, height), titled(edge, border.TopLeft, box.Title, border.Top, box.TopRight, border.TopRight, width))
	for i, side := range strings.Split(sides, "\n") {
		left, right, _ := strings.Cut(side, "x")
		bar := edge.Text(right)
		if right == thumb {
			bar = t.Muted.Text(right)
		}
		line := inside[i].Clip(width - 2 - 2*padding.width)
		lines = append(lines, Join(Text{}, edge.Text(left), padding, line, Space(width-2-padding.width-line.width), bar))
	}
	return append(lines, titled(edge, border.BottomLeft, box.BottomLeft, border.Bottom, box.BottomRight, border.BottomRight, width))
}

// titled is a top or bottom edge. It clips the right text first.
func titled(edge Style, start string, left Text, rule string, right Text, end string, width int) Text {
	inset := func(text Text, room int) Text {
		if text.width == 0 || room < min(text.width, 6)+2 {
			return Text{}
		}
		return Space(1).With(text.Clip(room-2), Space(1))
	}
	left = inset(left, width-4)
	right = inset(right, width-5-left.width)
	between := max(width-4-left.width-right.width, 0)
	return edge.Text(start+rule).With(left, edge.around(Text{strings.Repeat(rule, between), between}), right, edge.Text(rule+end))
}

// Rule is a line across.
func (t *Theme) Rule(width int) Text { return t.Border.Text(strings.Repeat("─", max(width, 0))) }

// Overlay dims a screen and sets a dialog over it, a little above the middle.
func (t *Theme) Overlay(screen, dialog []Text, width int) []Text {
	lines := make([]Text, len(screen))
	for i, line := range screen {
		lines[i] = t.Border.Restyle(line)
	}
	dialog = dialog[:min(len(dialog), len(lines))]
	// Only the rows that the dialog covers are composed, since that costs by the cell.
	covered := lines[(len(lines)-len(dialog))*2/5:][:len(dialog)]
	if dialog[0].width > width-10 {
		copy(covered, Centred(dialog, width, 0)) // slivers of the screen would only be clutter
		return lines
	}
	// One row at a time: a canvas for all of them is a megabyte of garbage for each frame.
	canvas, margin := lipgloss.NewCanvas(width, 1), (width-dialog[0].width)/2-1
	for i, line := range dialog {
		canvas.Compose(uv.NewStyledString(covered[i].styled))
		uv.NewStyledString(" "+line.styled+" ").Draw(canvas, uv.Rect(margin, 0, line.width+2, 1))
		covered[i] = rendered(canvas.Render())
	}
	return lines
}
