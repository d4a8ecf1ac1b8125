package views

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/sahilm/fuzzy"

	"pooldeck/backend"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

const paletteRows = 12

type palette struct {
	frame
	whyNot   map[keymap.Action]string
	commands []keymap.Binding
	query    widgets.Input
	matches  []keymap.Binding
	cursor   int
}

// NewPalette finds an action by name. whyNot has the reasons that some cannot be done just now.
func NewPalette(bindings []keymap.Binding, whyNot map[keymap.Action]string) Dialog {
	commands := slices.DeleteFunc(bindings, func(b keymap.Binding) bool { return b.Group == keymap.Movement || b.Action == keymap.Palette })
	return &palette{whyNot: whyNot, commands: commands, matches: commands, query: widgets.NewInput("", "type a command")}
}

// search ranks the exact name first, then names that start so, then commands
// that have every word in their name or help, and last the names that match fuzzily.
func (p *palette) search() {
	query := strings.ToLower(strings.TrimSpace(p.query.Value()))
	var exact, starting, worded, others []keymap.Binding
	for _, command := range p.commands {
		name := string(command.Action)
		absent := func(word string) bool { return !strings.Contains(name+" "+strings.ToLower(command.Help().Desc), word) }
		switch {
		case name == query:
			exact = append(exact, command)
		case strings.HasPrefix(name, query):
			starting = append(starting, command)
		case !slices.ContainsFunc(strings.Fields(query), absent):
			worded = append(worded, command)
		default:
			others = append(others, command)
		}
	}
	names := backend.Map(others, func(command keymap.Binding) string { return string(command.Action) })
	loose := backend.Map(fuzzy.Find(query, names), func(match fuzzy.Match) keymap.Binding { return others[match.Index] })
	p.matches, p.cursor = slices.Concat(exact, starting, worded, loose), 0
}

func (p *palette) rows() int { return min(paletteRows, p.Height-4) }

func (p *palette) move(by int) { p.cursor = max(min(p.cursor+by, len(p.matches)-1), 0) }

func (p *palette) Update(msg tea.Msg) tea.Cmd {
	defer p.layOut()
	switch msg := msg.(type) {
	case Env:
		p.Env = msg
	case Wheel:
		p.move(msg.Lines)
	case tea.PasteMsg:
		p.query.Update(msg)
		p.search()
	case Key:
		switch {
		case key.Matches(msg, keymap.Cancel):
			return ask(Close{})
		case key.Matches(msg, keymap.Accept) && len(p.matches) > 0:
			return ask(Run{p.matches[p.cursor].Action})
		case key.Matches(msg, keymap.Previous, keymap.PreviousCommand):
			p.move(-1)
		case key.Matches(msg, keymap.Next, keymap.NextCommand):
			p.move(1)
		case p.query.Update(msg.KeyPressMsg):
			p.search()
		}
	}
	return nil
}

func (p *palette) layOut() {
	list := pageFor(p.fitted(68))
	for i, command := range p.matches {
		name, about := p.Plain.Bold().Text(string(command.Action)), command.Help().Desc
		if reason := p.whyNot[command.Action]; reason != "" {
			name, about = p.Muted.Restyle(name), "– "+reason
		}
		var firstKey Text
		if len(command.Keys()) > 0 {
			firstKey = p.Accent.Bold().Text(command.Keys()[0])
		}
		line := widgets.Spread(name.Fit(12).With(p.Muted.Text(about)), firstKey, list.Width-2)
		if i == p.cursor {
			list.Line(p.Selected(p.pointer().With(line)))
		} else {
			list.Line(indent.With(line))
		}
	}
	if len(p.matches) == 0 {
		list.Line(p.Muted.Text("No command matches."))
	}
	p.pager.Set(list.Lines, list.Width, p.rows())
	p.pager.Reveal(p.cursor)
}

func (p *palette) View() []Text {
	width := p.fitted(68)
	inner := width - widgets.BoxMargin
	body := append([]Text{p.labelled(p.Accent.Bold().Text(": "), &p.query, inner, true), p.Rule(inner)}, p.pager.View()...)
	hints := p.Hints(inner, []key.Binding{saying(keymap.Accept, "run"), saying(keymap.Arrows, "choose"), saying(keymap.Cancel, "close")})
	box := widgets.Box{Edge: themes.Accent, Title: p.Plain.Bold().Text("Commands"), BottomLeft: hints, Window: p.pager.Window()}
	return p.Framed(box, body, width, p.rows()+4)
}
