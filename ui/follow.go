package ui

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/keymap"
	"pooldeck/views"
)

const (
	// Changes that come faster than this share a frame.
	settleFor = 100 * time.Millisecond
	// The cursor must rest this long on a pool before its pane is read.
	restFor = 150 * time.Millisecond
	// An open pane is read again when its pool is, but no more often than this.
	paneFreshFor = 4 * time.Second
	readLimit    = 2 * time.Minute
)

// await calls read once changed receives, no sooner than after.
func (m *model) await(changed <-chan struct{}, after time.Duration, read func() news) tea.Cmd {
	return func() tea.Msg {
		wait(m.ctx, after)
		select {
		case <-m.ctx.Done():
			return nil
		case <-changed:
			return read()
		}
	}
}

func (m *model) awaitFleet(after time.Duration) tea.Cmd {
	return m.await(m.options.Fleet.Changed(), after, func() news {
		snapshot := m.options.Fleet.Snapshot()
		return func() tea.Cmd {
			m.world.Fleet = snapshot
			m.outdate(keymap.Pools, keymap.Clusters, keymap.Sources)
			if len(snapshot.Pools) == 0 {
				return m.awaitFleet(0) // the first rows wait for nothing
			}
			return m.awaitFleet(settleFor)
		}
	})
}

// paneReading is the last read that was begun for the Nodes or Events pane.
type paneReading struct {
	what   views.Reading
	ref    backend.Ref
	seen   time.Time // the pool's, when the read began
	ended  time.Time // zero while it runs
	cancel context.CancelFunc
}

// readPane starts the read that the open pane needs, and drops one that it no longer does.
func (m *model) readPane() tea.Cmd {
	what, pool := m.pools.Wants()
	if m.current != keymap.Pools || what == views.NoReading {
		m.forgetPane()
		return nil
	}
	last, rest := m.reading, restFor
	if last.what == what && last.ref == pool.Ref {
		if last.ended.IsZero() || pool.Seen.Equal(last.seen) {
			return nil
		}
		rest = paneFreshFor - m.world.Now.Sub(last.ended)
	}
	m.forgetPane()
	paneCtx, cancel := context.WithCancel(m.ctx)
	m.reading = paneReading{what: what, ref: pool.Ref, seen: pool.Seen, cancel: cancel}
	return background(paneCtx, readLimit, func(ctx context.Context) news {
		var fill func()
		if wait(ctx, rest) {
			fill = m.read(ctx, what, pool)
		}
		return func() tea.Cmd {
			if paneCtx.Err() == nil {
				fill()
				m.reading.ended = m.world.Now
			}
			return nil
		}
	})
}

func (m *model) read(ctx context.Context, what views.Reading, pool *backend.Pool) (fill func()) {
	if what == views.NodesReading {
		report := m.options.Fleet.Nodes(ctx, pool)
		return func() { m.pools.SetNodes(pool.Ref, report) }
	}
	events, err := m.options.Fleet.Events(ctx, pool)
	return func() { m.pools.SetEvents(pool.Ref, events, err) }
}

// forgetPane has the open pane read afresh.
func (m *model) forgetPane() {
	if m.reading.cancel != nil {
		m.reading.cancel()
	}
	m.reading = paneReading{}
}
