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

var eighths = []string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}

// drawChart plots ready nodes against desired, over the time that this run
// has seen. The legend takes the last of its lines.
func (p *Pools) drawChart(page *Page, pool *backend.Pool, height int) {
	samples := p.samples[pool.Ref]
	if !slices.ContainsFunc(samples, func(sample fleet.Sample) bool { return sample.Desired.Known || sample.Ready.Known }) {
		return
	}
	// The cloud's figure comes first, and would look like nodes that were lost just now.
	if i := slices.IndexFunc(samples, func(sample fleet.Sample) bool { return sample.ReadyFrom == backend.ByCluster }); i > 0 {
		samples = samples[i:]
	}
	top := 1
	for _, sample := range samples {
		top = max(top, sample.Desired.N, sample.Ready.N)
	}
	label, rows := strconv.Itoa(top), height-1
	seen := max(p.Now.Sub(samples[0].At), 0)
	columns := resample(samples, seen, max(page.Width-len(label)-2, 2))
	for row := rows - 1; row >= 0; row-- {
		line := widgets.Space(len(label)).With(p.Border.Text(" │"))
		if row == rows-1 {
			line = p.Muted.Text(label).With(p.Border.Text(" ┤"))
		}
		// Like columns are styled as one run.
		for from, to := 0, 0; from < len(columns); from = to {
			for to < len(columns) && columns[to] == columns[from] {
				to++
			}
			style, glyph := p.chartCell(columns[from], row, rows, top)
			line = line.With(style.Text(strings.Repeat(glyph, to-from)))
		}
		page.Line(line)
	}
	ready, desired := p.Plain.Text("■").With(p.Muted.Text(" ready  ")), p.Border.Text("░").With(p.Muted.Text(" desired"))
	if last := samples[len(samples)-1]; !last.Ready.Known {
		ready, desired = blank, desired.With(p.Muted.Text("; ready unknown"))
	} else if last.ReadyFrom != backend.ByCluster {
		ready = p.Plain.Text("■").With(p.Muted.Text(" ~ready  "))
	}
	page.Line(widgets.Spread(widgets.Space(len(label)+2).With(ready, desired), p.Muted.Text("last "+roughly(seen)), page.Width))
}

// chartCell is a sample's cell in one of a chart's rows, counted from the bottom.
func (e *Env) chartCell(sample fleet.Sample, row, rows, top int) (Style, string) {
	filled := func(count backend.Count) int { return min(max((count.N*rows*8+top-1)/top-row*8, 0), 8) }
	ready, desired := filled(sample.Ready), filled(sample.Desired)
	switch {
	case ready == 0 && desired > 0, ready < 4 && desired == 8 && row > 0:
		return e.Border, "░"
	case sample.Ready.N >= sample.Desired.N:
		return e.OK, eighths[ready]
	case ready >= 4 && desired == 8:
		return e.Warning, eighths[8] // a part of a cell would leave a gap under the shading
	}
	return e.Warning, eighths[ready]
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
