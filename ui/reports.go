package ui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/report"
	"pooldeck/views"
)

func (m *model) readTimeline(ctx context.Context, need views.TimelineNeed) tea.Msg {
	snapshot, now := m.options.Fleet.Snapshot(), time.Now()
	timeline := m.options.Fleet.Timeline(ctx, snapshot.Listing(need.Pools), fleet.Window{Match: need.Pools, Since: now.Add(-need.Span)})
	return views.TimelineRead{TimelineNeed: need, Timeline: timeline, At: now, Listed: views.ListedIn(snapshot)}
}

// windowOf is what a screen shows of the fleet and of its past, as far as it has a say.
func (m *model) windowOf(subject views.Subject) fleet.Window {
	if subject.Window.Since.IsZero() {
		subject.Window.Since = m.now.Add(-fleet.DefaultSpan)
	}
	return subject.Window
}

func (m *model) copyHandover(subject views.Subject) tea.Cmd {
	snapshot, window := m.snapshot, m.windowOf(subject)
	return m.open(views.NewNote("Handover", backend.Ref{})).read(func(ctx context.Context) tea.Msg {
		shift := m.options.Fleet.Shift(ctx, snapshot.Listing(window.Match), window)
		return views.DocumentRead{Text: report.Handover(shift)}
	})
}

func (m *model) copyIncident(subject views.Subject) tea.Cmd {
	pool, since := m.snapshot.Pool(subject.Ref), m.windowOf(subject).Since
	return m.open(views.NewNote("Incident note", pool.Ref)).read(func(ctx context.Context) tea.Msg {
		return views.DocumentRead{Text: report.Incident(m.options.Fleet.Incident(ctx, pool, since))}
	})
}
