package views

import (
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/keymap"
)

// drawNoRows says why a table is empty, and what to do about it.
func (e *Env) drawNoRows(page *Page, sources SourceList, configPath string) {
	switch {
	case len(sources) == 0:
		e.drawWelcome(page, configPath)
	case sources.loading():
		e.drawWait(page, "Reading "+backend.Counted(len(sources), "source")+"…")
	case slices.ContainsFunc(sources, fails):
		page.Add(e.Plain.Bold().Text("Nothing to show, because not every source could be read."))
		page.Add(e.offer(keymap.Sources, "shows each source"))
		for _, cause := range fleet.CausesIn(sources...) {
			page.Gap()
			page.Text(e.lead(failing), e.Plain, strings.Join(cause.Sources(), ", ")+": "+cause.Why())
		}
	default:
		page.Add(e.Plain.Bold().Text("Every source answered, and there is nothing to show."))
		page.Add(e.offer(keymap.Sources, "shows which logins and regions were asked"))
	}
}

func (e *Env) drawWelcome(page *Page, configPath string) {
	page.Add(e.Accent.Bold().Text("Welcome to pooldeck"))
	page.Add(e.Plain.Text("Every Kubernetes node pool you run, in one console."))
	page.Gap()
	page.Add(e.Plain.Text("No source is configured, and no cloud login was found on this machine. Quit, then add a source or try the demo:"))
	page.Gap()
	for _, step := range []backend.Field{
		{Name: "pooldeck --demo", Value: "look round a simulated fleet"},
		{Name: "pooldeck init", Value: "write a config to fill in"},
		{Name: "pooldeck doctor", Value: "check each source's login and permissions"},
	} {
		page.Hang(indent.With(e.Accent.Text(step.Name).Fit(18)), e.Muted.Text(step.Value))
	}
	if configPath != "" {
		page.Gap()
		page.Add(e.Muted.Text("Sources go in "), e.Plain.Text(configPath))
	}
}
