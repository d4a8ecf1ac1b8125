package backend

import (
	"cmp"
	"fmt"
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

// Absent is shown in place of what is unknown or empty.
const Absent = "–"

// OrAbsent is text, unless that is empty.
func OrAbsent(text string) string { return cmp.Or(text, Absent) }

// Plural picks the form of a word that agrees with n.
func Plural(n int, one, several string) string {
	if n == 1 {
		return one
	}
	return several
}

// Counted is a number with its noun.
func Counted(n int, noun string) string { return fmt.Sprintf("%d %s", n, Plural(n, noun, noun+"s")) }

// NamesShown is how many of a kind a sentence names.
const NamesShown = 3

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	if len(names) <= NamesShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:NamesShown], ", "), len(names)-NamesShown)
}

// ShortName is a node's name without its domain.
func ShortName(node string) string {
	// Some clouds write REGION.ADDRESS instead.
	host, domain, _ := strings.Cut(node, ".")
	if strings.ContainsFunc(domain, unicode.IsLetter) && strings.ContainsFunc(host, unicode.IsDigit) {
		return host
	}
	return node
}
