package views

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

func drawFields(page *term.Page, fields []backend.Field, lead term.Line) {
	width := 0
	for _, field := range fields {
		width = max(width, term.Width(field.Name))
	}
	width = min(width, page.Width/2)
	for _, field := range fields {
		name := lead.With(term.Muted.Line(field.Name).Fit(width)...).With(term.Space(2))
		if term.Width(field.Name) > width {
			page.Hang(lead, term.Muted.Span(field.Name))
			name = lead.With(term.Space(width + 2))
		}
		switch {
		case field.Differs:
			page.Hang(name, term.Plain.Span(orNone(field.Value)), term.Warning.Span("  ≠ observed "+orNone(field.Observed)))
		case field.Observed != "":
			page.Hang(name, term.Plain.Span(orNone(field.Value)), term.Muted.Span("  observed "+field.Observed))
		default:
			page.Text(name, term.Plain, orNone(field.Value))
		}
	}
}

func drawSections(page *term.Page, sections ...backend.Section) {
	for _, section := range sections {
		if len(section.Fields) > 0 {
			page.Gap()
			page.Add(term.Accent.Bold().Span(section.Title))
			drawFields(page, section.Fields, indent)
		}
	}
}

func sectionOf(title string, pairs map[string]string) backend.Section {
	section := backend.Section{Title: title}
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		section.Fields = append(section.Fields, backend.Field{Name: key, Value: pairs[key]})
	}
	return section
}

// drawDetails shows a provider's sections, and the tags unless those have them.
// The overview stands in on a row from the saved snapshot, which keeps no sections.
func drawDetails(page *term.Page, overview backend.Section, details []backend.Section, tags map[string]string) {
	if len(details) == 0 {
		drawSections(page, overview)
	}
	drawSections(page, details...)
	if !slices.ContainsFunc(details, func(section backend.Section) bool { return section.Title == "Tags" }) {
		drawSections(page, sectionOf("Tags", tags))
	}
}

func (w *World) when(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Local().Format("2006-01-02 15:04:05 MST") + " (" + w.ago(at) + ")"
}

func (w *World) drawPoolDetails(page *term.Page, pool *backend.Pool, _ int) {
	overview := backend.Section{Title: "Overview"}
	overview.Add("Status", pool.Status)
	overview.Add("Type", machines(pool))
	overview.Add("Version", pool.Version)
	overview.Add("Subnets", strings.Join(pool.Subnets, ", "))
	overview.Add("Created", w.when(pool.Created))
	overview.Add("Modified", w.when(pool.Modified))
	overview.Add("Console", pool.ConsoleURL)
	drawDetails(page, overview, pool.Details, pool.Tags)
}

func (w *World) drawScaling(page *term.Page, pool *backend.Pool, height int) {
	withAside(page, height, func(page *term.Page) {
		sizes := pool.Sizes
		figure := func(name, count string) term.Line {
			return term.Line{term.Muted.Span(name + " "), term.Plain.Bold().Span(count)}
		}
		page.Add(term.Join(term.Space(4), figure("min", sizes.Min.String()), figure("desired", pool.Wanted().String()), figure("max", sizes.Max.String()),
			figure("ready", readyText(pool)), figure("existing", pool.Total.String()))...)
		if most := max(sizes.Max.N, target(pool).N, pool.Ready.N); pool.Ready.Known && most > 0 {
			page.Add(term.Gauge(w.poolState(pool).style, pool.Ready.N, most, min(most, page.Width-16, 50)).
				With(term.Muted.Spanf("  %s of %d", readyText(pool), most))...)
		}
		page.Add(term.Muted.Span(scalingMode(pool)))
		w.drawSuspension(page, pool)
		drawSections(page, sectionOf("Settings", pool.Settings))
	}, func(page *term.Page) { w.drawChart(page, pool, min(height, 12)) })
}

func scalingMode(pool *backend.Pool) string {
	switch {
	case len(pool.Rules.Sizes.Only) > 0:
		return "Its size is one of " + strings.ReplaceAll(strings.Trim(fmt.Sprint(pool.Rules.Sizes.Only), "[]"), " ", ", ") + "."
	case pool.Sizes.Mode == backend.Fixed:
		return "Autoscaling is off: it keeps the desired size."
	case pool.Sizes.Mode == backend.Autoscaled:
		return "Autoscaling is on: the cloud chooses a size from min to max."
	case pool.Unpinned:
		return "Its definition leaves the desired size to an autoscaler."
	}
	return "An autoscaler, if one runs, moves desired between min and max."
}

func taintLine(taint backend.Taint) term.Line {
	effect := term.Accent
	if taint.Effect == backend.NoExecute {
		effect = term.Warning
	}
	return term.Line{term.Plain.Span(strings.TrimSuffix(taint.String(), string(taint.Effect))), effect.Span(string(taint.Effect))}
}

func (w *World) drawTaints(page *term.Page, pool *backend.Pool, _ int) {
	heading := func(title string, count int, key keymap.Action, action backend.Action) {
		line := term.Accent.Bold().Line(title)
		if count == 0 {
			line = line.With(term.Muted.Span("  none"))
		}
		if reason := pool.Rules.WhyNot(action); reason != "" {
			page.Add(line.With(dot, term.Muted.Span(reason))...)
		} else {
			page.Add(line.With(term.Space(2)).With(w.hint(key, "edit").line()...)...)
		}
	}
	heading("Taints", len(pool.Taints), keymap.Taint, backend.SetTaints)
	for _, taint := range pool.Taints {
		page.Hang(indent, taintLine(taint)...)
	}
	heading("Labels", len(pool.Labels), keymap.Label, backend.SetLabels)
	for _, label := range sectionOf("", pool.Labels).Fields {
		page.Hang(indent, term.Muted.Span(label.Name+"="), term.Plain.Span(label.Value))
	}
}
