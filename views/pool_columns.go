package views

import (
	"cmp"
	"strconv"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/internal/term"
)

// Columns of the pools' table, by position.
const (
	sourceColumn = 2
	regionColumn = 3
	healthColumn = 4
)

// The pools' columns give way from the last of these up.
const (
	dropCluster = iota + 1
	dropTellingApart
	dropWhy
	dropPending
	dropCPU
	dropMax
	dropMin
	dropSource
	dropRegion
	dropType
	dropTaints
)

const (
	// nodesWidth holds the longest bar beside "~0 (was 5)".
	nodesWidth = 19
	// From this share of what nodes can give, little more will fit.
	crowdedPercent = 90
)

func (w *World) poolColumns(clusters nearNames) []term.Column[*backend.Pool] {
	type row = *backend.Pool
	return []term.Column[row]{
		{Title: "POOL", Text: func(p row) string { return p.Pool }, Style: term.Plain.Bold(), Least: 12, Most: 28},
		{
			Title: "CLUSTER", Text: func(p row) string { return p.Cluster }, Least: 10, Most: 22, Drop: dropCluster,
			Cell: func(p row, width int) term.Line { return clusters.line(p.Cluster, width) },
		},
		{Title: "SOURCE", Text: func(p row) string { return p.Source }, Most: 16},
		{Title: "REGION", Text: func(p row) string { return orNone(p.Region) }, Style: term.Muted, Most: 16},
		{Title: "HEALTH", Least: 12, Most: 13, Rank: sickness, Cell: func(p row, _ int) term.Line { return w.poolState(p).line() }},
		{Title: "NODES", Least: 10, Most: nodesWidth, Rank: func(p row) int { return rankOf(p.Ready) }, Cell: w.nodesCell},
		countColumn("MIN", dropMin, func(p row) backend.Count { return p.Sizes.Min }),
		countColumn("MAX", dropMax, func(p row) backend.Count { return p.Sizes.Max }),
		{Title: "TYPE", Text: firstType, Cell: typeCell, Least: 12, Most: 20, Drop: dropType},
		{
			Title: "TAINTS", Right: true, Drop: dropTaints, Rank: func(p row) int { return len(p.Taints) },
			Cell: func(p row, _ int) term.Line { return figureCell(backend.Known(len(p.Taints)), "", term.Plain) },
		},
		{Title: "CPU", Right: true, Drop: dropCPU, Rank: func(p row) int { return rankOf(cpuPercent(p)) }, Cell: cpuCell},
		{
			Title: "PENDING", Right: true, Drop: dropPending, Rank: func(p row) int { return rankOf(p.PendingPods()) },
			Cell: func(p row, _ int) term.Line { return figureCell(p.PendingPods(), "", term.Warning) },
		},
		{Title: "WHY", Least: 12, Prefers: 35, Most: 48, Drop: dropWhy, Fills: true, Cell: w.whyCell},
	}
}

// sickness orders pools by health, and sick ones by the share of their nodes that is left.
func sickness(pool *backend.Pool) int {
	const all = 100
	rank, left := pool.Health.Rank(), all
	if len(pool.Issues) > 0 && pool.Ready.Known && target(pool).N > 0 {
		left = min(all*pool.Ready.N/target(pool).N, all)
	}
	return rank*(all+1) + left
}

func countColumn[R any](title string, drop int, count func(R) backend.Count) term.Column[R] {
	return term.Column[R]{
		Title: title, Right: true, Drop: drop, Rank: func(row R) int { return rankOf(count(row)) },
		Cell: func(row R, _ int) term.Line { return term.Muted.Line(count(row).String()) },
	}
}

func rankOf(count backend.Count) int { return count.Or(backend.Known(-1)).N }

// figureCell keeps the eye off a zero, and tells it from what is unknown.
func figureCell(count backend.Count, unit string, style term.Style) term.Line {
	if !count.Known {
		return term.Muted.Line(none)
	}
	if count.N == 0 {
		style = term.Muted
	}
	return style.Line(strconv.Itoa(count.N) + unit)
}

func cpuPercent(pool *backend.Pool) backend.Count {
	if pool.Inside == nil {
		return backend.Count{}
	}
	return pool.Inside.CPU.Percent()
}

func cpuCell(pool *backend.Pool, _ int) term.Line {
	if percent := cpuPercent(pool); percent.N < crowdedPercent {
		return figureCell(percent, "%", term.Plain)
	}
	return figureCell(cpuPercent(pool), "%", term.Warning)
}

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
		return nodeGauge(style, pool.Ready, pool.ReadyFrom, target(pool), width)
	}
	text := readyFigure(term.Suspended, pool.Ready, pool.ReadyFrom)
	if pool.Suspension != nil && pool.Suspension.Record != nil {
		was := pool.Suspension.Record.Sizes
		text = text.With(term.Muted.Spanf(" (was %s)", was.Desired.Or(was.Min)))
	}
	return withBar(term.Gauge(style, 0, 1, gaugeWidth(width)), text, width)
}

func gaugeWidth(cell int) int { return min(max(cell-11, 4), 8) }

// readyFigure leaves room for the ~, so that counts line up with it or without.
func readyFigure(style term.Style, ready backend.Count, from backend.Witness) term.Line {
	text := style.Span(backend.ReadyText(ready, from))
	return term.Line{term.Space(2 - term.Line{text}.Width()), text}
}

func nodeGauge(style term.Style, ready backend.Count, from backend.Witness, wanted backend.Count, width int) term.Line {
	bar := term.Gauge(style, ready.N, wanted.N, gaugeWidth(width))
	if !ready.Known {
		bar = term.Border.Line(strings.Repeat("·", gaugeWidth(width)))
	}
	return withBar(bar, readyFigure(term.Plain, ready, from).With(term.Muted.Span("/"+wanted.String())), width)
}

func withBar(bar, text term.Line, width int) term.Line {
	if bar.Width()+1+text.Width() > width {
		return text
	}
	return append(append(bar, term.Space(1)), text...)
}

func (w *World) whyCell(pool *backend.Pool, width int) term.Line {
	switch operation := w.runningOn(pool); {
	case operation != nil && kube.BriefBlock(operation.Progress) != "":
		return term.Warning.Line(kube.BriefBlock(operation.Progress))
	case operation != nil:
		return term.Busy.Line(cmp.Or(operation.Progress, operation.Summary))
	case pool.Stale && len(pool.Issues) > 0:
		return term.Muted.Line("as of " + w.ago(pool.Seen) + ": " + pool.Issues[0].Why())
	case pool.Stale:
		return term.Muted.Line("as of " + w.ago(pool.Seen))
	case pool.Health != backend.HealthFailing && w.blockedDrain(pool) != nil:
		return term.Warning.Line("drain " + kube.BriefBlock(w.blockedDrain(pool).Error))
	case len(pool.Issues) > 0:
		return w.whyOf(pool.Issues, width)
	case w.lastFailed(pool) != nil:
		return term.Warning.Linef("last %s: %s", w.Latest(pool).Action, w.Latest(pool).Outcome)
	case pool.Suspended() && pool.Suspension != nil && pool.Suspension.Record != nil:
		record := pool.Suspension.Record
		return term.Muted.Line(cmp.Or(record.Note, "by "+record.Actor+", "+w.ago(record.At)))
	case pool.Inside != nil && joining(pool.Inside) > 0 && pool.Health == backend.HealthOK:
		return term.Muted.Linef("%d joining", joining(pool.Inside))
	case pool.Owner != nil:
		return term.Muted.Line("managed by " + pool.Owner.Kind)
	}
	return nil
}

// whyOf is the worst finding. Its age and the count of the others follow where they fit whole.
func (w *World) whyOf(issues []backend.Issue, width int) term.Line {
	worst := issues[0]
	style := severity(worst).style
	line := style.Line(strings.TrimSuffix(worst.Why(), "."))
	add := func(tail term.Span) bool {
		longer := line.With(tail)
		if longer.Width() <= width {
			line = longer
		}
		return longer.Width() <= width
	}
	age := span(w.Now.Sub(worst.Since))
	if worst.OrEarlier {
		age += "+"
	}
	// A whole sentence does not run on into "for".
	if !worst.Since.IsZero() && (worst.Brief == "" || !add(style.Span(" for "+age))) {
		add(style.Span(", " + age))
	}
	if len(issues) > 1 {
		add(term.Muted.Spanf(" +%d", len(issues)-1))
	}
	return line
}
