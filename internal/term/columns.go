package term

// gutter holds the cursor and the mark.
const gutter = 2

// Column is one column of a [Table]. It has Text, Cell or both.
type Column[R any] struct {
	Title string
	// Text is what the column is measured and sorted by and, without Cell, shows.
	Text  func(R) string
	Style Style
	Cell  func(row R, width int) Line
	// Rank, if set, sorts in place of Text.
	Rank func(R) int
	// A column is squeezed no further than Least, and takes no more than Most
	// while others lack room. One without Text asks for Most.
	Least, Most int
	// Prefers is a width that the column keeps while less useful ones can be left out.
	Prefers int
	// Columns are left out from the highest Drop down. At 0, one always stays.
	Drop  int
	Right bool
	// Fills gives the column whatever room is left over.
	Fills bool
}

func (c Column[R]) sortable() bool { return c.Rank != nil || c.Text != nil }

// measure finds the width that each column needs. It reads each row once, and
// no text that has too few bytes to be the widest: a large fleet does not fit the processor's cache.
func (t *Table[K, R]) measure() {
	t.needs = make([]int, len(t.Columns))
	for i, column := range t.Columns {
		if t.needs[i] = Width(column.Title); column.sortable() {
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
					t.needs[i] = max(t.needs[i], Width(text))
				}
			}
		}
	}
}

// arrange drops columns until the rest fit when squeezed, then shares out what is spare.
func (t *Table[K, R]) arrange(width int) (gap int) {
	t.widths, gap = make([]int, len(t.Columns)), 2
	if width < 100 {
		gap = 1
	}
	spare := width - gutter - 1 + gap
	for i, column := range t.Columns {
		if t.widths[i] = t.needs[i]; column.Least > 0 {
			t.widths[i] = min(t.needs[i], max(column.Least, column.Prefers))
		}
		spare -= t.widths[i] + gap
	}
	for i := t.leastUseful(); spare < 0 && i >= 0; i = t.leastUseful() {
		if column, squeezed := t.Columns[i], t.widths[i]+spare; column.Prefers > 0 && squeezed >= column.Least {
			spare, t.widths[i] = 0, squeezed
		} else {
			spare, t.widths[i] = spare+t.widths[i]+gap, 0
		}
	}
	spare = t.widen(spare, func(i int) bool { return t.widths[i] < min(t.needs[i], t.Columns[i].Most) })
	spare = t.widen(spare, func(i int) bool { return t.widths[i] < t.needs[i] })
	t.widen(spare, func(i int) bool { return t.Columns[i].Fills })
	return gap
}

func (t *Table[K, R]) leastUseful() int {
	found := -1
	for i, column := range t.Columns {
		if t.widths[i] > 0 && column.Drop > 0 && (found < 0 || column.Drop > t.Columns[found].Drop) {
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
func (t *Table[K, R]) View(width, height int, focused bool) []Line {
	if t.needs == nil {
		t.measure()
	}
	gap := Space(t.arrange(width))
	t.scroll.Reveal(t.cursor, max(height-1, 1))
	t.scroll.resize(len(t.shown), height-1)
	lines := append(make([]Line, 0, max(height, 1)), t.heading(gap, width))
	for at, i := range t.window() {
		line := t.row(i, gap, width)
		if focused && t.scroll.top+at == t.cursor {
			line[0] = Accent.Bold().Span("▸")
			line = line.Selected()
		}
		lines = append(lines, line)
	}
	return lines
}

func (t *Table[K, R]) heading(gap Span, width int) Line {
	return t.cells(Space(1), gap, width, func(i int) Line {
		column := t.Columns[i]
		switch {
		case i != t.SortBy || !column.sortable():
			return Muted.Bold().Line(column.Title)
		case t.Reversed:
			return Accent.Bold().Line(column.Title + "↓")
		}
		return Accent.Bold().Line(column.Title + "↑")
	})
}

func (t *Table[K, R]) row(index int, gap Span, width int) Line {
	row, mark := t.rows[index], Space(1)
	if t.marked[index] {
		mark = Accent.Span("◆")
	}
	dim := t.Dim != nil && t.Dim(row)
	return t.cells(mark, gap, width, func(i int) Line {
		var cell Line
		if column := &t.Columns[i]; column.Cell != nil {
			cell = column.Cell(row, t.widths[i])
		} else {
			cell = column.Style.Line(column.Text(row))
		}
		if dim {
			return cell.In(Muted)
		}
		return cell
	})
}

// cells joins the blanks between two cells into one span, which halves a frame's garbage.
func (t *Table[K, R]) cells(mark, gap Span, width int, cellOf func(column int) Line) Line {
	line, blanks := append(make(Line, 0, 2*len(t.widths)+8), Space(1), mark), 0
	for i, room := range t.widths {
		if room == 0 {
			continue
		}
		cell := cellOf(i).Clip(room)
		spare := room - cell.Width()
		if t.Columns[i].Right {
			blanks, spare = blanks+spare, 0
		}
		line, blanks = append(append(line, Space(blanks)), cell...), spare+gap.width
	}
	return append(line, Space(width-line.Width())).Clip(width)
}
