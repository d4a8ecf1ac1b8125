package views

import (
	"cmp"
	"strconv"
	"strings"

	"pooldeck/backend"
	"pooldeck/internal/filter"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// The panes of a pool that are read on demand, by position.
const (
	nodesTab  = 3
	eventsTab = 4
)

// Pools is the screen of every node pool.
type Pools struct {
	browser[backend.Ref, *backend.Pool]
	nodes  nodesPane
	events eventsPane
}

// NewPools makes the screen, sorted worst health first.
func NewPools(w *World) *Pools {
	p := &Pools{nodes: newNodesPane(w), events: eventsPane{world: w}}
	p.browser = browser[backend.Ref, *backend.Pool]{
		world: w, noun: "pool", markable: true, empty: w.drawNoRows,
		table: term.Table[backend.Ref, *backend.Pool]{
			Columns: w.poolColumns(), SortBy: 4,
			Key: func(pool *backend.Pool) backend.Ref { return pool.Ref },
			Dim: func(pool *backend.Pool) bool { return pool.Stale },
		},
		panes: []pane[*backend.Pool]{
			{"Health", w.drawHealth},
			{"Scaling", w.drawScaling},
			{"Taints", w.drawTaints},
			{"Nodes", func(page *term.Page, pool *backend.Pool, height int) { p.nodes.draw(page, pool, height, p.enlarged) }},
			{"Events", p.events.draw},
			{"Details", w.drawPoolDetails},
		},
		heading:  func(pool *backend.Pool) (term.Line, term.Line) { return place(pool.Address), w.badges(pool.Source) },
		matches:  func(match filter.Filter, pool *backend.Pool) bool { return match.Match(pool) },
		troubled: func(pool *backend.Pool) bool { return pool.Health != backend.HealthOK },
	}
	return p
}

func (w *World) poolColumns() []term.Column[*backend.Pool] {
	type row = *backend.Pool
	return []term.Column[row]{
		{Title: "POOL", Text: func(p row) string { return p.Pool }, Style: term.Plain.Bold(), Least: 12, Most: 28},
		{Title: "CLUSTER", Text: func(p row) string { return p.Cluster }, Least: 11, Most: 22, Drop: 1},
		{Title: "SOURCE", Text: func(p row) string { return p.Source }, Least: 9, Most: 16, Drop: 2},
		{Title: "REGION", Text: func(p row) string { return orNone(p.Region) }, Style: term.Muted, Least: 12, Most: 16, Drop: 5},
		{
			Title: "HEALTH", Most: 13, Rank: func(p row) int { return p.Health.Rank() },
			Cell: func(p row, _ int) term.Line { return w.poolState(p).line() },
		},
		{Title: "NODES", Least: 13, Most: 18, Rank: func(p row) int { return rankOf(p.Ready) }, Cell: w.nodesCell},
		countColumn("MIN", 4, func(p row) backend.Count { return p.Sizes.Min }),
		countColumn("MAX", 3, func(p row) backend.Count { return p.Sizes.Max }),
		{Title: "TYPE", Text: firstType, Cell: typeCell, Least: 12, Most: 20, Drop: 6},
		{
			Title: "TAINTS", Right: true, Drop: 8, Rank: func(p row) int { return len(p.Taints) },
			Cell: func(p row, _ int) term.Line {
				if len(p.Taints) == 0 {
					return term.Muted.Line(none)
				}
				return term.Plain.Line(strconv.Itoa(len(p.Taints)))
			},
		},
		{Title: "NOTE", Least: 22, Most: 40, Drop: 9, Fills: true, Cell: w.noteCell},
	}
}

func countColumn[R any](title string, drop int, count func(R) backend.Count) term.Column[R] {
	return term.Column[R]{
		Title: title, Right: true, Drop: drop, Rank: func(row R) int { return rankOf(count(row)) },
		Cell: func(row R, _ int) term.Line { return term.Muted.Line(count(row).String()) },
	}
}

func rankOf(count backend.Count) int { return count.Or(backend.Known(-1)).N }

func firstType(pool *backend.Pool) string {
	if len(pool.InstanceTypes) == 0 {
		return none
	}
	return pool.InstanceTypes[0]
}

// typeCell says that there are more types where that costs the first one nothing.
func typeCell(pool *backend.Pool, width int) term.Line {
	line := term.Muted.Line(firstType(pool))
	if more := term.Muted.Spanf(" +%d", len(pool.InstanceTypes)-1); len(pool.InstanceTypes) > 1 && line.With(more).Width() <= width {
		return line.With(more)
	}
	return line
}

// target is the number of nodes that a pool is meant to have, as far as it is known.
func target(pool *backend.Pool) backend.Count { return pool.Wanted().Or(pool.Total) }

func (w *World) nodesCell(pool *backend.Pool, width int) term.Line {
	style := w.poolState(pool).style
	if !pool.Suspended() || pool.Ready.N > 0 {
		return nodeGauge(style, pool.Ready, target(pool), width)
	}
	text := term.Suspended.Line(pool.Ready.String())
	if pool.Suspension != nil && pool.Suspension.Record != nil {
		was := pool.Suspension.Record.Sizes
		text = text.With(term.Muted.Spanf(" (was %s)", was.Desired.Or(was.Min)))
	}
	if bar := term.Gauge(style, 0, 1, gaugeWidth(width)).With(term.Space(1)); bar.Width()+text.Width() <= width {
		return bar.With(text...)
	}
	return text
}

// gaugeWidth leaves room for "0 (was 5)".
func gaugeWidth(cell int) int { return min(max(cell-10, 5), 8) }

func nodeGauge(style term.Style, ready, wanted backend.Count, width int) term.Line {
	text := term.Line{term.Plain.Span(ready.String()), term.Muted.Span("/" + wanted.String())}
	bar := term.Gauge(style, ready.N, wanted.N, gaugeWidth(width))
	if !ready.Known {
		bar = term.Border.Line(strings.Repeat("·", gaugeWidth(width)))
	}
	if bar.Width()+1+text.Width() > width {
		return text
	}
	return bar.With(term.Space(1)).With(text...)
}

func (w *World) noteCell(pool *backend.Pool, _ int) term.Line {
	switch operation := w.runningOn(pool); {
	case operation != nil:
		return term.Busy.Line(cmp.Or(operation.Progress, operation.Summary))
	case pool.Stale:
		return term.Muted.Line("as of " + w.ago(pool.Seen))
	case len(pool.Issues) > 0:
		return severity(pool.Issues[0]).style.Line(pool.Issues[0].Headline())
	case w.lastFailed(pool) != nil:
		return term.Warning.Linef("last %s: %s", w.Latest(pool).Action, w.Latest(pool).Outcome)
	case pool.Suspended() && pool.Suspension != nil && pool.Suspension.Record != nil:
		record := pool.Suspension.Record
		return term.Muted.Line(cmp.Or(record.Note, "by "+record.Actor+", "+w.ago(record.At)))
	case pool.Owner != nil:
		return term.Muted.Line("managed by " + pool.Owner.Kind)
	}
	return nil
}

// Reload implements [Screen].
func (p *Pools) Reload() {
	var counts tally
	for _, pool := range p.world.Fleet.Pools {
		counts.add(pool.Health, pool.State)
	}
	p.summary = counts.line()
	p.setRows(p.world.Fleet.Pools)
}

func (p *Pools) choosingNodes() bool {
	pool, ok := p.table.Current()
	return ok && p.enlarged && p.pane == nodesTab && p.nodes.ref == pool.Ref
}

// Do implements [Screen].
func (p *Pools) Do(action keymap.Action) bool {
	switch {
	case p.choosingNodes() && p.nodes.do(action):
	case action == keymap.Nodes:
		p.touched = true
		p.enlarge(nodesTab)
	case action == keymap.Events:
		p.touched = true
		p.enlarge(eventsTab)
	default:
		return p.browser.Do(action)
	}
	return true
}

// ClearMarks implements [Screen].
func (p *Pools) ClearMarks() {
	if p.nodes.table.ClearMarks(); !p.enlarged {
		p.browser.ClearMarks()
	}
}

// Narrow shows only the pools of a cluster or, if ref names none, of a source.
func (p *Pools) Narrow(ref backend.Ref) {
	p.table.ClearMarks()
	p.narrow(cmp.Or(ref.Cluster, ref.Source), func(pool *backend.Pool) bool {
		return pool.Source == ref.Source && (ref.Cluster == "" || pool.ClusterRef() == ref)
	})
	p.table.Move(keymap.Top)
}

// Widen undoes [Pools.Narrow].
func (p *Pools) Widen() { p.narrow("", nil) }

// GoTo puts the cursor on a pool, dropping a filter that hides it, and reports whether it is there.
func (p *Pools) GoTo(ref backend.Ref) bool {
	if p.touched = true; !p.table.GoTo(ref) && p.world.Fleet.Pool(ref) != nil {
		p.narrow("", nil)
	}
	return p.table.GoTo(ref)
}

// Visible names the pools that were last drawn.
func (p *Pools) Visible() []backend.Ref { return p.table.Visible() }

// Subject implements [Screen].
func (p *Pools) Subject() Subject {
	subject := Subject{Pools: p.chosen()}
	if pool, ok := p.table.Current(); ok {
		subject.Pool, subject.Ref, subject.Text, subject.Link = pool, pool.Ref, pool.String(), pool.ConsoleURL
		subject.TextIs = subject.Text
	}
	if p.choosingNodes() {
		subject.Nodes = p.nodes.chosen()
		subject.Text, subject.TextIs = strings.Join(subject.Nodes, " "), backend.Counted(len(subject.Nodes), "node name")
	}
	return subject
}

// Footer implements [Screen].
func (p *Pools) Footer(width int) term.Line {
	w := p.world
	pool, ok := p.table.Current()
	if !ok {
		return p.footer(width, w.hint(keymap.Refresh, "refresh"), w.hint(keymap.Quit, "quit"))
	}
	var hints []hint
	offer := func(key keymap.Action, action backend.Action, does string) {
		if p.table.Marks() > 0 && !p.enlarged || pool.Rules.WhyNot(action) == "" && !w.Source(pool.Source).ReadOnly {
			hints = append(hints, w.hint(key, does))
		}
	}
	if p.choosingNodes() {
		hints = append(hints, w.hint(keymap.Mark, "mark"))
		offer(keymap.Cordon, backend.Cordon, "cordon")
		offer(keymap.Uncordon, backend.Uncordon, "uncordon")
		offer(keymap.Drain, backend.Drain, "drain")
		return p.footer(width, append(hints, w.hint(keymap.K9s, "k9s"), w.hint(keymap.Shell, "shell"))...)
	}
	offer(keymap.Scale, backend.Scale, "scale")
	offer(keymap.Suspend, backend.Suspend, "suspend")
	offer(keymap.Resume, backend.Resume, "resume")
	offer(keymap.Taint, backend.SetTaints, "taints")
	return p.footer(width, append(hints, w.hint(keymap.NextPane, "pane"), w.hint(keymap.Mark, "mark"), w.hint(keymap.Nodes, "nodes"),
		w.hint(keymap.Undo, "undo"), w.hint(keymap.Unhealthy, "unhealthy"), w.hint(keymap.Sort, "sort"))...)
}
