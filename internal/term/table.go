package term

import (
	"slices"

	"pooldeck/keymap"
)

// Table lists rows of type R, which keys of type K identify. Its cursor and
// marks follow the key, whatever happens to the order.
type Table[K comparable, R any] struct {
	Columns []Column[R]
	Key     func(R) K
	// Dim, if set, picks the rows that are drawn as out of date.
	Dim func(R) bool
	// SortBy is an index into Columns. Ties keep the order given to SetRows.
	SortBy   int
	Reversed bool

	rows  []R
	order order
	// shown indexes rows, and marked and kept run beside it, so that no key press has to hash every key.
	shown        []int
	marked, kept []bool
	marks        int
	keep         func(R) bool

	needs  []int // the width that each column's longest cell takes
	widths []int // as last drawn; 0 for a column left out
	cursor int
	scroll Scroll
}

// SetRows replaces the rows. Marks on those that are gone are dropped.
func (t *Table[K, R]) SetRows(rows []R) {
	current, had := t.Current()
	marks := make(map[K]bool, t.marks)
	for i, marked := range t.marked {
		if marked {
			marks[t.Key(t.rows[i])] = true
		}
	}
	t.rows, t.marked, t.kept, t.marks, t.shown = rows, make([]bool, len(rows)), make([]bool, len(rows)), 0, nil
	for i := 0; i < len(rows) && t.marks < len(marks); i++ {
		t.mark(i, marks[t.Key(rows[i])])
	}
	t.measure()
	t.sort()
	if t.Filter(t.keep); had {
		t.GoTo(t.Key(current))
	}
}

// Filter shows only the rows that keep accepts; nil shows all.
func (t *Table[K, R]) Filter(keep func(R) bool) {
	t.keep = keep
	for i, row := range t.rows {
		t.kept[i] = keep == nil || keep(row)
	}
	t.show()
}

// show keeps the cursor on its row, if that is still shown.
func (t *Table[K, R]) show() {
	current := -1
	if t.cursor < len(t.shown) {
		current = t.shown[t.cursor]
	}
	t.shown = t.shown[:0]
	for i := range t.order.indices(t.Reversed) {
		if !t.kept[i] {
			continue
		}
		if t.shown = append(t.shown, i); i == current {
			t.cursor = len(t.shown) - 1
		}
	}
	t.MoveBy(0)
}

// SortByNext sorts by the next column on screen that has an order.
func (t *Table[K, R]) SortByNext() {
	for range t.Columns {
		t.SortBy = (t.SortBy + 1) % len(t.Columns)
		if t.Columns[t.SortBy].sortable() && (t.widths == nil || t.widths[t.SortBy] > 0) {
			break
		}
	}
	t.Reversed = false
	t.sort()
	t.show()
}

// Reverse turns the order round.
func (t *Table[K, R]) Reverse() {
	t.Reversed = !t.Reversed
	t.show()
}

func (t *Table[K, R]) sort() {
	if column := t.Columns[t.SortBy]; column.Rank != nil {
		orderByRank(&t.order, t.rows, column.Rank)
	} else {
		orderByText(&t.order, t.rows, column.Text)
	}
}

// Any reports whether a row, shown or not, passes a test.
func (t *Table[K, R]) Any(test func(R) bool) bool { return slices.ContainsFunc(t.rows, test) }

// Shown counts the rows that pass the filter.
func (t *Table[K, R]) Shown() int { return len(t.shown) }

// Total counts the rows, filtered or not.
func (t *Table[K, R]) Total() int { return len(t.rows) }

func (t *Table[K, R]) window() []int {
	return t.shown[min(t.scroll.top, len(t.shown)):min(t.scroll.top+t.scroll.height, len(t.shown))]
}

// Visible is the keys of the rows that were last drawn.
func (t *Table[K, R]) Visible() []K {
	keys := make([]K, len(t.window()))
	for line, i := range t.window() {
		keys[line] = t.Key(t.rows[i])
	}
	return keys
}

// Scroll is where the window stood when it was last drawn.
func (t *Table[K, R]) Scroll() Scroll { return t.scroll }

// Cursor is the index of the cursor's row among those shown.
func (t *Table[K, R]) Cursor() int { return t.cursor }

// Current is the row under the cursor, if there is one.
func (t *Table[K, R]) Current() (row R, ok bool) {
	if t.cursor >= len(t.shown) {
		return row, false
	}
	return t.rows[t.shown[t.cursor]], true
}

// GoTo puts the cursor on a row, and reports whether that row is shown.
func (t *Table[K, R]) GoTo(key K) bool {
	at := slices.IndexFunc(t.shown, func(i int) bool { return t.Key(t.rows[i]) == key })
	if at >= 0 {
		t.cursor = at
	}
	return at >= 0
}

// Move moves the cursor, and reports whether the action is a movement.
func (t *Table[K, R]) Move(action keymap.Action) bool {
	t.scroll.total = len(t.shown)
	rows, ok := t.scroll.distance(action)
	t.MoveBy(rows)
	return ok
}

// MoveBy moves the cursor down, or up for a negative count.
func (t *Table[K, R]) MoveBy(rows int) { t.cursor = max(min(t.cursor+rows, len(t.shown)-1), 0) }

// Click puts the cursor on a line of the last drawing, whose line 0 is the heading.
func (t *Table[K, R]) Click(line int) {
	if line >= 1 && line <= len(t.window()) {
		t.cursor = t.scroll.top + line - 1
	}
}

// ToggleMark marks or unmarks the cursor's row, and moves on.
func (t *Table[K, R]) ToggleMark() {
	if t.cursor < len(t.shown) {
		t.mark(t.shown[t.cursor], !t.marked[t.shown[t.cursor]])
		t.MoveBy(1)
	}
}

// ToggleAll marks every row shown or, if they all are, unmarks them.
func (t *Table[K, R]) ToggleAll() {
	on := slices.ContainsFunc(t.shown, func(i int) bool { return !t.marked[i] })
	for _, i := range t.shown {
		t.mark(i, on)
	}
}

func (t *Table[K, R]) mark(i int, on bool) {
	switch {
	case on && !t.marked[i]:
		t.marks++
	case !on && t.marked[i]:
		t.marks--
	}
	t.marked[i] = on
}

// ClearMarks unmarks every row.
func (t *Table[K, R]) ClearMarks() {
	clear(t.marked)
	t.marks = 0
}

// Marks counts the marked rows, shown or not.
func (t *Table[K, R]) Marks() int { return t.marks }

// Chosen is the marked rows, shown or not, or else the cursor's.
func (t *Table[K, R]) Chosen() []R {
	if row, ok := t.Current(); ok && t.marks == 0 {
		return []R{row}
	}
	chosen := make([]R, 0, t.marks)
	for i := range t.order.indices(t.Reversed) {
		if t.marked[i] {
			chosen = append(chosen, t.rows[i])
		}
	}
	return chosen
}
