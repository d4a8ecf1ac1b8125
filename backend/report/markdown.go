// Package report words a [fleet.Shift] in Markdown, for the commands and the console alike. It does no I/O.
package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"pooldeck/backend"
)

const (
	rowsShown   = 25
	longestCell = 300
)

// markdown is text that is ready to print. What comes from a user or a cloud becomes it only by way of escaped or code.
type markdown string

// inert keeps a character from being read as markup, by Markdown or by a chat.
var inert = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "|", `\|`, "$", `\$`,
	"&", "&amp;", "<", "&lt;", ">", "&gt;",
)

// A renderer makes mentions and links of these though they are escaped. A space without width parts them.
var (
	mention   = regexp.MustCompile(`(^|[^a-zA-Z0-9])@+`)
	broadcast = regexp.MustCompile(`(?i)@(here|channel|all|everyone)(\b|_)`)
	link      = regexp.MustCompile(`(?i)://|\bwww\.`)
)

func disarm(plain string) string {
	plain = mention.ReplaceAllStringFunc(plain, func(found string) string { return strings.ReplaceAll(found, "@", "@\u200b") })
	plain = broadcast.ReplaceAllString(plain, "@\u200b$1$2")
	return link.ReplaceAllStringFunc(plain, func(found string) string { return found[:1] + "\u200b" + found[1:] })
}

// escaped shows anything as the one line of text that it is.
func escaped(plain string) markdown { return markdown(inert.Replace(disarm(backend.Printable(plain)))) }

// text is escaped, and cut to fit a cell.
func text(plain string) markdown {
	if plain = strings.TrimSpace(plain); utf8.RuneCountInString(plain) > longestCell {
		plain = string([]rune(plain)[:longestCell]) + "…"
	}
	return escaped(backend.OrAbsent(plain))
}

// quoted is a command inside a message.
var quoted = regexp.MustCompile("(?:^| )`([^`]+)`")

// advice is a message that says what to do. It is never cut, and its commands can be copied.
func advice(message string) (shown markdown) {
	message, done := backend.OrAbsent(message), 0
	for _, at := range quoted.FindAllStringSubmatchIndex(message, -1) {
		shown, done = shown+escaped(message[done:at[2]-1])+code(message[at[2]:at[3]]), at[1]
	}
	return shown + escaped(message[done:])
}

// code is a command to copy. One that a table or a chat would take for more than text is shown as text.
func code(command string) markdown {
	if strings.ContainsAny(command, "`|<") || command != disarm(backend.Printable(command)) {
		return escaped(command)
	}
	return markdown("`" + command + "`")
}

// page is a document in the making.
type page struct {
	strings.Builder
	now time.Time
}

// paragraph takes a format of our own, and values that are markdown or numbers.
func (p *page) paragraph(format string, args ...any) { fmt.Fprintf(p, format+"\n\n", args...) }

func (p *page) done() string { return strings.TrimSuffix(p.String(), "\n") }

// table shows the first of some items, and then counts the rest and gives the command that lists them.
func table[T any](p *page, titles string, items []T, rest string, row func(T) []markdown) {
	fmt.Fprintf(p, "| %s |\n|%s\n", titles, strings.Repeat("---|", strings.Count(titles, "|")+1))
	for _, item := range items[:min(len(items), rowsShown)] {
		for _, cell := range row(item) {
			fmt.Fprintf(p, "| %s ", cell)
		}
		p.WriteString("|\n")
	}
	p.WriteString("\n")
	if len(items) > rowsShown {
		p.paragraph("%d more not shown: %s", len(items)-rowsShown, code(rest))
	}
}

// when words a time with its zone, and without a year that is this one.
func (p *page) when(at time.Time) string {
	switch at = at.In(p.now.Location()); {
	case at.IsZero():
		return backend.Absent
	case at.Year() == p.now.Year():
		return at.Format("Mon 2 Jan 15:04 MST")
	}
	return backend.Zoned(at)
}

// dotted joins the parts that are not empty, and not repeats.
func dotted(parts ...string) string {
	return strings.Join(slices.Compact(slices.DeleteFunc(parts, func(part string) bool { return part == "" })), " · ")
}
