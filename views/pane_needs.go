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
)

// PaneNeed is a reading, with the row that it is for.
type PaneNeed struct {
	What Reading
	Ref  backend.Ref
	Seen time.Time
	// NodesDigest differs when the cluster has said something new of the pool's nodes.
	NodesDigest string
	// Blank is true while the pane has nothing to show.
	Blank bool
	Pool  *backend.Pool // nil for a cluster
}

// Needs says what the open pane needs read.
func (p *Pools) Needs() PaneNeed {
	switch pool, ok := p.table.Current(); {
	case ok && p.pane == nodesTab:
		return PaneNeed{NodesReading, pool.Ref, pool.Seen, nodesDigest(pool), !p.nodes.has(pool.Ref), pool}
	case ok && p.pane == eventsTab:
		return PaneNeed{What: EventsReading, Ref: pool.Ref, Seen: pool.Seen, Pool: pool}
	}
	return PaneNeed{}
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

// InView names the cluster of the cursor's pool, and its twin's.
func (p *Pools) InView() []backend.Ref {
	switch pool, ok := p.table.Current(); {
	case !ok:
		return nil
	case pool.Twin != nil:
		return []backend.Ref{pool.ClusterRef(), pool.Twin.ClusterRef()}
	default:
		return []backend.Ref{pool.ClusterRef()}
	}
}

// InView names the cursor's cluster.
func (s *Clusters) InView() []backend.Ref {
	if row, ok := s.table.Current(); ok {
		return []backend.Ref{row.Ref}
	}
	return nil
}

// Needs says what the open pane needs read: a cloud may list less of a cluster than it knows.
func (s *Clusters) Needs() PaneNeed {
	if row, ok := s.table.Current(); ok && s.pane == clusterDetailsTab {
		return PaneNeed{What: ClusterReading, Ref: row.Ref, Seen: row.Seen}
	}
	return PaneNeed{}
}
