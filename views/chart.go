package views

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/views/widgets"
)

const (
	// leastChart is three rows, the time axis and the legend.
	leastChart = 5

	readyLine, desiredLine, shortfall = "━", "╌", "░"
)

// drawChart plots ready nodes as a solid line against desired as a dashed one, over the
// time that this run has seen. It draws nothing in less than leastChart lines.
func (p *Pools) drawChart(page *Page, pool *backend.Pool, height int) {
	samples := p.samples[pool.Ref]
	if height < leastChart || !slices.ContainsFunc(samples, func(sample fleet.Sample) bool { return sample.Desired.Known || sample.Ready.Known }) {
		return
	}
	// The cloud's figure comes first, and would look like nodes that were lost just now.
	if i := slices.IndexFunc(samples, func(sample fleet.Sample) bool { return sample.ReadyFrom == backend.ByCluster }); i > 0 {
		samples = samples[i:]
	}
	scale, last := scaleFor(samples, height-2), samples[len(samples)-1]
	labels, margin := scale.labels(samples[0], last), len(strconv.Itoa(scale.most))
	seen := max(p.Now.Sub(samples[0].At), 0)
	columns := backend.Map(resample(samples, seen, max(page.Width-margin-2, 2)), scale.place)
	for row, label := range slices.Backward(labels) {
		axis := " ┤"
		if label == "" {
			axis = " │"
		}
		page.Line(widgets.Space(margin-len(label)).With(p.Muted.Text(label), p.Border.Text(axis), p.chartRow(columns, row)))
	}
	page.Line(widgets.Space(margin + 1).With(p.timeAxis(samples[0].At, seen, len(columns)+1)))
	page.Line(widgets.Space(margin + 2).With(p.legend(last)))
}

// chartScale maps counts up to most onto rows up to top.
type chartScale struct{ most, top int }

// scaleFor gives a small pool a whole number of rows for each node.
func scaleFor(samples []fleet.Sample, rows int) chartScale {
	scale := chartScale{most: 1, top: rows - 1}
	for _, sample := range samples {
		scale.most = max(scale.most, sample.Desired.N, sample.Ready.N)
	}
	if scale.most <= scale.top {
		scale.top = scale.most * min(scale.top/scale.most, 2)
	}
	return scale
}

// offChart is the row of an unknown count.
const offChart = -1

// rowOf keeps the bottom row for nothing, and the top one for the most.
func (s chartScale) rowOf(count backend.Count) int {
	switch {
	case !count.Known:
		return offChart
	case count.N <= 0:
		return 0
	case count.N == s.most:
		return s.top
	}
	return min(max((2*count.N*s.top+s.most)/(2*s.most), 1), s.top-1)
}

// chartColumn is the rows of a sample's counts.
type chartColumn struct{ ready, desired int }

// place never gives two counts that differ one row: 98 of 99 must not look complete.
func (s chartScale) place(sample fleet.Sample) chartColumn {
	column := chartColumn{s.rowOf(sample.Ready), s.rowOf(sample.Desired)}
	switch {
	case column.ready != column.desired || sample.Ready.N == sample.Desired.N:
	case sample.Ready.N > sample.Desired.N:
		column.ready++
	case column.ready > 1:
		column.ready--
	default:
		column.desired++
	}
	return column
}

// labels has a figure, or "", for each row from the bottom: where the ready
// nodes began, the two ends, and the counts as they now are. Of those that share a row, the later named has it.
func (s chartScale) labels(first, last fleet.Sample) []string {
	labels, now := make([]string, s.top+1), s.place(last)
	if began := s.place(first).ready; began != offChart {
		labels[began] = first.Ready.String()
	}
	labels[0], labels[s.top] = "0", strconv.Itoa(s.most)
	if now.desired != offChart {
		labels[now.desired] = last.Desired.String()
	}
	if now.ready != offChart {
		labels[now.ready] = last.Ready.String()
	}
	return labels
}

type chartCell struct {
	style Style
	glyph string
}

func (e *Env) chartRow(columns []chartColumn, row int) (line Text) {
	cells := make([]chartCell, len(columns))
	for i, column := range columns {
		cells[i] = e.chartCell(columns[max(i-1, 0)].ready, column, row)
	}
	// Like cells are styled as one run.
	for from, to := 0, 0; from < len(cells); from = to {
		for to < len(cells) && cells[to] == cells[from] {
			to++
		}
		line = line.With(cells[from].style.Text(strings.Repeat(cells[from].glyph, to-from)))
	}
	return line
}

// chartCell is a column's cell in a row. The line of ready nodes comes in from the row before.
func (e *Env) chartCell(before int, column chartColumn, row int) chartCell {
	ready := e.readyStyle(column.ready < column.desired)
	if low, high := min(before, column.ready), max(before, column.ready); low != offChart && low != high {
		upper, lower := "┏", "┛"
		if before > column.ready {
			upper, lower = "┓", "┗"
		}
		switch {
		case row == high:
			return chartCell{ready, upper}
		case row == low:
			return chartCell{ready, lower}
		case row > low && row < high:
			return chartCell{ready, "┃"}
		}
	}
	switch {
	case row == column.ready:
		return chartCell{ready, readyLine}
	case row == column.desired:
		return chartCell{e.Accent, desiredLine}
	case column.ready != offChart && row > column.ready && row < column.desired:
		return chartCell{e.Border, shortfall}
	}
	return chartCell{glyph: " "}
}

func (e *Env) readyStyle(short bool) Style {
	if short {
		return e.Warning
	}
	return e.OK
}

// timeAxis names the middle too, once that is another minute than both ends.
func (e *Env) timeAxis(start time.Time, seen time.Duration, width int) Text {
	rule := func(from Text, upTo int) Text { return from.With(e.Rule(upTo - from.Width())) }
	axis, end := e.Border.Text("╰").With(e.Muted.Text(" "+e.clock(start)+" ")), e.Muted.Text(" now")
	if middle := e.Muted.Text(" " + e.clock(start.Add(seen/2)) + " "); seen >= 2*time.Minute && 2*axis.Width()+middle.Width()+4 <= width {
		axis = rule(axis, (width-middle.Width())/2).With(middle)
	}
	return rule(axis, width-end.Width()).With(end)
}

// legend has the counts as they now are.
func (e *Env) legend(last fleet.Sample) Text {
	var gap Text
	lacking := 0
	if last.Ready.Known && last.Desired.Known {
		lacking = last.Desired.N - last.Ready.N
	}
	if lacking > 0 {
		gap = e.Border.Text(shortfall).With(e.Warning.Textf(" %d short", lacking))
	} else if lacking < 0 {
		gap = e.Muted.Textf("%d over", -lacking)
	}
	entry := func(line Text, name, count string) Text {
		if count == backend.Absent {
			count = unknown.word // a dash would look like one more line
		}
		return line.With(e.Muted.Text(" "+name+" "), e.Plain.Text(count))
	}
	return widgets.Join(indent, entry(e.readyStyle(lacking > 0).Text(readyLine), "ready", backend.ReadyText(last.Ready, last.ReadyFrom)),
		entry(e.Accent.Text(desiredLine), "desired", last.Desired.String()), gap)
}

// resample gives the sample in force at each of count evenly spaced moments. The last is the newest.
func resample(samples []fleet.Sample, length time.Duration, count int) []fleet.Sample {
	columns, current := make([]fleet.Sample, count), 0
	for i := range columns {
		at := samples[0].At.Add(length / time.Duration(count-1) * time.Duration(i))
		for current+1 < len(samples) && (i == count-1 || !samples[current+1].At.After(at)) {
			current++
		}
		columns[i] = samples[current]
	}
	return columns
}

// clock is a moment in the past, with its day unless that is today.
func (e *Env) clock(at time.Time) string {
	switch at = at.In(e.Now.Location()); {
	case at.Year() == e.Now.Year() && at.YearDay() == e.Now.YearDay():
		return at.Format("15:04")
	case at.After(e.Now.AddDate(0, 0, -6)):
		return at.Format("Mon 15:04")
	}
	return at.Format("2 Jan 15:04")
}
