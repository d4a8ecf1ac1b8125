package widgets

import (
	"cmp"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/keymap"
)

// Table lists rows of type R, which keys of type K identify. Its cursor and
// marks follow the key, whatever happens to the order.
type Table[K comparable, R any] struct {
	Columns []Column[R]
	Key     func(R) K
	// Dim, if set, picks the rows that are drawn as out of date.
	Dim func(R) bool
	// SearchText, if set, is a text that a filter is given beside each row.
	SearchText func(R) string
	// SortBy is an index into Columns. Ties keep the order given to SetRows.
	SortBy   int
	Reversed bool
	Markable bool

	rows []R
	// ties and shown index rows, and marked and kept run beside it, so that no key press has to hash every key.
	ties         [][]int
	shown        []int
	marked, kept []bool
	keep         func(row R, searchText string) bool
	searchTexts  []string // nil until a filter needs them

	needs              []int // the width that each column's longest cell takes
	widths             []int // 0 for a column left out
	width, height, gap int
	top, cursor        int
}

// SetRows replaces the rows. Marks on those that are gone are dropped.
func (t *Table[K, R]) SetRows(rows []R) {
	current, had := t.Current()
	marks := map[K]bool{}
	for i, marked := range t.marked {
		if marked {
			marks[t.Key(t.rows[i])] = true
		}
	}
	t.rows, t.marked, t.kept, t.shown = rows, make([]bool, len(rows)), make([]bool, len(rows)), t.shown[:0]
	for i := 0; i < len(rows) && len(marks) > 0; i++ {
		t.marked[i] = marks[t.Key(rows[i])]
	}
	t.searchTexts = nil
	t.measure()
	t.sort()
	t.Filter(t.keep, false)
	if had {
		t.GoTo(t.Key(current))
	}
}

// Resize fits the columns into a width, and brings the cursor into a height that includes the heading.
func (t *Table[K, R]) Resize(width, height int) {
	t.width, t.height = width, max(height-1, 1)
	t.top = t.Window().revealing(t.cursor)
	if t.needs != nil {
		t.arrange()
	}
}

// Filter shows only the rows that keep accepts; nil shows all. If it is
// narrower than the last, the rows that are hidden already are not tried.
func (t *Table[K, R]) Filter(keep func(row R, searchText string) bool, narrower bool) {
	t.keep = keep
	if keep != nil && t.searchTexts == nil {
		t.packSearchTexts()
	}
	for i, row := range t.rows {
		t.kept[i] = keep == nil || (t.kept[i] || !narrower) && keep(row, t.searchTexts[i])
	}
	t.show()
}

// packSearchTexts lays the texts side by side: fetching each from its row is most of a key's time in a large fleet.
func (t *Table[K, R]) packSearchTexts() {
	if t.SearchText == nil {
		t.searchTexts = make([]string, len(t.rows))
		return
	}
	t.searchTexts = backend.Map(t.rows, t.SearchText)
	packed := strings.Join(t.searchTexts, "")
	for i, text := range t.searchTexts {
		t.searchTexts[i], packed = packed[:len(text)], packed[len(text):]
	}
}

// show keeps the cursor on its row, if that is still shown.
func (t *Table[K, R]) show() {
	current := -1
	if t.cursor < len(t.shown) {
		current = t.shown[t.cursor]
	}
	t.shown = t.order(t.kept, t.shown[:0])
	if at := slices.Index(t.shown, current); at >= 0 {
		t.cursor = at
	}
	t.MoveBy(0)
}

// Arrange sorts or marks, and reports whether the action was one of those.
func (t *Table[K, R]) Arrange(action keymap.Action) bool {
	switch {
	case action == keymap.Sort:
		t.sortByNext()
	case action == keymap.Reverse:
		t.Reversed = !t.Reversed
		t.show()
	case action == keymap.Mark && t.Markable:
		t.toggleMark()
	case action == keymap.MarkAll && t.Markable:
		t.toggleAll()
	default:
		return false
	}
	return true
}

// sortByNext sorts by the next column on screen that has an order.
func (t *Table[K, R]) sortByNext() {
	for range t.Columns {
		t.SortBy = (t.SortBy + 1) % len(t.Columns)
		if t.Columns[t.SortBy].sortable() && (t.widths == nil || t.widths[t.SortBy] > 0 || t.Columns[t.SortBy].Summoned) {
			break
		}
	}
	t.Reversed = false
	t.sort()
	t.show()
}

func (t *Table[K, R]) sort() {
	if column := t.Columns[t.SortBy]; column.Rank != nil {
		t.ties = groupInOrder(t.rows, column.Rank, cmp.Compare, t.ties[:0])
	} else {
		t.ties = groupInOrder(t.rows, column.Text, strings.Compare, t.ties[:0])
	}
}

// groupInOrder sorts the rows' indices by a value that is fetched once for each, and appends a group for each value.
func groupInOrder[R any, V comparable](rows []R, valueOf func(R) V, compare func(a, b V) int, groups [][]int) [][]int {
	values, order := backend.Map(rows, valueOf), make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	// Most columns have few values. That makes this quick, as long as it leaves ties alone.
	slices.SortFunc(order, func(a, b int) int { return compare(values[a], values[b]) })
	start := 0
	for end := 1; end <= len(order); end++ {
		if end == len(order) || values[order[end]] != values[order[start]] {
			slices.Sort(order[start:end])
			groups, start = append(groups, order[start:end]), end
		}
	}
	return groups
}

// order appends the indices of the rows that have a flag. Ties stay as they are, even when reversed.
func (t *Table[K, R]) order(flags []bool, indices []int) []int {
	groups := slices.All(t.ties)
	if t.Reversed {
		groups = slices.Backward(t.ties)
	}
	for _, group := range groups {
		for _, i := range group {
			if flags[i] {
				indices = append(indices, i)
			}
		}
	}
	return indices
}

// Any reports whether a row, shown or not, passes a test.
func (t *Table[K, R]) Any(test func(R) bool) bool { return slices.ContainsFunc(t.rows, test) }

// Find is the row with a key, shown or not.
func (t *Table[K, R]) Find(key K) (row R, ok bool) {
	if i := slices.IndexFunc(t.rows, func(row R) bool { return t.Key(row) == key }); i >= 0 {
		return t.rows[i], true
	}
	return row, false
}

// Shown counts the rows that pass the filter.
func (t *Table[K, R]) Shown() int { return len(t.shown) }

// Total counts the rows, filtered or not.
func (t *Table[K, R]) Total() int { return len(t.rows) }

func (t *Table[K, R]) visible() []int {
	return t.shown[min(t.top, len(t.shown)):min(t.top+t.height, len(t.shown))]
}

// Visible is the rows in view.
func (t *Table[K, R]) Visible() []R { return t.rowsAt(t.visible()) }

// Kept is the rows that pass the filter, in view or not.
func (t *Table[K, R]) Kept() []R { return t.rowsAt(t.shown) }

// Window says which rows are in view.
func (t *Table[K, R]) Window() Window { return Window{t.top, t.height, len(t.shown)} }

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
	rows, ok := t.Window().distance(action)
	t.MoveBy(rows)
	return ok
}

// MoveBy moves the cursor down, or up for a negative count.
func (t *Table[K, R]) MoveBy(rows int) { t.cursor = max(min(t.cursor+rows, len(t.shown)-1), 0) }

// Click puts the cursor on a line of the view, whose line 0 is the heading.
func (t *Table[K, R]) Click(line int) {
	if line >= 1 && line <= len(t.visible()) {
		t.cursor = t.top + line - 1
	}
}

// toggleMark marks or unmarks the cursor's row, and moves on.
func (t *Table[K, R]) toggleMark() {
	if t.cursor < len(t.shown) {
		t.marked[t.shown[t.cursor]] = !t.marked[t.shown[t.cursor]]
		t.MoveBy(1)
	}
}

// toggleAll marks every row shown or, if they all are, unmarks them.
func (t *Table[K, R]) toggleAll() {
	on := slices.ContainsFunc(t.shown, func(i int) bool { return !t.marked[i] })
	for _, i := range t.shown {
		t.marked[i] = on
	}
}

// ClearMarks unmarks every row.
func (t *Table[K, R]) ClearMarks() { clear(t.marked) }

// Marks counts the marked rows, shown or not.
func (t *Table[K, R]) Marks() (count int) {
	for _, marked := range t.marked {
		if marked {
			count++
		}
	}
	return count
}

// Chosen is the marked rows, shown or not, or else the cursor's.
func (t *Table[K, R]) Chosen() []R {
	if row, ok := t.Current(); ok && t.Marks() == 0 {
		return []R{row}
	}
	return t.rowsAt(t.order(t.marked, nil))
}

func (t *Table[K, R]) rowsAt(indices []int) []R {
	return backend.Map(indices, func(i int) R { return t.rows[i] })
}
