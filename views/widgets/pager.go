package widgets

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/viewport"

	"pooldeck/keymap"
)

// Pager is a Bubbles viewport that takes [Text], and moves by the keymap's actions.
type Pager struct {
	model viewport.Model
	lines []Text
}

// Set gives the pager its lines and its size.
func (p *Pager) Set(lines []Text, width, height int) {
	p.model.SetHeight(max(height, 1))
	// The viewport measures every line that it is given, and a document may have thousands.
	if width != p.model.Width() || !slices.Equal(lines, p.lines) {
		styled := make([]string, len(lines))
		for i, line := range lines {
			styled[i] = line.Clip(width).styled
		}
		p.lines = lines
		p.model.SetWidth(width)
		p.model.SetContentLines(styled)
	}
	p.ScrollBy(0)
}

// ScrollBy scrolls down, or up for a negative count.
func (p *Pager) ScrollBy(lines int) { p.model.SetYOffset(p.model.YOffset() + lines) }

// Reveal scrolls just enough to bring a line into view.
func (p *Pager) Reveal(line int) { p.model.SetYOffset(p.Window().revealing(line)) }

// Move scrolls, and reports whether the action is a movement.
func (p *Pager) Move(action keymap.Action) bool {
	lines, moves := p.Window().distance(action)
	p.ScrollBy(lines)
	return moves
}

// Window says which lines are in view.
func (p *Pager) Window() Window { return Window{p.model.YOffset(), p.model.Height(), len(p.lines)} }

// View is the lines in view.
func (p *Pager) View() []Text {
	if len(p.lines) <= p.model.Height() {
		return slices.Clone(p.lines) // there is nothing to scroll, and the viewport is slow to say so
	}
	return renderedBlock(p.model.View(), p.model.Width())
}

// Window is the part of a table or a pager that is in view.
type Window struct{ top, height, total int }

// Below counts the lines under the window.
func (w Window) Below() int { return max(w.total-w.top-w.height, 0) }

// revealing is the nearest top that has a line in view.
func (w Window) revealing(line int) int {
	return max(min(w.top, line, w.total-w.height), line-w.height+1, 0)
}

func (w Window) distance(action keymap.Action) (lines int, moves bool) {
	half := max(w.height/2, 1)
	lines, moves = map[keymap.Action]int{
		keymap.Up: -1, keymap.HalfPageUp: -half, keymap.PageUp: -w.height, keymap.Top: -w.total,
		keymap.Down: 1, keymap.HalfPageDown: half, keymap.PageDown: w.height, keymap.Bottom: w.total,
	}[action]
	return lines, moves
}

const thumb = "┃"

// bar is a scroll bar of some length, from top to bottom.
func (w Window) bar(length int, track string) string {
	if w.total <= w.height {
		return track
	}
	size := max(length*w.height/w.total, 1)
	above := (length - size) * w.top / (w.total - w.height)
	return strings.Repeat(track, above) + strings.Repeat(thumb, size) + strings.Repeat(track, length-size-above)
}
