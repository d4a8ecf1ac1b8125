package views

import (
	"strings"

	"pooldeck/backend"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

const (
	tabGap = " │ "
	// From this width, a pane's tabs fit beside its title, and it has two columns.
	wide = 120
)

// layout is where things were last drawn, for the mouse.
type layout struct{ tableHeight, tabsX, tabsY int }

func (b *browser[K, R]) View(width, height int) []term.Line {
	row, ok := b.table.Current()
	b.drawn = layout{tabsY: -1}
	switch {
	case !ok:
		b.drawn.tableHeight = height
		return b.tableBox(width, height)
	case b.enlarged:
		return b.paneBox(row, width, height)
	}
	// A short table leaves its room to the pane.
	rows := b.table.Shown()
	if b.typing {
		rows = b.table.Total()
	}
	b.drawn.tableHeight = min(height-min(max(height*2/5, 5), max(height/4, 11)), max(rows+3, height/4))
	return append(b.tableBox(width, b.drawn.tableHeight), b.paneBox(row, width, height-b.drawn.tableHeight)...)
}

func (b *browser[K, R]) tableBox(width, height int) []term.Line {
	box := term.Box{Edge: term.Border, Flush: true, Title: b.title(width), BottomLeft: b.world.sourceNews()}
	if box.Title.Width()+b.summary.Width()+9 <= width {
		box.TopRight = b.summary
	}
	if b.table.Shown() == 0 {
		return box.Draw(b.nothing(width-2, height-2), width, height)
	}
	body := b.table.View(width-2, height-2, true)
	box.Scroll = b.table.Scroll()
	box.BottomRight = term.Muted.Linef("%d/%d", b.table.Cursor()+1, b.table.Shown())
	return box.Draw(body, width, height)
}

func (b *browser[K, R]) title(width int) term.Line {
	count := backend.Counted(b.table.Total(), b.noun)
	parts := []term.Line{term.Plain.Bold().Line(count)}
	if shown := b.table.Shown(); shown != b.table.Total() {
		parts[0] = term.Plain.Bold().Linef("%d of %s", shown, count)
	}
	if marks := b.table.Marks(); marks > 0 {
		parts = append(parts, term.Accent.Linef("◆ %d marked", marks))
	}
	if b.scope != nil {
		parts = append(parts, term.Accent.Line("in "+b.scopeName))
	}
	if b.onlyTroubled {
		parts = append(parts, term.Warning.Line("needing attention"))
	}
	if b.typing || b.query.Value() != "" {
		room := width - term.Join(dot, parts...).Width() - 12
		parts = append(parts, term.Accent.Bold().Line("/ ").With(b.query.View(max(room, 8), b.typing)...))
	}
	return term.Join(dot, parts...)
}

func (b *browser[K, R]) nothing(width, height int) []term.Line {
	page := term.Page{Width: min(width-4, 70)}
	if b.table.Total() == 0 {
		b.empty(&page)
	} else {
		page.Add(term.Plain.Spanf("No %s matches.", b.noun))
		page.Add(b.world.hint(keymap.Back, "shows them all").line()...)
	}
	widest := 0
	for _, line := range page.Lines {
		widest = max(widest, line.Width())
	}
	lines := make([]term.Line, max(height-len(page.Lines), 0)*2/5)
	for _, line := range page.Lines {
		lines = append(lines, line.Fit(widest).Centred(width))
	}
	return lines
}

func (b *browser[K, R]) paneBox(row R, width, height int) []term.Line {
	if key := b.table.Key(row); key != b.scrolled {
		b.scrolled, b.scroll = key, term.Scroll{}
	}
	page := term.Page{Width: width - term.BoxMargin}
	b.panes[b.pane].draw(&page, row, height-2)
	body := b.scroll.Window(page.Lines, height-2)

	box, tabs, room := term.Box{Edge: term.Border, Scroll: b.scroll}, b.tabs(), width-6
	if width >= wide {
		box.TopRight, room = tabs, room-tabs.Width()-3
		b.drawn.tabsX, b.drawn.tabsY = width-3-tabs.Width(), b.drawn.tableHeight
	} else {
		box.BottomLeft = tabs
		b.drawn.tabsX, b.drawn.tabsY = 3, b.drawn.tableHeight+height-1
	}
	name, badge := b.heading(row)
	box.Title = term.Join(term.Space(1), name.ClipStart(room-badge.Width()-1), badge)
	if b.enlarged {
		box.Edge = term.Accent
	} else if b.scroll.Below() > 0 {
		box.BottomRight = b.world.hint(keymap.ScrollDown, "more").line()
	}
	return box.Draw(body, width, height)
}

func (b *browser[K, R]) tabs() term.Line {
	if len(b.panes) == 1 {
		return nil
	}
	tabs := make([]term.Line, len(b.panes))
	for i, pane := range b.panes {
		if tabs[i] = term.Muted.Line(pane.name); i == b.pane {
			tabs[i] = term.Accent.Bold().Underlined().Line(pane.name)
		}
	}
	return term.Join(term.Border.Span(tabGap), tabs...)
}

// footer shows a screen's own hints, unless the filter is being typed.
func (b *browser[K, R]) footer(width int, hints ...hint) term.Line {
	switch {
	case b.typing && b.queryErr != nil:
		problem := term.Warning.Line(b.queryErr.Error())
		if _, guess, found := strings.Cut(b.queryErr.Error(), "did you mean"); found && problem.Width() > width {
			return term.Warning.Line("did you mean" + guess)
		}
		return problem
	case b.typing:
		return hintLine(width, []hint{{"enter", "keep"}, {"esc", "clear"}}).
			With(term.Muted.Span("   text  cluster:shop*  health:failing  env=prod  !not"))
	}
	find := b.world.hint(keymap.Filter, "filter")
	if b.enlarged {
		find = b.world.hint(keymap.Back, "back")
	}
	return hintLine(width, hints, find, b.world.hint(keymap.Palette, "commands"), b.world.hint(keymap.Help, "help"))
}
