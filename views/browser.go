package views

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend/filter"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// browser is what the four screens share: a table that can be filtered and
// sorted, over a pane with tabs.
type browser[K comparable, R any] struct {
	world *World
	table term.Table[K, R]
	noun  string
	panes []pane[R]
	// heading names a row above its pane, and badge says how it is guarded.
	heading func(R) (name, badge term.Line)
	matches func(filter.Filter, R) bool
	// lacks names the filter's fields that the rows do not have.
	lacks    []string
	troubled func(R) bool
	// empty says why there are no rows at all.
	empty    func(*term.Page)
	markable bool
	summary  term.Line

	query        term.Input
	queryErr     error
	typing       bool
	onlyTroubled bool
	// scope narrows the rows to one cluster or source, which scopeName names.
	scope     func(R) bool
	scopeName string

	// Until the user has done something, the cursor stays on the first row as others arrive.
	touched  bool
	pane     int
	enlarged bool
	// visitedFrom is the pane to go back to from one that its own key enlarged, or nil.
	visitedFrom *int
	scroll      term.Scroll
	scrolled    K // the row that scroll is for
	drawn       layout
}

type pane[R any] struct {
	name string
	draw func(page *term.Page, row R, height int)
}

func (b *browser[K, R]) setRows(rows []R) {
	before, _ := b.currentKey()
	b.table.SetRows(rows)
	if b.typing && b.queryErr != nil {
		b.refilter() // what it names may have just been listed
	}
	if !b.touched {
		b.table.Move(keymap.Top)
	}
	if now, ok := b.currentKey(); !ok || now != before {
		b.enlarged = false
	}
}

func (b *browser[K, R]) currentKey() (key K, ok bool) {
	row, ok := b.table.Current()
	if ok {
		key = b.table.Key(row)
	}
	return key, ok
}

// parse holds a filter against the rows only while it is typed: one that was
// kept must go on hiding the others when its own row goes.
func (b *browser[K, R]) parse(text string) (filter.Filter, error) {
	match, err := filter.Parse(text)
	if err != nil || !b.typing {
		return match, err
	}
	return match, match.Check(filter.Scope{Sources: b.world.sourceNames(), Lacks: b.lacks, Any: func(word filter.Filter) bool {
		return b.table.Any(func(row R) bool { return b.matches(word, row) })
	}})
}

// refilter goes by the words that make sense so far, so that the table stays useful while one is half typed.
func (b *browser[K, R]) refilter() {
	match, err := b.parse(b.query.Value())
	if b.queryErr = err; err != nil {
		words := slices.DeleteFunc(strings.Fields(b.query.Value()), func(word string) bool {
			_, err := b.parse(word)
			return err != nil
		})
		match, _ = filter.Parse(strings.Join(words, " "))
	}
	var keep func(R) bool
	if onlyTroubled, scope := b.onlyTroubled, b.scope; onlyTroubled || scope != nil || !match.Empty() {
		keep = func(row R) bool {
			return (scope == nil || scope(row)) && (!onlyTroubled || b.troubled(row)) && b.matches(match, row)
		}
	}
	before, _ := b.currentKey()
	b.table.Filter(keep)
	if now, _ := b.currentKey(); now != before {
		b.table.Move(keymap.Top)
		b.enlarged = false
	}
}

// narrow drops every filter, and shows only the rows in a scope; nil shows all.
func (b *browser[K, R]) narrow(name string, scope func(R) bool) {
	b.query.Set("")
	b.scope, b.scopeName, b.onlyTroubled, b.enlarged = scope, name, false, false
	b.refilter()
}

func (b *browser[K, R]) Typing() bool { return b.typing }

func (b *browser[K, R]) Key(key tea.KeyPressMsg) {
	switch key.String() {
	case "enter":
		b.typing = b.queryErr != nil
	case "esc":
		b.typing = false
		b.query.Set("")
		b.refilter()
	case "up":
		b.table.MoveBy(-1)
	case "down":
		b.table.MoveBy(1)
	default:
		if b.query.Key(key) {
			b.refilter()
		}
	}
}

func (b *browser[K, R]) Paste(text string) {
	if b.query.Paste(text) {
		b.refilter()
	}
}

func (b *browser[K, R]) ClearMarks() { b.table.ClearMarks() }

func (b *browser[K, R]) Do(action keymap.Action) bool {
	b.touched = b.touched || b.table.Total() > 0
	if b.enlarged && b.scroll.Move(action) || !b.enlarged && b.table.Move(action) {
		return true
	}
	switch action {
	case keymap.Open:
		b.enlarge(b.pane)
	case keymap.Details:
		b.enlarge(len(b.panes) - 1)
	case keymap.Back:
		return b.back()
	case keymap.NextPane:
		b.showPane((b.pane + 1) % len(b.panes))
	case keymap.PreviousPane:
		b.showPane((b.pane + len(b.panes) - 1) % len(b.panes))
	case keymap.ScrollUp:
		b.scroll.Move(keymap.HalfPageUp)
	case keymap.ScrollDown:
		b.scroll.Move(keymap.HalfPageDown)
	default:
		return b.arrange(action)
	}
	return true
}

// arrange carries out the actions that need the table in view.
func (b *browser[K, R]) arrange(action keymap.Action) bool {
	switch {
	case action == keymap.Filter:
		b.typing = true
	case action == keymap.Unhealthy:
		b.onlyTroubled = !b.onlyTroubled
		b.refilter()
	case action == keymap.Sort:
		b.table.SortByNext()
	case action == keymap.Reverse:
		b.table.Reverse()
	case action == keymap.Mark && b.markable:
		b.table.ToggleMark()
	case action == keymap.MarkAll && b.markable:
		b.table.ToggleAll()
	default:
		return false
	}
	b.enlarged = false
	return true
}

func (b *browser[K, R]) back() bool {
	switch {
	case b.enlarged:
		if b.enlarged = false; b.visitedFrom != nil {
			b.showPane(*b.visitedFrom)
		}
	case b.table.Marks() > 0:
		b.table.ClearMarks()
	case b.query.Value() != "" || b.onlyTroubled:
		b.narrow(b.scopeName, b.scope)
	default:
		b.narrow("", nil)
		return false
	}
	return true
}

func (b *browser[K, R]) showPane(pane int) {
	if pane != b.pane {
		b.pane, b.scroll = pane, term.Scroll{}
	}
}

func (b *browser[K, R]) enlarge(pane int) {
	if !b.enlarged {
		if b.visitedFrom = nil; pane != b.pane {
			b.visitedFrom = new(b.pane)
		}
	}
	b.showPane(pane)
	_, b.enlarged = b.table.Current()
}

// chosen leaves the marks out while one row fills the screen, since they cannot be seen.
func (b *browser[K, R]) chosen() []R {
	if row, ok := b.table.Current(); ok && b.enlarged {
		return []R{row}
	}
	return b.table.Chosen()
}

func (b *browser[K, R]) Click(x, y int) {
	b.touched = true
	if y < b.drawn.tableHeight {
		b.table.Click(y - 1)
		return
	}
	for i, at := 0, b.drawn.tabsX; y == b.drawn.tabsY && i < len(b.panes); i++ {
		if x >= at && x < at+len(b.panes[i].name) {
			b.showPane(i)
		}
		at += len(b.panes[i].name) + term.Width(tabGap)
	}
}

func (b *browser[K, R]) Wheel(y, lines int) {
	if b.touched = true; y < b.drawn.tableHeight {
		b.table.MoveBy(lines)
	} else {
		b.scroll.By(lines)
	}
}
