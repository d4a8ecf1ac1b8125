package views

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/keymap"
	"pooldeck/views/widgets"
)

// browser is what the screens share: a table that can be filtered and
// sorted, over a pane with tabs.
type browser[K comparable, R any] struct {
	Env
	setup   Setup
	sources SourceList
	journal *Journal
	table   widgets.Table[K, R]
	noun    string
	panes   []pane[R]
	// address names a row above its pane.
	address func(R) backend.Address
	matches func(match filter.Filter, row R, searchText string) bool
	// check finds the slips in a filter that only the rows can show.
	check    func(filter.Filter) error
	troubled func(R) bool
	// empty, if set, says why there are no rows at all, where the sources cannot.
	empty   func(*Page)
	summary []stateCount
	// filtered, if set, hears that other rows pass the filter.
	filtered func()
	// about, if set, says more of the rows in the table's title.
	about func() string
	// note, if set, goes in the table's bottom edge, and must fit the room given.
	note func(room int) Text

	query    widgets.Input
	queryErr error
	// applied is the filter that the rows were last held against.
	applied      filter.Filter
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
	pager       widgets.Pager
	paged       K // the row that pager is for
	tableHeight int
}

type pane[R any] struct {
	name string
	draw func(page *Page, row R, height int)
}

// Update implements [Screen] as far as the screens are alike.
func (b *browser[K, R]) Update(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case Env:
		if b.drawsLike(msg) {
			return nil
		}
		b.Env = msg
	case FleetChanged:
		b.sources = msg.Sources
	case JournalChanged:
		b.journal = msg.Journal
	case Key:
		if b.typing {
			b.typeFilter(msg)
		} else if !b.do(msg.Action) {
			cmd = ask(Act{msg.Action})
		}
	case tea.PasteMsg:
		if b.typing && b.query.Update(msg) {
			b.refilter()
		}
	case Click:
		b.click(msg)
	case Wheel:
		b.wheel(msg)
	case ClearMarks:
		b.table.ClearMarks()
	case FollowNewest:
		b.touched = false
	}
	b.layOut()
	return cmd
}

func (b *browser[K, R]) setRows(rows []R) {
	before, _ := b.currentKey()
	b.table.SetRows(rows)
	b.tellFiltered()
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

func (b *browser[K, R]) tellFiltered() {
	if b.filtered != nil {
		b.filtered()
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
	match, err := filter.Parse(text, b.setup.SourceTypes)
	if err != nil || !b.typing {
		return match, err
	}
	return match, b.check(match)
}

// checkAgainstRows is the check for rows that never have some of a filter's fields.
func (b *browser[K, R]) checkAgainstRows(lacks ...string) func(filter.Filter) error {
	return func(match filter.Filter) error {
		return match.Check(filter.Scope{Sources: b.sources.names(), Lacks: lacks, Any: func(word filter.Filter) bool {
			return b.table.Any(func(row R) bool { return b.matches(word, row, "") })
		}})
	}
}

// refilter goes by the words that make sense so far, so that the table stays useful while one is half typed.
func (b *browser[K, R]) refilter() {
	match, err := b.parse(b.query.Value())
	b.queryErr = err
	if err != nil {
		words := slices.DeleteFunc(strings.Fields(b.query.Value()), func(word string) bool {
			_, err := b.parse(word)
			return err != nil
		})
		match, _ = filter.Parse(strings.Join(words, " "), b.setup.SourceTypes)
	}
	var keep func(R, string) bool
	if onlyTroubled, scope := b.onlyTroubled, b.scope; onlyTroubled || scope != nil || !match.Empty() {
		keep = func(row R, searchText string) bool {
			return (scope == nil || scope(row)) && (!onlyTroubled || b.troubled(row)) && b.matches(match, row, searchText)
		}
	}
	before, _ := b.currentKey()
	b.table.Filter(keep, b.typing && narrows(b.applied.String(), match.String()))
	b.applied = match
	b.tellFiltered()
	if now, _ := b.currentKey(); now != before {
		b.table.Move(keymap.Top)
		b.enlarged = false
	}
}

// narrows reports whether a filter can only hide more than another: it adds words, or letters to plain text.
func narrows(before, after string) bool {
	added, extends := strings.CutPrefix(after, before)
	lastWord := after[strings.LastIndex(after, " ")+1:]
	return extends && before != "" && (added == "" || added[0] == ' ' || !strings.Contains(added, " ") && !strings.ContainsAny(lastWord, "!:="))
}

// narrow drops every filter, and shows only the rows in a scope; nil shows all.
func (b *browser[K, R]) narrow(name string, scope func(R) bool) {
	b.query.Set("")
	b.scope, b.scopeName, b.onlyTroubled, b.enlarged = scope, name, false, false
	b.refilter()
}

// reveal puts the cursor on a row, and gives the notice that it had to drop a filter, or nil.
func (b *browser[K, R]) reveal(key K) tea.Cmd {
	b.touched = true
	if b.table.GoTo(key) {
		return nil
	}
	b.narrow("", nil)
	b.table.GoTo(key)
	return ask(Notice{Good, "cleared the filter, which hid that " + b.noun})
}

func (b *browser[K, R]) Typing() bool { return b.typing }

func (b *browser[K, R]) Waiting() bool { return b.table.Total() == 0 && b.sources.loading() }

func (b *browser[K, R]) Needs() PaneNeed { return PaneNeed{} }

func (b *browser[K, R]) typeFilter(press Key) {
	switch {
	case key.Matches(press, keymap.Accept):
		b.typing = b.queryErr != nil
	case key.Matches(press, keymap.Cancel):
		b.typing = false
		b.query.Set("")
		b.refilter()
	case key.Matches(press, keymap.Arrows):
		b.table.Move(keymap.Action(press.String()))
	case b.query.Update(press.KeyPressMsg):
		b.refilter()
	}
}

func (b *browser[K, R]) do(action keymap.Action) bool {
	b.touched = b.touched || b.table.Total() > 0
	if b.enlarged && b.pager.Move(action) || !b.enlarged && b.table.Move(action) {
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
		b.pager.Move(keymap.HalfPageUp)
	case keymap.ScrollDown:
		b.pager.Move(keymap.HalfPageDown)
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
	case !b.table.Arrange(action):
		return false
	}
	b.enlarged = false
	return true
}

func (b *browser[K, R]) back() bool {
	switch {
	case b.enlarged:
		b.enlarged = false
		if b.visitedFrom != nil {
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
		b.pane, b.pager = pane, widgets.Pager{}
	}
}

func (b *browser[K, R]) enlarge(pane int) {
	if !b.enlarged {
		b.visitedFrom = nil
		if pane != b.pane {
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

func (b *browser[K, R]) click(at Click) {
	b.touched = true
	if at.Y < b.tableHeight {
		b.table.Click(at.Y - 1)
		return
	}
	x, y := 3, b.Height-1
	if b.Width >= wide {
		x, y = b.Width-3-b.tabs().Width(), b.tableHeight
	}
	for i, pane := range b.panes {
		if at.Y == y && at.X >= x && at.X < x+len(pane.name) {
			b.showPane(i)
		}
		x += widgets.Clean(pane.name + tabGap).Width()
	}
}

func (b *browser[K, R]) wheel(turn Wheel) {
	b.touched = true
	if turn.Y < b.tableHeight {
		b.table.MoveBy(turn.Lines)
	} else {
		b.pager.ScrollBy(turn.Lines)
	}
}
