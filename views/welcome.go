package views

import (
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// drawNoRows says why a table is empty, and what to do about it.
func (w *World) drawNoRows(page *term.Page) {
	switch sources := w.Fleet.Sources; {
	case len(sources) == 0:
		w.drawWelcome(page)
	case w.loading():
		page.Hang(busy.lead(), term.Plain.Spanf("Reading %s…", backend.Counted(len(sources), "source")))
	case slices.ContainsFunc(sources, func(source fleet.SourceStatus) bool { return len(failedRegions(source)) > 0 }):
		page.Add(term.Plain.Bold().Span("Nothing to show, because not every source could be read."))
		page.Add(w.hint(keymap.Sources, "shows each source").line()...)
		for _, source := range sources {
			if failed := failedRegions(source); len(failed) > 0 {
				page.Gap()
				page.Text(failing.lead(), term.Plain, source.Name+": "+failed[0].Failure.Error())
			}
		}
	default:
		page.Add(term.Plain.Bold().Span("Every source answered, and there is nothing to show."))
		page.Add(w.hint(keymap.Sources, "shows which logins and regions were asked").line()...)
	}
}

func (w *World) drawWelcome(page *term.Page) {
	page.Add(term.Accent.Bold().Span("Welcome to pooldeck"))
	page.Add(term.Plain.Span("Every Kubernetes node pool you run, in one console."))
	page.Gap()
	page.Add(term.Plain.Span("No source is configured, and no cloud login was found on this machine. Quit, then add a source or try the demo:"))
	page.Gap()
	for _, step := range []backend.Field{
		{Name: "pooldeck --demo", Value: "look round a simulated fleet"},
		{Name: "pooldeck init", Value: "write a config to fill in"},
		{Name: "pooldeck doctor", Value: "check each source's login and permissions"},
	} {
		page.Hang(indent.With(term.Accent.Line(step.Name).Fit(18)...), term.Muted.Span(step.Value))
	}
	if w.ConfigPath != "" {
		page.Gap()
		page.Add(term.Muted.Span("Sources go in "), term.Plain.Span(w.ConfigPath))
	}
}
