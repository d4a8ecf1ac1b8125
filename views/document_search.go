package views

import (
	"regexp"
	"sort"
	"strings"
)

// searchable is a page whose text can be found however it was wrapped.
type searchable struct {
	Page
	// flat is all of the text, folded, and starts is where each line begins in it.
	flat   []byte
	starts []int
}

var spaces = regexp.MustCompile(`\s+`)

func folded(text string) string { return spaces.ReplaceAllString(strings.ToLower(text), " ") }

func (s *searchable) add(lead, paragraph Text) {
	s.Hang(lead, paragraph)
	text, at := strings.TrimSpace(folded(lead.With(paragraph).String())), 0
	for _, line := range s.Lines[len(s.starts):] {
		piece := strings.TrimSpace(folded(line.String()))
		at += max(strings.Index(text[at:], piece), 0)
		s.starts = append(s.starts, len(s.flat)+at)
		at = min(at+len(piece), len(text))
	}
	if text != "" {
		s.flat = append(s.flat, text+" "...)
	}
}

// find gives the lines on which the text begins.
func (s *searchable) find(text string) (lines []int) {
	flat, wanted := string(s.flat), folded(text)
	for at := 0; strings.TrimSpace(wanted) != ""; {
		i := strings.Index(flat[at:], wanted)
		if i < 0 {
			break
		}
		// A space before it may end the line above.
		at += i + len(wanted) - len(strings.TrimLeft(wanted, " "))
		line := sort.SearchInts(s.starts, at+1) - 1
		lines = append(lines, line)
		if line+1 == len(s.starts) {
			break
		}
		at = s.starts[line+1]
	}
	return lines
}
