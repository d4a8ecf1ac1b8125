package filter

import "strings"

// glob is a pattern in which only "*" is special, and matches slashes too.
type glob struct {
	pattern string
	pieces  []string // between the stars
	exact   bool
}

func newGlob(pattern string) glob {
	return glob{pattern: pattern, pieces: strings.Split(strings.ToLower(pattern), "*")}
}

func (g glob) caseSensitive() glob {
	return glob{pattern: g.pattern, pieces: strings.Split(g.pattern, "*"), exact: true}
}

func (g glob) matches(text string) bool {
	if !g.exact {
		text = strings.ToLower(text)
	}
	return g.fits(text)
}

// fits is matches for text that is already in the pattern's letter case.
func (g glob) fits(text string) bool {
	last := len(g.pieces) - 1
	if last == 0 {
		return text == g.pieces[0]
	}
	text, ok := strings.CutPrefix(text, g.pieces[0])
	for _, piece := range g.pieces[1:last] {
		if !ok {
			return false
		}
		_, text, ok = strings.Cut(text, piece)
	}
	return ok && strings.HasSuffix(text, g.pieces[last])
}
