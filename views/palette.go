package views

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pooldeck/internal/term"
	"pooldeck/keymap"
)

const paletteRows = 12

type palette struct {
	frame
	world   *World
	whyNot  func(keymap.Action) string
	query   term.Input
	matches []keymap.Binding
	cursor  int
}

// NewPalette finds an action by name. whyNot gives the reason that one cannot be done just now, or "".
func NewPalette(w *World, whyNot func(keymap.Action) string) Dialog {
	p := &palette{world: w, whyNot: whyNot, query: term.Input{Placeholder: "type a command"}}
	p.search()
	return p
}

// closeness is lower for a better match, and negative for none.
func closeness(binding keymap.Binding, query string) int {
	name := string(binding.Action)
	absent := func(word string) bool { return !strings.Contains(name+" "+strings.ToLower(binding.Help), word) }
	switch {
	case binding.Group == keymap.Movement || binding.Action == keymap.Palette:
		return -1
	case name == query:
		return 0
	case strings.HasPrefix(name, query):
		return 1
	case slices.ContainsFunc(strings.Fields(query), absent):
		return -1
	}
	return 2
}

func (p *palette) search() {
	query := strings.ToLower(strings.TrimSpace(p.query.Value()))
	p.matches = slices.DeleteFunc(p.world.Keys.Bindings(), func(b keymap.Binding) bool { return closeness(b, query) < 0 })
	slices.SortStableFunc(p.matches, func(a, b keymap.Binding) int { return closeness(a, query) - closeness(b, query) })
	p.cursor = 0
}

func (p *palette) Wheel(lines int) { p.cursor = max(min(p.cursor+lines, len(p.matches)-1), 0) }

func (p *palette) Paste(text string) {
	p.query.Paste(text)
	p.search()
}

func (p *palette) Key(key tea.KeyPressMsg) Intent {
	switch key.String() {
	case "esc":
		return Close{}
	case "enter":
		if len(p.matches) > 0 {
			return Do{p.matches[p.cursor].Action}
		}
	case "up", "shift+tab", "ctrl+p":
		p.Wheel(-1)
	case "down", "tab", "ctrl+n":
		p.Wheel(1)
	default:
		if p.query.Key(key) {
			p.search()
		}
	}
	return nil
}

func (p *palette) View(width, height int) []term.Line {
	width = dialogWidth(68, width)
	inner, rows := width-term.BoxMargin, max(min(paletteRows, height-4), 1)
	var list []term.Line
	for i, binding := range p.matches {
		name, about := term.Plain.Bold().Line(string(binding.Action)), binding.Help
		if reason := p.whyNot(binding.Action); reason != "" {
			name, about = name.In(term.Muted), "– "+reason
		}
		var key term.Line
		if len(binding.Keys) > 0 {
			key = term.Accent.Bold().Line(binding.Keys[0])
		}
		list = append(list, pointed(term.Spread(name.Fit(12).With(term.Muted.Span(about)), key, inner-2), i == p.cursor))
	}
	if len(list) == 0 {
		list = append(list, term.Muted.Line("No command matches."))
	}
	p.scroll.Reveal(p.cursor, rows)
	body := append([]term.Line{term.Accent.Bold().Line(": ").With(p.query.View(inner-2, true)...), term.Rule(inner)}, p.scroll.Window(list, rows)...)
	hints := hintLine(inner, []hint{{"enter", "run"}, {"↑↓", "choose"}, {"esc", "close"}})
	return term.Box{Edge: term.Accent, Title: title("Commands"), BottomLeft: hints, Scroll: p.scroll}.Draw(body, width, rows+4)
}

// pointed is a line of a list, with or without the cursor.
func pointed(line term.Line, cursor bool) term.Line {
	if cursor {
		return term.Accent.Bold().Line("▸ ").With(line...).Selected()
	}
	return indent.With(line...)
}
