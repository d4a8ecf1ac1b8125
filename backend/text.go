package backend

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes text safe for one line of a terminal. Line breaks and tabs
// become spaces. Other control characters, and those that reorder text,
// become U+FFFD, so that an escape sequence shows as the text it is.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r >= ' ' && r < 0x7f:
			return r
		case r == '\n', r == '\r', r == '\t', r == '\u2028', r == '\u2029':
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return utf8.RuneError
		}
		return r
	}, text)
}

// PrintableLines is [Printable] for text that keeps its line breaks.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Printable(strings.TrimSuffix(line, "\r"))
	}
	return strings.Join(lines, "\n")
}
