package views

import (
	"errors"

	"charm.land/bubbles/v2/key"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

const (
	tabGap = " │ "
	// From this width, a pane's tabs fit beside its title, and it has two columns.
	wide = 120
)

// layOut shares the height between the table and the pane, and fills the pane.
func (b *browser[K, R]) layOut() {
	row, ok := b.table.Current()
	if !ok {
		b.tableHeight = b.Height
		return
	}
	// A short table leaves its room to the pane.
	rows := b.table.Shown()
	if b.typing {
		rows = b.table.Total()
	}
	b.tableHeight = min(b.Height-min(max(b.Height*2/5, 5), max(b.Height/4, 11)), max(rows+3, b.Height/4))
	// Even behind an enlarged pane: only the rows in view are kept fresh, and have charts.
	b.table.Resize(b.Width-2, b.tableHeight-2)
	if b.enlarged {
		b.tableHeight = 0
	}
	if key := b.table.Key(row); key != b.paged {
		b.paged, b.pager = key, widgets.Pager{}
	}
	page, height := pageFor(b.Width), b.Height-b.tableHeight-2
	b.panes[b.pane].draw(page, row, height)
	b.pager.Set(page.Lines, page.Width, height)
}

func (b *browser[K, R]) View() (lines []Text) {
	if b.tableHeight > 0 {
		lines = b.tableBox()
	}
	if row, ok := b.table.Current(); ok {
		lines = append(lines, b.paneBox(b.address(row))...)
	}
	return lines
}

func (b *browser[K, R]) tableBox() []Text {
	box := widgets.Box{Edge: themes.Border, Flush: true, Title: b.title(b.Width), BottomLeft: b.sourceProblems(b.sources)}
	if summary := b.counted(b.summary); box.Title.Width()+summary.Width()+9 <= b.Width {
		box.TopRight = summary
	}
	if b.table.Shown() > 0 {
		box.Window, box.BottomRight = b.table.Window(), b.Muted.Textf("%d/%d", b.table.Cursor()+1, b.table.Shown())
	}
	if b.note != nil {
		box.BottomRight = b.dotted(b.note(b.Width-box.BottomLeft.Width()-box.BottomRight.Width()-12), box.BottomRight)
	}
	if b.table.Shown() == 0 {
		return b.Framed(box, widgets.Centred(b.nothing(), b.Width-2, b.Height-2), b.Width, b.Height)
	}
	return b.Framed(box, b.table.View(b.Theme, true), b.Width, b.tableHeight)
}

func (b *browser[K, R]) title(width int) Text {
	count := backend.Counted(b.table.Total(), b.noun)
	parts := []Text{b.Plain.Bold().Text(count)}
	if shown := b.table.Shown(); shown != b.table.Total() {
		parts[0] = b.Plain.Bold().Textf("%d of %s", shown, count)
	}
	if b.about != nil {
		parts = append(parts, b.Muted.Text(b.about()))
	}
	if marks := b.table.Marks(); marks > 0 {
		parts = append(parts, b.Accent.Textf("◆ %d marked", marks))
	}
	if b.scope != nil {
		parts = append(parts, b.Accent.Text("in "+b.scopeName))
	}
	if b.onlyTroubled {
		parts = append(parts, b.Warning.Text("needing attention"))
	}
	if b.typing || b.query.Value() != "" {
		room := width - b.dotted(parts...).Width() - 12
		parts = append(parts, b.Accent.Bold().Text("/ ").With(b.query.View(b.Theme, max(room, 8), b.typing)))
	}
	return b.dotted(parts...)
}

func (b *browser[K, R]) nothing() []Text {
	page := Page{Width: min(b.Width-6, 70)}
	switch {
	case b.table.Total() == 0 && b.empty != nil:
		b.empty(&page)
	case b.table.Total() == 0:
		b.drawNoRows(&page, b.sources, b.setup.ConfigPath)
	default:
		page.Add(b.Plain.Textf("No %s matches.", b.noun))
		page.Add(b.offer(keymap.Back, "shows them all"))
	}
	return page.Lines
}

func (b *browser[K, R]) paneBox(address backend.Address) []Text {
	box, tabs, room := widgets.Box{Edge: themes.Border, Window: b.pager.Window()}, b.tabs(), b.Width-6
	if b.Width >= wide {
		box.TopRight, room = tabs, room-tabs.Width()-3
	} else {
		box.BottomLeft = tabs
	}
	badge := b.guardBadge(b.sources.Named(address.Source))
	box.Title = widgets.Join(widgets.Space(1), b.place(address).ClipStart(room-badge.Width()-1), badge)
	if b.enlarged {
		box.Edge = themes.Accent
	} else if box.Window.Below() > 0 {
		box.BottomRight = b.offer(keymap.ScrollDown, "more")
	}
	return b.Framed(box, b.pager.View(), b.Width, b.Height-b.tableHeight)
}

func (b *browser[K, R]) tabs() Text {
	if len(b.panes) == 1 {
		return blank
	}
	tabs := backend.Map(b.panes, func(each pane[R]) Text { return b.Muted.Text(each.name) })
	tabs[b.pane] = b.Tab.Restyle(tabs[b.pane])
	return widgets.Join(b.Border.Text(tabGap), tabs...)
}

// footer shows a screen's own hints, unless the filter is being typed.
func (b *browser[K, R]) footer(hints ...key.Binding) Text {
	width := b.Width - 2
	switch {
	case b.typing && b.queryErr != nil:
		problem := b.Warning.Text(b.queryErr.Error())
		if fault, ok := errors.AsType[*filter.Error](b.queryErr); ok && fault.Suggestion != "" && problem.Width() > width {
			return b.Warning.Text("did you mean " + fault.Suggestion + "?")
		}
		return problem
	case b.typing:
		return b.Hints(width, nil, saying(keymap.Accept, "keep"), saying(keymap.Cancel, "clear")).
			With(b.Muted.Text("   text  cluster:shop*  health:failing  env=prod  !not"))
	}
	find := b.hint(keymap.Filter, "filter")
	if b.enlarged {
		find = b.hint(keymap.Back, "back")
	}
	return b.Hints(width, hints, find, b.hint(keymap.Palette, "commands"), b.hint(keymap.Help, "help"))
}
