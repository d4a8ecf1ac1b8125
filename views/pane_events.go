package views

import (
	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

// drawEvents shows a pool's timeline.
func (p *Pools) drawEvents(page *Page, pool *backend.Pool, height int) {
	if !hasAside(page) {
		p.drawChart(page, pool, min(height*2/5, 8))
		page.Gap()
	}
	p.withAside(page, height, func(page *Page) { p.drawTimeline(page, pool) }, func(page *Page) { p.drawChart(page, pool, min(height, 12)) })
}

func (p *Pools) drawTimeline(page *Page, pool *backend.Pool) {
	if p.events.Ref != pool.Ref {
		p.drawWait(page, "Reading events…")
		return
	}
	// Minor gaps follow the events, since most pools without a way into their cluster have one.
	first := p.events.Gaps.Incomplete()
	if first {
		p.drawTimelineGaps(page, p.events.Gaps)
	}
	if len(p.events.Entries) == 0 && !first {
		page.Add(p.Muted.Text("Neither the cloud nor the journal has an event for this pool."))
	}
	p.listEvents(page, fleet.Fold(p.events.Entries))
	if !first {
		p.drawTimelineGaps(page, p.events.Gaps)
	}
}
