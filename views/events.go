package views

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

// spans are how far back the screen can look.
var spans = []time.Duration{time.Hour, 3 * time.Hour, fleet.DefaultSpan, 24 * time.Hour, 3 * 24 * time.Hour, 7 * 24 * time.Hour}

// Columns and a pane, by position.
const whoColumn, whatColumn, unreadTab = 4, 5, 1

// Events is the screen of what has happened over the whole fleet.
type Events struct {
	browser[eventKey, *eventRow]
	timelineReading
	clusterNames nearNames
}

type eventRow struct {
	*fleet.Entry
	repeats fleet.Repeats
	key     eventKey
	// texts are what the filter's plain text is sought in.
	texts []string
}

// eventKey goes by the first of a row's repeats, so that the cursor stays while more arrive.
type eventKey struct {
	pool            backend.Ref
	began           int64
	origin, summary string
	// nth tells apart rows that are otherwise alike.
	nth int
}

// NewEvents makes the screen, sorted newest first.
func NewEvents(setup Setup) *Events {
	type row = *eventRow
	s := &Events{timelineReading: timelineReading{span: fleet.DefaultSpan}, clusterNames: nearNames{}}
	e := &s.Env
	s.browser = browser[eventKey, row]{
		noun: "event", setup: setup, query: widgets.NewInput("", ""), empty: s.drawNoEvents, check: s.checkFilter, about: s.window, note: s.freshness,
		table: widgets.Table[eventKey, row]{
			Key: func(r row) eventKey { return r.key }, Reversed: true,
			Columns: []widgets.Column[row]{
				{Title: "TIME", Right: true, Role: themes.Muted, Rank: func(r row) int { return int(r.At.Unix()) }, Text: func(r row) string { return e.clock(r.At) }},
				{Title: "POOL", Text: func(r row) string { return r.Pool.Pool }, Least: 12, Most: 20, Cell: func(r row, width int) Text { return cmp.Or(e.nameCell(r.Pool, width), e.Muted.Text(backend.Absent)) }},
				{
					Title: "CLUSTER", Text: func(r row) string { return r.Pool.Cluster }, Least: 9, Most: 12, Drop: 1,
					Cell: func(r row, width int) Text {
						return s.clusterNames.shorten(e.Plain.Text(r.Pool.Cluster), r.Pool.Cluster, width)
					},
				},
				{Title: "SOURCE", Text: func(r row) string { return r.Pool.Source }, Role: themes.Muted, Least: 9, Most: 12, Drop: 3},
				{Title: "WHO", Text: func(r row) string { return backend.OrAbsent(who(r.Entry)) }, Most: 20, Drop: 2},
				{Title: "WHAT", Least: 12, Most: 80, Fills: true, Cell: func(r row, width int) Text { return e.whatCell(r.repeats, width) }},
			},
		},
		panes:    []pane[row]{{"Event", s.drawEvent}, {"Not read", func(page *Page, _ row, _ int) { s.drawUnread(page) }}},
		address:  s.paneTitle,
		matches:  func(match filter.Filter, r row, _ string) bool { return r.Matches(match, r.texts...) },
		troubled: func(r row) bool { return r.Failed || eventState(r.Entry) == warning },
	}
	return s
}

// Update implements [Screen].
func (s *Events) Update(msg tea.Msg) tea.Cmd {
	defer s.countFailures()
	switch msg := msg.(type) {
	case Env:
		// What happened has all that the time, the pool, its cluster and who can spare, before the source has any.
		s.table.Columns[whatColumn].Prefers = min(msg.Width-52, 58)
		s.table.Columns[whoColumn].Least = min(msg.Width/8, 20)
	case FleetChanged:
		s.snapshot, s.listed = msg.Snapshot, ListedIn(msg.Snapshot)
	case JournalChanged:
		s.noteWrites(msg.Journal)
	case TimelineRead:
		s.read, s.again = &msg, false
		s.showRows()
	case Key:
		if !s.typing && s.doOwn(msg.Action) {
			return s.browser.Update(nil)
		}
	}
	cmd := s.browser.Update(msg)
	if _, isKey := msg.(Key); isKey && !s.typing {
		s.pools = s.applied.Fields()
	}
	return cmd
}

// doOwn reports whether there is no more to do about an action.
func (s *Events) doOwn(action keymap.Action) bool {
	switch at := slices.Index(spans, s.span); action {
	case keymap.Widen:
		s.span = spans[min(at+1, len(spans)-1)]
	case keymap.Shorten:
		s.span = spans[max(at-1, 0)]
	case keymap.Details:
		s.touched = true
		s.enlarge(0)
		return true
	case keymap.Refresh:
		s.again = true
		return false // the sources are read again too
	default:
		return false
	}
	s.showRows()
	return true
}

func (s *Events) showRows() {
	if s.read == nil {
		return
	}
	entries, since := s.read.Entries, s.read.At.Add(-s.span)
	if end := slices.IndexFunc(entries, func(entry fleet.Entry) bool { return entry.At.Before(since) }); end >= 0 {
		entries = entries[:end]
	}
	used := map[eventKey]int{}
	rows := backend.Map(fleet.Fold(fleet.Brief(entries)), func(repeats fleet.Repeats) *eventRow {
		latest, first := repeats[0], repeats[len(repeats)-1]
		alike := eventKey{pool: latest.Pool.Ref, began: first.At.UnixNano(), origin: first.Origin, summary: first.Summary}
		row := &eventRow{Entry: latest, repeats: repeats, key: alike, texts: []string{latest.By, latest.Origin, latest.Status}}
		row.key.nth = used[alike]
		used[alike]++
		for _, entry := range repeats {
			row.texts = append(row.texts, entry.Summary, entry.Detail)
		}
		return row
	})
	s.clusterNames.set(backend.Map(rows, func(row *eventRow) string { return row.Pool.Cluster }))
	s.setRows(rows)
}

// countFailures goes by the rows that the filter keeps.
func (s *Events) countFailures() {
	failed := 0
	for _, row := range s.table.Kept() {
		if row.Failed {
			failed++
		}
	}
	s.summary = []stateCount{{failing.saying("went wrong"), failed}}
}

// checkFilter lets a word name a pool that has no event in the window.
func (s *Events) checkFilter(match filter.Filter) error {
	return match.Check(filter.Scope{Sources: s.sources.names(), Partial: s.waiting(), Any: func(word filter.Filter) bool {
		return s.table.Any(func(row *eventRow) bool { return s.matches(word, row, "") }) ||
			slices.ContainsFunc(s.snapshot.Pools, func(pool *backend.Pool) bool { return word.Match(pool) })
	}})
}

func (s *Events) paneTitle(row *eventRow) backend.Address {
	if s.pane == unreadTab {
		return backend.Address{Source: "What these events may lack"}
	}
	return row.Pool.Address
}

// window says what the rows were read of.
func (s *Events) window() string {
	if s.read != nil && !s.read.Pools.Empty() && s.read.Pools.String() != s.applied.Fields().String() {
		return "last " + backend.LengthText(s.span) + " of " + s.read.Pools.String()
	}
	return "last " + backend.LengthText(s.span)
}

func (s *Events) freshness(room int) Text {
	var gaps, age Text
	switch {
	case s.waiting():
		age = s.Spin.With(s.Busy.Text(" reading"))
	case s.read.Gaps.Incomplete():
		gaps = s.state(warning.saying("incomplete"))
	case len(s.read.Gaps) > 0:
		gaps = s.state(unknown.saying("some not read"))
	}
	if !s.waiting() {
		age = s.Muted.Text("as of " + s.clock(s.read.At))
	}
	if both := s.dotted(gaps, age); both.Width() <= room {
		return both
	}
	return cmp.Or(gaps, age)
}

func (s *Events) drawNoEvents(page *Page) {
	length := backend.LengthText(s.span)
	switch {
	case len(s.sources) == 0:
		s.drawWelcome(page, s.setup.ConfigPath)
		return
	case s.waiting():
		s.drawWait(page, "Reading the last "+length+" of the clouds, the clusters and the journal…")
		return
	case len(s.read.Gaps) > 0:
		page.Add(s.Plain.Bold().Text("No event of the last " + length + " is in what could be read."))
	default:
		page.Add(s.Plain.Bold().Text("No event was found in the last " + length + "."))
	}
	page.Add(s.Hints(0, nil, s.hint(keymap.Widen, "looks further back"), s.hint(keymap.Refresh, "reads again")))
	page.Gap()
	s.drawTimelineGaps(page, s.read.Gaps)
}

func (s *Events) drawUnread(page *Page) {
	if len(s.read.Gaps) == 0 {
		page.Hang(s.lead(healthy), s.Plain.Text("Every source and cluster answered."))
	}
	s.drawTimelineGaps(page, s.read.Gaps)
}

func (s *Events) eventFacts(row *eventRow) []backend.Field {
	var facts backend.Section
	facts.Add("When", s.when(row.At))
	facts.Add("By", cmp.Or(row.By, "not recorded"))
	facts.Add("Told by", row.Origin)
	if row.Operation != nil {
		facts.Add("Command", row.Operation.Command)
	}
	return facts.Fields
}

func (s *Events) drawEvent(page *Page, row *eventRow, _ int) {
	state := eventState(row.Entry)
	page.Hang(s.lead(state), s.dotted(s.Plain.Bold().Text(row.Summary), s.Of(state.role).Text(furtherStatus(row.Entry))))
	page.Text(indent, s.Plain, row.Detail)
	s.drawFields(page, s.eventFacts(row), indent)
	if earlier := row.repeats[1:]; len(earlier) > 0 {
		page.Gap()
		page.Add(s.Accent.Bold().Textf("%d more like it", len(earlier)))
		s.listEvents(page, backend.Map(earlier[:min(len(earlier), repeatsListed)], func(entry *fleet.Entry) fleet.Repeats { return fleet.Repeats{entry} }))
		if len(earlier) > repeatsListed {
			page.Hang(indent, s.Muted.Textf("and %d before those, back to %s", len(earlier)-repeatsListed, s.clock(earlier.Began())))
		}
	}
}

// Subject implements [Screen]. It names no pool to change, since the row is of the past.
func (s *Events) Subject() Subject {
	subject := Subject{Window: fleet.Window{Match: s.pools, Since: s.Now.Add(-s.span)}}
	row, ok := s.table.Current()
	if !ok {
		return subject
	}
	lines := []string{row.Pool.String() + ": " + row.Summary + " (" + row.Status + ")", row.Detail}
	for _, fact := range s.eventFacts(row) {
		lines = append(lines, fact.Name+": "+fact.Value)
	}
	subject.Ref, subject.Operation, subject.Link, subject.TextIs = row.Pool.Ref, row.Operation, row.Pool.ConsoleURL, "the event"
	subject.Text = strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
	return subject
}

// Footer implements [Screen].
func (s *Events) Footer() Text {
	window := s.hint(keymap.Shorten, "window")
	window.SetHelp(s.Keys.Key(keymap.Shorten)+" "+s.Keys.Key(keymap.Widen), "window")
	return s.footer(s.hint(keymap.Open, "go to pool"), window, s.hint(keymap.Report, "handover"), s.hint(keymap.Refresh, "refresh"),
		s.hint(keymap.Details, "details"), s.hint(keymap.Unhealthy, "what went wrong"), s.hint(keymap.Copy, "copy"))
}
