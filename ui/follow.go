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
	// The cursor must rest this long on a row before its pane is read.
	restFor = 150 * time.Millisecond
	// An open pane is read again when its row is or its nodes change, but no more often than this.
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
			if form, open := m.dialog().(*views.PoolForm); open {
				form.Follow(snapshot)
			}
			if len(snapshot.Pools) == 0 {
				return m.awaitFleet(0) // the first rows wait for nothing
			}
			return m.awaitFleet(settleFor)
		}
	})
}

// paneReading is the last read that was begun for a pane.
type paneReading struct {
	views.Need
	ended  time.Time // zero while it runs
	cancel context.CancelFunc
}

func (m *model) paneNeeds() views.Need {
	switch m.current {
	case keymap.Pools:
		return m.pools.Needs()
	case keymap.Clusters:
		return m.clusters.Needs()
	}
	return views.Need{}
}

// inView names the cluster whose pods are worth reading.
func (m *model) inView() []backend.Ref {
	switch m.current {
	case keymap.Pools:
		return m.pools.InView()
	case keymap.Clusters:
		return m.clusters.InView()
	}
	return nil
}

// readPane starts the read that the open pane needs, and drops one that it no longer does.
func (m *model) readPane() tea.Cmd {
	need := m.paneNeeds()
	if need.What != views.NodesReading && m.reading.What == views.NodesReading {
		m.pools.ForgetNodes()
	}
	if need.What == views.NoReading {
		m.forgetPane()
		return nil
	}
	last, rest := m.reading, restFor
	switch {
	case last.What != need.What || last.Ref != need.Ref:
	case need.Blank && (!last.Blank || !last.ended.IsZero()):
	case last.ended.IsZero() || need.Seen.Equal(last.Seen) && need.Heard == last.Heard:
		return nil
	default:
		rest = paneFreshFor - m.world.Now.Sub(last.ended)
	}
	m.forgetPane()
	paneCtx, cancel := context.WithCancel(m.ctx)
	m.reading = paneReading{Need: need, cancel: cancel}
	return background(paneCtx, readLimit, func(ctx context.Context) news {
		var fill func()
		if wait(ctx, rest) {
			fill = m.read(ctx, need)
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

func (m *model) read(ctx context.Context, need views.Need) (fill func()) {
	switch need.What {
	case views.NodesReading:
		report := m.options.Fleet.Nodes(ctx, need.Pool)
		return func() { m.pools.SetNodes(need.Ref, report) }
	case views.ClusterReading:
		cluster, err := m.options.Fleet.ReadCluster(ctx, need.Ref)
		return func() { m.clusters.SetCluster(need.Ref, cluster, err) }
	}
	events, err := m.options.Fleet.Events(ctx, need.Pool)
	return func() { m.pools.SetEvents(need.Ref, events, err) }
}

// forgetPane has the open pane read afresh.
func (m *model) forgetPane() {
	if m.reading.cancel != nil {
		m.reading.cancel()
	}
	m.reading = paneReading{}
}
