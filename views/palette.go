package views

import (
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"pooldeck/backend/fleet"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

const paletteRows, paletteWidth, paletteNames = 12, 78, 12

type palette struct {
	frame
	whyNot   map[keymap.Action]string
	commands []keymap.Binding
	snapshot *fleet.Snapshot
	query    widgets.Input
	matches  []paletteEntry
	cursor   int
}

// NewPalette finds an action, a cluster or a pool by name. whyNot has the reasons that some actions cannot be done just now.
func NewPalette(bindings []keymap.Binding, whyNot map[keymap.Action]string) Dialog {
	commands := slices.DeleteFunc(bindings, func(b keymap.Binding) bool { return b.Group == keymap.Movement || b.Action == keymap.Palette })
	p := &palette{whyNot: whyNot, commands: commands, query: widgets.NewInput("", "type a command, a cluster or a pool")}
	p.search()
	return p
}

func (p *palette) search() {
	p.matches, p.cursor = findEntries(p.query.Value(), p.commands, p.snapshot), 0
}

// follow searches a new snapshot. A cursor that was moved stays on its entry.
func (p *palette) follow(snapshot *fleet.Snapshot) {
	before, cursor := p.matches, p.cursor
	p.snapshot = snapshot
	p.search()
	if cursor > 0 {
		chosen := before[cursor]
		p.move(slices.IndexFunc(p.matches, func(entry paletteEntry) bool { return entry.command == chosen.command && entry.place == chosen.place }))
	}
}

func (p *palette) rows() int { return min(paletteRows, p.Height-4) }

func (p *palette) move(by int) { p.cursor = max(min(p.cursor+by, len(p.matches)-1), 0) }

func (p *palette) Update(msg tea.Msg) tea.Cmd {
	defer p.layOut()
	switch msg := msg.(type) {
	case Env:
		p.Env = msg
	case FleetChanged:
		p.follow(msg.Snapshot)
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
			if command := p.matches[p.cursor].command; command != nil {
				return ask(Run{command.Action})
			}
			return ask(Jump{p.matches[p.cursor].place})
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

func (p *palette) commandLine(command *keymap.Binding, width int) Text {
	name, about := p.Plain.Bold().Text(string(command.Action)), command.Help().Desc
	if reason := p.whyNot[command.Action]; reason != "" {
		name, about = p.Muted.Restyle(name), "– "+reason
	}
	var firstKey Text
	if len(command.Keys()) > 0 {
		firstKey = p.Accent.Bold().Text(command.Keys()[0])
	}
	return widgets.Spread(name.Fit(paletteNames).With(p.Muted.Text(about)), firstKey, width)
}

// placeLine has the whole address, which tells apart those of one name.
func (p *palette) placeLine(entry paletteEntry, width int) Text {
	kind, health := p.Muted.Text("pool"), p.state(entry.state)
	if entry.place.Pool == "" {
		kind = p.Muted.Text("cluster")
	}
	return widgets.Spread(kind.Fit(paletteNames).With(p.place(entry.place.Address).ClipStart(width-paletteNames-health.Width()-1)), health, width)
}

func (p *palette) layOut() {
	list := pageFor(p.fitted(paletteWidth))
	for i, entry := range p.matches {
		var line Text
		switch {
		case max(i-p.cursor, p.cursor-i) >= p.rows(): // out of view, and there may be hundreds
		case entry.command != nil:
			line = p.commandLine(entry.command, list.Width-2)
		default:
			line = p.placeLine(entry, list.Width-2)
		}
		if i == p.cursor {
			list.Line(p.Selected(p.pointer().With(line)))
		} else {
			list.Line(indent.With(line))
		}
	}
	if len(p.matches) == 0 {
		list.Line(p.Muted.Text("No command, cluster or pool matches."))
	}
	p.pager.Set(list.Lines, list.Width, p.rows())
	p.pager.Reveal(p.cursor)
}

func (p *palette) View() []Text {
	width := p.fitted(paletteWidth)
	inner := width - widgets.BoxMargin
	body := append([]Text{p.labelled(p.Accent.Bold().Text(": "), &p.query, inner, true), p.Rule(inner)}, p.pager.View()...)
	does := "run"
	if len(p.matches) > 0 && p.matches[p.cursor].command == nil {
		does = "go there"
	}
	hints := p.Hints(inner, []key.Binding{saying(keymap.Accept, does), saying(keymap.Arrows, "choose"), saying(keymap.Cancel, "close")})
	box := widgets.Box{Edge: themes.Accent, Title: p.Plain.Bold().Text("Commands"), BottomLeft: hints, Window: p.pager.Window()}
	return p.Framed(box, body, width, p.rows()+4)
}
