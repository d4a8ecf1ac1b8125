package views

import (
	"fmt"
	"time"

	"pooldeck/backend"
)

// Reading is what a pane shows beyond the snapshot.
type Reading int

// The readings.
const (
	NoReading Reading = iota
	NodesReading
	EventsReading
	ClusterReading
	TimelineReading
)

// PaneNeed is the cursor's pool or cluster, and what its open pane needs read.
type PaneNeed struct {
	What Reading
	Ref  backend.Ref
	Seen time.Time
	// NodesDigest differs when the cluster has said something new of the pool's nodes.
	NodesDigest string
	// Blank is true while the pane has nothing to show.
	Blank bool
	Pool  *backend.Pool // nil for a cluster
	// Timeline is set in a TimelineReading.
	Timeline TimelineNeed
}

// Clusters names the row's cluster, and its twin's.
func (n PaneNeed) Clusters() []backend.Ref {
	switch {
	case n.Ref.Cluster == "":
		return nil
	case n.Pool != nil && n.Pool.Twin != nil:
		return []backend.Ref{n.Ref.ClusterRef(), n.Pool.Twin.ClusterRef()}
	}
	return []backend.Ref{n.Ref.ClusterRef()}
}

// Needs implements [Screen].
func (p *Pools) Needs() PaneNeed {
	pool, ok := p.table.Current()
	if !ok {
		return PaneNeed{}
	}
	need := PaneNeed{Ref: pool.Ref, Seen: pool.Seen, Pool: pool}
	switch p.pane {
	case nodesTab:
		need.What, need.NodesDigest, need.Blank = NodesReading, nodesDigest(pool), !p.nodes.has(pool.Ref)
	case eventsTab:
		need.What = EventsReading
	}
	return need
}

// nodesDigest leaves CPU and pending pods out: they move with every pod, and a reading lists all of a cluster's.
func nodesDigest(pool *backend.Pool) string {
	inside := pool.Inside
	if inside == nil {
		return ""
	}
	digest := fmt.Sprint(pool.Ready, inside.Joining, inside.Down, inside.Unnamed, inside.UnnamedDown, inside.Cordoned)
	for _, issue := range pool.Issues {
		digest += fmt.Sprint(issue.Code, issue.Nodes)
	}
	return digest
}

// Waiting implements [Screen].
func (p *Pools) Waiting() bool {
	need := p.Needs()
	return need.Blank || need.What == EventsReading && need.Ref != p.events.Ref || p.browser.Waiting()
}

// Needs implements [Screen]. A cloud may list less of a cluster than it knows.
func (s *Clusters) Needs() (need PaneNeed) {
	row, ok := s.table.Current()
	if ok {
		need.Ref, need.Seen = row.Ref, row.Seen
	}
	if ok && s.pane == clusterDetailsTab {
		need.What = ClusterReading
	}
	return need
}
