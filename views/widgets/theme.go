package widgets

import (
	"fmt"
	"regexp"
	"strings"

	"charm.land/bubbles/v2/progress"
	"charm.land/bubbles/v2/spinner"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"pooldeck/backend"
	"pooldeck/themes"
)

// Style is a Lip Gloss style that takes only clean text. Lip Gloss works out its
// escape sequence once, since a frame has hundreds of cells and Render is slow.
type Style struct{ start, boldStart string }

func newStyle(style lipgloss.Style) Style {
	start, _, _ := strings.Cut(style.Render("x"), "x")
	boldStart, _, _ := strings.Cut(style.Bold(true).Render("x"), "x")
	return Style{start, boldStart}
}

// Bold is s in bold.
func (s Style) Bold() Style { return Style{s.boldStart, s.boldStart} }

// Text cleans a string, and styles it.
func (s Style) Text(raw string) Text { return s.around(Clean(raw)) }

// Textf is Text for a format.
func (s Style) Textf(format string, args ...any) Text { return s.Text(fmt.Sprintf(format, args...)) }

// Restyle is a text in this style alone.
func (s Style) Restyle(text Text) Text { return s.around(Text{text.String(), text.width}) }

func (s Style) around(text Text) Text {
	if s.start == "" || text.width == 0 {
		return text
	}
	return Text{s.start + text.styled + ansi.ResetStyle, text.width}
}

// Theme draws with the styles of one terminal. It is never changed.
type Theme struct {
	Plain, Muted, Border, Accent, OK, Warning, Failing, Busy, Suspended Style
	// Tab is the name of the open pane.
	Tab Style

	roles  themes.Styles
	byRole []Style
	// cellBars has the bars that most rows of the table show, drawn once for the same reason as a Style is.
	cellBars map[bar]Text
	ascii    bool
}

// NewTheme makes a theme. With ascii, it draws frames and symbols in ASCII.
func NewTheme(roles themes.Styles, ascii bool) *Theme {
	t := &Theme{roles: roles, ascii: ascii, Tab: newStyle(roles[themes.Accent].Underline(true)).Bold()}
	t.byRole, t.cellBars = backend.Map(roles[:], newStyle), map[bar]Text{}
	t.Plain, t.Muted, t.Border, t.Accent = t.Of(themes.Text), t.Of(themes.Muted), t.Of(themes.Border), t.Of(themes.Accent)
	t.OK, t.Warning, t.Failing = t.Of(themes.OK), t.Of(themes.Warning), t.Of(themes.Failing)
	t.Busy, t.Suspended = t.Of(themes.Busy), t.Of(themes.Suspended)
	for _, role := range []themes.Role{themes.OK, themes.Warning, themes.Failing} {
		for width := 4; width <= 8; width++ {
			for filled := range width + 1 {
				t.cellBars[bar{role, filled, width}] = t.drawBar(bar{role, filled, width})
			}
		}
	}
	return t
}

// Of is the style of a role.
func (t *Theme) Of(role themes.Role) Style { return t.byRole[role] }

// Badge is a word on a coloured ground.
func (t *Theme) Badge(role themes.Role, word string) Text {
	return rendered(t.roles[role].Bold(true).Reverse(true).Padding(0, 1).Render(Clean(word).styled))
}

var styleSequence = regexp.MustCompile(`\x1b\[[0-9;:]+m`)

// Selected is a text as the cursor's row.
func (t *Theme) Selected(text Text) Text {
	selection := t.Of(themes.Selection)
	if t.roles[themes.Selection].GetReverse() {
		// Reversed, each colour would be a ground of its own. Only bold stays, which Lip Gloss puts first.
		text.styled = styleSequence.ReplaceAllStringFunc(text.styled, func(sequence string) string {
			if strings.HasPrefix(sequence, "\x1b[1;") || sequence == "\x1b[1m" {
				return selection.boldStart
			}
			return ""
		})
	}
	// Each style within ends with a reset, which would end the ground too.
	return selection.around(Text{strings.ReplaceAll(text.styled, ansi.ResetStyle, ansi.ResetStyle+selection.start), text.width})
}

type bar struct {
	role          themes.Role
	filled, width int
}

// Gauge is a bar, filled as far as part is of whole. It is only empty at nothing and only full at everything.
func (t *Theme) Gauge(role themes.Role, part, whole, width int) Text {
	wanted := bar{role, 0, max(width, 1)}
	switch {
	case part > 0 && part >= whole:
		wanted.filled = width
	case part > 0:
		wanted.filled = min(max((2*part*width+whole)/(2*whole), 1), width-1)
	}
	if drawn, ok := t.cellBars[wanted]; ok {
		return drawn
	}
	return t.drawBar(wanted)
}

// drawBar styles the two parts itself: a progress bar takes only colours, and a role may be faint instead.
func (t *Theme) drawBar(b bar) Text {
	model := progress.Model{Full: '■', Empty: '□'}
	model.SetWidth(b.width)
	cells := model.ViewAs(float64(b.filled) / float64(b.width))
	full := strings.TrimRight(cells, "□")
	return t.Of(b.role).Text(full).With(t.Border.Text(cells[len(full):]))
}

// Spinner is a spinner as it now stands.
func (t *Theme) Spinner(model spinner.Model) Text { return t.Busy.Text(model.View()) }

// Each glyph has a stand-in of the same width, so that nothing moves.
var toASCII = strings.NewReplacer(
	"╭", "+", "╮", "+", "╰", "+", "╯", "+", "─", "-", "│", "|", "┃", "#", "├", "+", "┤", "|",
	"▸", ">", "◆", "*", "●", "o", "▲", "!", "✖", "x", "✔", "+", "◐", "~", "◓", `\`, "◑", "|", "◒", "/", "◌", "z", "○", ".", "◇", "?",
	"■", "#", "□", ".", "█", "#", "░", ".", "━", "=", "╌", "-", "┏", "+", "┓", "+", "┗", "+", "┛", "+",
	"…", "~", "–", "-", "—", "-", "·", "-", "→", ">", "←", "<", "↑", "^", "↓", "v", "‹", "<", "›", ">",
	"•", "*", "≠", "!", "≤", "<", "≥", ">", "×", "x", "“", `"`, "”", `"`, "’", "'", "\ufffd", "?",
)

// Frame is lines as Bubble Tea takes them.
func (t *Theme) Frame(lines []Text) string {
	if t.ascii {
		return toASCII.Replace(block(lines))
	}
	return block(lines)
}
