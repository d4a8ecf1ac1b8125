package ui

import (
	"context"
	"slices"
	"time"

	"charm.land/bubbles/v2/spinner"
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

// follow brings the views up to date after each message, and starts what they now need.
func (m *model) follow() tea.Cmd {
	if m.current == keymap.Operations {
		m.journalSeen = m.now
	}
	m.offerChallenge()
	m.catchUp()
	cmds := []tea.Cmd{m.readPane(), m.reportInView()}
	if !m.spinning && m.focused().Waiting() {
		m.spinning, cmds = true, append(cmds, m.spinner.Tick)
	}
	return tea.Batch(cmds...)
}

// catchUp tells the screen in view and the top dialog what they have missed.
func (m *model) catchUp() {
	m.bringUpToDate(m.screen(), &m.screen().told)
	if top := m.dialog(); top != nil {
		m.bringUpToDate(top, &top.told)
	}
	if shows[*views.QuitQuestion](m.dialog()) {
		m.dialog().Update(views.Sending(m.sending()))
	}
}

func (m *model) bringUpToDate(view views.Model, last *told) {
	view.Update(m.env())
	if last.snapshot != m.snapshot {
		view.Update(views.FleetChanged{Snapshot: m.snapshot})
	}
	if last.journal != m.journal {
		view.Update(views.JournalChanged{Journal: m.journal})
	}
	*last = told{m.snapshot, m.journal}
}

// spin lets the spinner stop once nothing is waited for, so that an idle console has no timer.
func (m *model) spin(tick spinner.TickMsg) (cmd tea.Cmd) {
	m.spinning = m.focused().Waiting()
	if m.spinning {
		m.spinner, cmd = m.spinner.Update(tick)
	}
	return cmd
}

// await calls read once changed receives, no sooner than after.
func (m *model) await(changed <-chan struct{}, after time.Duration, read func() tea.Msg) tea.Cmd {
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
	return m.await(m.options.Fleet.Changed(), after, func() tea.Msg { return views.FleetChanged{Snapshot: m.options.Fleet.Snapshot()} })
}

func (m *model) awaitJournal(after time.Duration) tea.Cmd {
	return m.await(m.options.Ops.Changed(), after, func() tea.Msg {
		return views.JournalChanged{Journal: views.NewJournal(m.options.Ops.Operations())}
	})
}

func (m *model) refresh() tea.Cmd {
	m.forgetPane()
	return func() tea.Msg {
		m.options.Fleet.Refresh("")
		return nil
	}
}

// inView is what the fleet was last told is on screen.
type inView struct {
	clusters []backend.Ref
	pools    []*backend.Pool
	// Reports go one at a time, so that an old one cannot overtake a new.
	reporting bool
}

// reportInView has the fleet keep the rows on screen fresh and read the pods of
// the cursor's cluster, and brings back those rows' samples.
func (m *model) reportInView() tea.Cmd {
	now, last := inView{clusters: m.screen().Needs().Clusters(), pools: m.pools.Visible(), reporting: true}, m.inView
	if last.reporting || slices.EqualFunc(now.pools, last.pools, chartsAlike) && slices.Equal(now.clusters, last.clusters) {
		return nil
	}
	m.inView = now
	return func() tea.Msg {
		m.options.Fleet.SetClusterInView(now.clusters...)
		refs, samples := backend.Map(now.pools, func(pool *backend.Pool) backend.Ref { return pool.Ref }), views.SamplesRead{}
		m.options.Fleet.SetPoolsOnScreen(refs)
		for _, ref := range refs {
			samples[ref] = m.options.Fleet.Samples(ref)
		}
		return samples
	}
}

// chartsAlike reports whether two rows are of one pool, with no new sample between them.
func chartsAlike(a, b *backend.Pool) bool {
	return a.Ref == b.Ref && a.Stale == b.Stale && a.Wanted() == b.Wanted() && a.Total == b.Total && a.Ready == b.Ready && a.ReadyFrom == b.ReadyFrom
}

// paneReading is the last read that was begun for a pane.
type paneReading struct {
	views.PaneNeed
	id     int
	ended  time.Time // zero while it runs
	cancel context.CancelFunc
}

// paneRead is the end of a paneReading.
type paneRead struct {
	id int
	tea.Msg
}

// readPane starts the read that the open pane needs, and drops one that it no longer does.
func (m *model) readPane() tea.Cmd {
	need := m.screen().Needs()
	if need.What != views.NodesReading && m.reading.What == views.NodesReading {
		m.tell(m.pools, views.ForgetNodes{})
	}
	if need.What == views.NoReading {
		m.forgetPane()
		return nil
	}
	last, rest := m.reading, restFor
	switch {
	case need.What == views.TimelineReading:
		if last.What == need.What && last.ended.IsZero() && last.Timeline.Same(need.Timeline) {
			return nil
		}
		rest = max(need.Timeline.Due.Sub(m.now), restFor)
	case last.What != need.What || last.Ref != need.Ref:
	case need.Blank && (!last.Blank || !last.ended.IsZero()):
	case last.ended.IsZero() || need.Seen.Equal(last.Seen) && need.NodesDigest == last.NodesDigest:
		return nil
	default:
		rest = paneFreshFor - m.now.Sub(last.ended)
	}
	m.forgetPane()
	ctx, cancel := context.WithCancel(m.ctx)
	id := m.reading.id
	m.reading = paneReading{PaneNeed: need, id: id, cancel: cancel}
	return func() tea.Msg {
		if !wait(ctx, rest) {
			return nil
		}
		return background(ctx, readLimit, func(ctx context.Context) tea.Msg { return paneRead{id, m.read(ctx, need)} })()
	}
}

func (m *model) read(ctx context.Context, need views.PaneNeed) tea.Msg {
	switch need.What {
	case views.NodesReading:
		return views.NodesRead{Ref: need.Ref, Report: m.options.Fleet.Nodes(ctx, need.Pool)}
	case views.ClusterReading:
		cluster, err := m.options.Fleet.ReadCluster(ctx, need.Ref)
		return views.ClusterRead{Ref: need.Ref, Cluster: cluster, Err: err}
	case views.TimelineReading:
		return m.readTimeline(ctx, need.Timeline)
	}
	return views.EventsRead{Ref: need.Ref, Timeline: m.options.Fleet.PoolTimeline(ctx, need.Pool, time.Time{})}
}

func (m *model) fillPane(read paneRead) tea.Cmd {
	if read.id != m.reading.id {
		return nil
	}
	m.reading.ended = m.now
	return m.tell(m.screen(), read.Msg)
}

// forgetPane has the open pane read afresh.
func (m *model) forgetPane() {
	if m.reading.cancel != nil {
		m.reading.cancel()
	}
	m.reading = paneReading{id: m.reading.id + 1}
}
