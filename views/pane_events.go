package views

import (
	"pooldeck/backend"
	"pooldeck/internal/term"
)

// eventsPane is the cloud's activities and the journal as one timeline.
type eventsPane struct {
	world  *World
	ref    backend.Ref
	events []backend.Event
	err    error
}

func (e *eventsPane) draw(page *term.Page, pool *backend.Pool, height int) {
	timeline := term.Page{Width: page.Width}
	list := func(page *term.Page) { e.list(page, pool) }
	if !withAside(&timeline, height, list, func(page *term.Page) { e.world.drawChart(page, pool, min(height, 12)) }) {
		if e.world.drawChart(page, pool, max(min(height/3, 7), 2)); height > 10 {
			page.Gap()
		}
	}
	page.Lines = append(page.Lines, timeline.Lines...)
}

func (e *eventsPane) list(page *term.Page, pool *backend.Pool) {
	switch {
	case e.ref != pool.Ref:
		page.Hang(busy.lead(), term.Muted.Span("Reading events…"))
		return
	case e.err != nil:
		page.Text(warning.lead(), term.Warning, "Some events could not be read: "+e.err.Error())
	case len(e.events) == 0:
		page.Add(term.Muted.Span("Neither the cloud nor the journal has an event for this pool."))
	}
	for i, event := range e.events {
		symbol, status := term.Muted.Span("• "), term.Muted
		if event.Failed {
			symbol, status = term.Failing.Span("✖ "), term.Failing
		}
		lead := term.Spread(nil, term.Muted.Line(e.world.ago(event.At)), 11).With(term.Space(1), symbol)
		page.Hang(lead, term.Join(dot, term.Plain.Line(event.Summary), status.Line(event.Status), term.Muted.Line(event.Origin))...)
		// A cloud that retries says the same each time.
		if i == 0 || event.Detail != e.events[i-1].Detail {
			page.Text(term.Line{term.Space(lead.Width())}, term.Muted, event.Detail)
		}
	}
}
