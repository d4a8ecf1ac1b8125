package views

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"pooldeck/internal/term"
	"pooldeck/keymap"
)

const helpColumn = 52

type help struct {
	frame
	world *World
}

// NewHelp lists every key.
func NewHelp(w *World) Dialog { return &help{world: w} }

func (h *help) Key(key tea.KeyPressMsg) Intent {
	action := h.world.Keys.Pressed(key)
	if h.world.closes(key) || action == keymap.Help {
		return Close{}
	}
	h.scroll.Move(action)
	return nil
}

func (h *help) groups() (groups [][]term.Line, lines int) {
	last := ""
	for _, binding := range h.world.Keys.Bindings() {
		if binding.Group != last {
			groups, last = append(groups, []term.Line{title(binding.Group)}), binding.Group
			lines += 2
		}
		keys := strings.Join(binding.Keys, " ")
		if keys == "" {
			keys = h.world.Keys.Key(binding.Action)
		}
		line := term.Accent.Bold().Line(keys)
		line = line.Fit(max(line.Width(), 10)).With(term.Space(1), term.Plain.Span(binding.Help))
		groups[len(groups)-1] = append(groups[len(groups)-1], line)
		lines++
	}
	return groups, lines
}

func (h *help) View(width, height int) []term.Line {
	count := max(min((width-6)/helpColumn, 3), 1)
	groups, lines := h.groups()
	columns := []term.Page{{}}
	for _, group := range groups {
		if len(columns) < count && len(columns[len(columns)-1].Lines)+len(group)/2 > lines/count {
			columns = append(columns, term.Page{})
		}
		column := &columns[len(columns)-1]
		column.Gap()
		column.Lines = append(column.Lines, group...)
	}
	var body []term.Line
	for i, column := range columns {
		body = term.Beside(body, i*helpColumn, column.Lines)
	}
	width = dialogWidth(max(len(columns)*helpColumn, 66)+term.BoxMargin, width)
	foot := pageFor(width)
	foot.Add(term.Muted.Span("No single key writes: each change shows its plan first."))
	return h.draw(content{
		edge: term.Accent, heading: heading{verb: "Keys"}, badge: term.Muted.Line(strings.TrimSpace("pooldeck " + h.world.Version)),
		body: body, foot: foot.Lines, hints: []hint{{"↑↓", "scroll"}, {"esc", "close"}},
	}, width, height)
}
