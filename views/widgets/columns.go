package widgets

import "pooldeck/themes"

// gutter holds the cursor and the mark.
const gutter = 2

// Column is one column of a [Table]. It has Text, Cell or both.
type Column[R any] struct {
	Title string
	// Text is what the column is measured and sorted by and, without Cell, shows.
	Text func(R) string
	Role themes.Role
	Bold bool
	Cell func(row R, width int) Text
	// Rank, if set, sorts in place of Text.
	Rank func(R) int
	// A column is squeezed no further than Least, and takes no more than Most
	// while others lack room. One without Text asks for Most.
	Least, Most int
	// Prefers is a width that the column keeps while less useful ones can be left out.
	Prefers int
	// Columns are left out from the highest Drop down. At 0, one always stays.
	Drop int
	// Summoned lets sorting reach the column where it is left out, and then keeps it.
	Summoned bool
	Right    bool
	// Fills gives the column whatever room is left over.
	Fills bool
}

func (c Column[R]) sortable() bool { return c.Rank != nil || c.Text != nil }

// measure finds the width that each column needs. It reads each row once, and
// no text that has too few bytes to be the widest: a large fleet does not fit the processor's cache.
func (t *Table[K, R]) measure() {
	t.needs = make([]int, len(t.Columns))
	for i, column := range t.Columns {
		t.needs[i] = Clean(column.Title).width
		if column.sortable() {
			t.needs[i]++ // the arrow
		}
		if column.Text == nil {
			t.needs[i] = max(t.needs[i], column.Most)
		}
	}
	for _, row := range t.rows {
		for i := range t.Columns {
			if textOf := t.Columns[i].Text; textOf != nil {
				if text := textOf(row); len(text) > t.needs[i] {
					t.needs[i] = max(t.needs[i], Clean(text).width)
				}
			}
		}
	}
}

// arrange drops columns until the rest fit when squeezed, then shares out what is spare.
func (t *Table[K, R]) arrange() {
	t.widths, t.gap = make([]int, len(t.Columns)), 2
	if t.width < 120 {
		t.gap = 1
	}
	spare := t.width - gutter - 1 + t.gap
	for i, column := range t.Columns {
		t.widths[i] = t.needs[i]
		if column.Least > 0 {
			t.widths[i] = min(t.needs[i], max(column.Least, column.Prefers))
		}
		if i == t.SortBy && column.sortable() {
			t.widths[i] = max(t.widths[i], Clean(column.Title).width+1) // the arrow
		}
		spare -= t.widths[i] + t.gap
	}
	for i := t.leastUseful(); spare < 0 && i >= 0; i = t.leastUseful() {
		if column, squeezed := t.Columns[i], t.widths[i]+spare; column.Prefers > 0 && squeezed >= column.Least {
			spare, t.widths[i] = 0, squeezed
		} else {
			spare, t.widths[i] = spare+t.widths[i]+t.gap, 0
		}
	}
	spare = t.widen(spare, func(i int) bool { return t.widths[i] < min(t.needs[i], t.Columns[i].Most) })
	spare = t.widen(spare, func(i int) bool { return t.widths[i] < t.needs[i] })
	t.widen(spare, func(i int) bool { return t.Columns[i].Fills })
}

func (t *Table[K, R]) leastUseful() int {
	found := -1
	for i, column := range t.Columns {
		if t.widths[i] > 0 && column.Drop > 0 && (!column.Summoned || i != t.SortBy) && (found < 0 || column.Drop > t.Columns[found].Drop) {
			found = i
		}
	}
	return found
}

func (t *Table[K, R]) widen(spare int, wants func(column int) bool) int {
	for before := -1; spare > 0 && spare != before; {
		before = spare
		for i := range t.widths {
			if spare > 0 && t.widths[i] > 0 && wants(i) {
				t.widths[i]++
				spare--
			}
		}
	}
	return spare
}

// View draws the heading and the rows that fit under it. Without focus there is no cursor.
func (t *Table[K, R]) View(theme *Theme, focused bool) []Text {
	lines := append(make([]Text, 0, t.height+1), t.cells(Space(gutter), func(i int) Text {
		column := t.Columns[i]
		switch {
		case i != t.SortBy || !column.sortable():
			return theme.Muted.Bold().Text(column.Title)
		case t.Reversed:
			return theme.Accent.Bold().Text(column.Title + "↓")
		}
		return theme.Accent.Bold().Text(column.Title + "↑")
	}))
	for at, i := range t.visible() {
		lines = append(lines, t.row(theme, i, focused && t.top+at == t.cursor))
	}
	return lines
}

func (t *Table[K, R]) row(theme *Theme, index int, current bool) Text {
	row, cursor, mark := t.rows[index], Space(1), Space(1)
	if current {
		cursor = theme.Accent.Bold().Text("▸")
	}
	if t.marked[index] {
		mark = theme.Accent.Text("◆")
	}
	line := t.cells(cursor.With(mark), func(i int) Text {
		var cell Text
		switch column := &t.Columns[i]; {
		case column.Cell != nil:
			cell = column.Cell(row, t.widths[i])
		case column.Bold:
			cell = theme.Of(column.Role).Bold().Text(column.Text(row))
		default:
			cell = theme.Of(column.Role).Text(column.Text(row))
		}
		if t.Dim != nil && t.Dim(row) {
			return theme.Muted.Restyle(cell)
		}
		return cell
	})
	if current {
		return theme.Selected(line)
	}
	return line
}

func (t *Table[K, R]) cells(lead Text, cellOf func(column int) Text) Text {
	parts, at, used := append(make([]Text, 0, 32), lead), gutter, gutter
	for i, room := range t.widths {
		if room == 0 {
			continue
		}
		cell, start := cellOf(i).Clip(room), at
		if t.Columns[i].Right {
			start += room - cell.width
		}
		parts = append(parts, Space(start-used), cell)
		at, used = at+room+t.gap, start+cell.width
	}
	return Join(Text{}, append(parts, Space(t.width-used))...).Clip(t.width)
}
