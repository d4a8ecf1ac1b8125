package views

import (
	"pooldeck/backend"
	"pooldeck/views/widgets"
)

// drawEvents shows the cloud's activities and the journal as one timeline.
func (p *Pools) drawEvents(page *Page, pool *backend.Pool, height int) {
	if !hasAside(page) {
		p.drawChart(page, pool, min(height*2/5, 8))
		page.Gap()
	}
	p.withAside(page, height, func(page *Page) { p.listEvents(page, pool) }, func(page *Page) { p.drawChart(page, pool, min(height, 12)) })
}

func (p *Pools) listEvents(page *Page, pool *backend.Pool) {
	switch {
	case p.events.Ref != pool.Ref:
		p.drawWait(page, "Reading events…")
		return
	case p.events.Err != nil:
		page.Text(p.lead(warning), p.Warning, "Some events could not be read: "+p.events.Err.Error())
	case len(p.events.Events) == 0:
		page.Add(p.Muted.Text("Neither the cloud nor the journal has an event for this pool."))
	}
	for i, event := range p.events.Events {
		symbol, status := p.Muted.Text("• "), p.Muted
		if event.Failed {
			symbol, status = p.Failing.Text("✖ "), p.Failing
		}
		lead := widgets.Spread(blank, p.Muted.Text(p.ago(event.At)), 11).With(widgets.Space(1), symbol)
		page.Hang(lead, p.dotted(p.Plain.Text(event.Summary), status.Text(event.Status), p.Muted.Text(event.Origin)))
		// A cloud that retries says the same each time.
		if i == 0 || event.Detail != p.events.Events[i-1].Detail {
			page.Text(widgets.Space(lead.Width()), p.Muted, event.Detail)
		}
	}
}
