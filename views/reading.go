package views

import (
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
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

// Need is a reading, with the row that it is for.
type Need struct {
	What Reading
	Ref  backend.Ref
	Seen time.Time
	Pool *backend.Pool // nil for a cluster
}

// Needs says what the open pane needs read. No cluster is entered until a Nodes pane is opened.
func (p *Pools) Needs() Need {
	switch pool, ok := p.table.Current(); {
	case ok && p.pane == nodesTab:
		return Need{NodesReading, pool.Ref, pool.Seen, pool}
	case ok && p.pane == eventsTab:
		return Need{EventsReading, pool.Ref, pool.Seen, pool}
	}
	return Need{}
}

// Needs says what the open pane needs read: a cloud may list less of a cluster than it knows.
func (c *Clusters) Needs() Need {
	if row, ok := c.table.Current(); ok && c.pane == clusterDetailsTab {
		return Need{What: ClusterReading, Ref: row.Ref, Seen: row.Seen}
	}
	return Need{}
}

// SetNodes gives the Nodes pane a pool's nodes.
func (p *Pools) SetNodes(ref backend.Ref, report fleet.NodeReport) { p.nodes.set(ref, report) }

// SetEvents gives the Events pane a pool's events, and why some may be missing.
func (p *Pools) SetEvents(ref backend.Ref, events []backend.Event, err error) {
	p.events.ref, p.events.events, p.events.err = ref, events, err
}

// SetCluster gives the Details pane a cluster as read by itself, or why it could not be.
func (c *Clusters) SetCluster(ref backend.Ref, cluster *backend.Cluster, err error) {
	c.details.ref, c.details.whole, c.details.err = ref, cluster, err
}
