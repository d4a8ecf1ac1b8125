package views

import (
	"slices"
	"strconv"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/internal/term"
)

var eighths = []string{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}

// drawChart plots ready nodes against desired, over the time that this run
// has seen. The legend takes the last of its lines.
func (w *World) drawChart(page *term.Page, pool *backend.Pool, height int) {
	samples := w.Samples(pool.Ref)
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
	seen := max(w.Now.Sub(samples[0].At), 0)
	columns := resample(samples, seen, max(page.Width-len(label)-2, 2))
	for row := rows - 1; row >= 0; row-- {
		line := term.Line{term.Space(len(label)), term.Border.Span(" │")}
		if row == rows-1 {
			line = term.Line{term.Muted.Span(label), term.Border.Span(" ┤")}
		}
		filled := func(count backend.Count) int { return min(max((count.N*rows*8+top-1)/top-row*8, 0), 8) }
		for _, sample := range columns {
			switch ready, desired := filled(sample.Ready), filled(sample.Desired); {
			case ready == 0 && desired > 0, ready < 4 && desired == 8 && row > 0:
				line = append(line, term.Border.Span("░"))
			case sample.Ready.N < sample.Desired.N:
				if ready >= 4 && desired == 8 {
					ready = 8 // a part of a cell would leave a gap under the shading
				}
				line = append(line, term.Warning.Span(eighths[ready]))
			default:
				line = append(line, term.OK.Span(eighths[ready]))
			}
		}
		page.Lines = append(page.Lines, line)
	}
	legend := term.Line{term.Plain.Span("■"), term.Muted.Span(" ready  "), term.Border.Span("░"), term.Muted.Span(" desired")}
	if last := samples[len(samples)-1]; !last.Ready.Known {
		legend = legend[2:].With(term.Muted.Span("; ready unknown"))
	} else if last.ReadyFrom != backend.ByCluster {
		legend[1] = term.Muted.Span(" ~ready  ")
	}
	legend = term.Line{term.Space(len(label) + 2)}.With(legend...)
	page.Lines = append(page.Lines, term.Spread(legend, term.Muted.Line("last "+span(seen)), page.Width))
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
