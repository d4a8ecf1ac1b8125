package term

import "pooldeck/keymap"

// Scroll is a window onto more lines than fit.
type Scroll struct {
	top, height, total int
}

// Window is the lines in view. Moves are measured against the last one.
func (s *Scroll) Window(lines []Line, height int) []Line {
	s.resize(len(lines), height)
	return lines[s.top:min(s.top+s.height, s.total)]
}

func (s *Scroll) resize(total, height int) {
	s.total, s.height = total, max(height, 1)
	s.By(0)
}

// By scrolls down, or up for a negative count.
func (s *Scroll) By(lines int) { s.top = max(min(s.top+lines, s.total-s.height), 0) }

// Reveal scrolls just enough to bring a line into the next window.
func (s *Scroll) Reveal(line, height int) { s.top = max(min(s.top, line), line-height+1) }

// Below counts the lines under the window.
func (s *Scroll) Below() int { return max(s.total-s.top-s.height, 0) }

// Move scrolls, and reports whether the action is a movement.
func (s *Scroll) Move(action keymap.Action) bool {
	lines, ok := s.distance(action)
	s.By(lines)
	return ok
}

func (s *Scroll) distance(action keymap.Action) (lines int, ok bool) {
	switch action {
	case keymap.Up:
		return -1, true
	case keymap.Down:
		return 1, true
	case keymap.HalfPageUp:
		return -max(s.height/2, 1), true
	case keymap.HalfPageDown:
		return max(s.height/2, 1), true
	case keymap.PageUp:
		return -s.height, true
	case keymap.PageDown:
		return s.height, true
	case keymap.Top:
		return -s.total, true
	case keymap.Bottom:
		return s.total, true
	}
	return 0, false
}

// thumb is the rows of a track that the scroll bar covers.
func (s *Scroll) thumb(track int) (from, to int) {
	if s.total <= s.height {
		return 0, 0
	}
	size := max(track*s.height/s.total, 1)
	from = (track - size) * s.top / (s.total - s.height)
	return from, from + size
}
