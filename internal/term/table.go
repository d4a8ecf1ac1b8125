package term

import (
	"cmp"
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

	given  []R
	sorted []R
	shown  []R
	keep   func(R) bool
	needs  []int // the width that each column's longest cell takes
	widths []int // as last drawn; 0 for a column left out
	marks  map[K]bool
	cursor int
	scroll Scroll
}

// SetRows replaces the rows. Marks on those that are gone are dropped.
func (t *Table[K, R]) SetRows(rows []R) {
	t.given = rows
	if len(t.marks) > 0 {
		kept := map[K]bool{}
		for _, row := range rows {
			if key := t.Key(row); t.marks[key] {
				kept[key] = true
			}
		}
		t.marks = kept
	}
	t.measure()
	t.sort()
}

// Filter shows only the rows that keep accepts; nil shows all.
func (t *Table[K, R]) Filter(keep func(R) bool) {
	t.keep = keep
	current, had := t.Current()
	t.shown = t.sorted
	if keep != nil {
		t.shown = make([]R, 0, len(t.sorted))
		for _, row := range t.sorted {
			if keep(row) {
				t.shown = append(t.shown, row)
			}
		}
	}
	if !had || !t.GoTo(t.Key(current)) {
		t.MoveBy(0)
	}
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
}

// Reverse turns the order round.
func (t *Table[K, R]) Reverse() {
	t.Reversed = !t.Reversed
	t.sort()
}

// sort takes each row's rank or text once, and sorts only the distinct ones,
// of which a large fleet has few.
func (t *Table[K, R]) sort() {
	switch column := t.Columns[t.SortBy]; {
	case column.Rank != nil:
		t.sorted = sortedBy(t.given, column.Rank, t.Reversed)
	case column.Text != nil:
		t.sorted = sortedBy(t.given, column.Text, t.Reversed)
	default:
		t.sorted = t.given
	}
	t.Filter(t.keep)
}

func sortedBy[R any, V cmp.Ordered](rows []R, value func(R) V, reversed bool) []R {
	groups := map[V][]R{}
	var values []V
	for _, row := range rows {
		v := value(row)
		group, seen := groups[v]
		if groups[v] = append(group, row); !seen {
			values = append(values, v)
		}
	}
	if slices.Sort(values); reversed {
		slices.Reverse(values)
	}
	sorted := make([]R, 0, len(rows))
	for _, v := range values {
		sorted = append(sorted, groups[v]...)
	}
	return sorted
}

// Shown is the rows that pass the filter, in order.
func (t *Table[K, R]) Shown() []R { return t.shown }

// Total counts the rows, filtered or not.
func (t *Table[K, R]) Total() int { return len(t.given) }

// Visible is the rows that were last drawn.
func (t *Table[K, R]) Visible() []R {
	return t.shown[min(t.scroll.top, len(t.shown)):min(t.scroll.top+t.scroll.height, len(t.shown))]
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
	return t.shown[t.cursor], true
}

// GoTo puts the cursor on a row, and reports whether that row is shown.
func (t *Table[K, R]) GoTo(key K) bool {
	i := slices.IndexFunc(t.shown, func(row R) bool { return t.Key(row) == key })
	if i >= 0 {
		t.cursor = i
	}
	return i >= 0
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
	if line >= 1 && line <= len(t.Visible()) {
		t.cursor = t.scroll.top + line - 1
	}
}

// ToggleMark marks or unmarks the cursor's row, and moves on.
func (t *Table[K, R]) ToggleMark() {
	if row, ok := t.Current(); ok {
		t.mark(row, !t.marks[t.Key(row)])
		t.MoveBy(1)
	}
}

// ToggleAll marks every row shown or, if they all are, unmarks them.
func (t *Table[K, R]) ToggleAll() {
	on := slices.ContainsFunc(t.shown, func(row R) bool { return !t.marks[t.Key(row)] })
	for _, row := range t.shown {
		t.mark(row, on)
	}
}

func (t *Table[K, R]) mark(row R, on bool) {
	if t.marks == nil {
		t.marks = map[K]bool{}
	}
	if on {
		t.marks[t.Key(row)] = true
	} else {
		delete(t.marks, t.Key(row))
	}
}

// ClearMarks unmarks every row.
func (t *Table[K, R]) ClearMarks() { t.marks = nil }

// Marks counts the marked rows, shown or not.
func (t *Table[K, R]) Marks() int { return len(t.marks) }

// Chosen is the marked rows, shown or not, or else the cursor's.
func (t *Table[K, R]) Chosen() []R {
	if len(t.marks) > 0 {
		return slices.DeleteFunc(slices.Clone(t.sorted), func(row R) bool { return !t.marks[t.Key(row)] })
	}
	if row, ok := t.Current(); ok {
		return []R{row}
	}
	return nil
}
