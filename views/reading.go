package views

import (
	"fmt"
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
	// Heard differs when the cluster has said something new of the pool's nodes.
	Heard string
	// Blank is true while the pane has nothing to show.
	Blank bool
	Pool  *backend.Pool // nil for a cluster
}

// Needs says what the open pane needs read.
func (p *Pools) Needs() Need {
	switch pool, ok := p.table.Current(); {
	case ok && p.pane == nodesTab:
		return Need{NodesReading, pool.Ref, pool.Seen, heardOf(pool), !p.nodes.has(pool.Ref), pool}
	case ok && p.pane == eventsTab:
		return Need{What: EventsReading, Ref: pool.Ref, Seen: pool.Seen, Pool: pool}
	}
	return Need{}
}

// heardOf leaves CPU and pending pods out: they move with every pod, and a reading lists all of a cluster's.
func heardOf(pool *backend.Pool) string {
	inside := pool.Inside
	if inside == nil {
		return ""
	}
	heard := fmt.Sprint(pool.Ready, inside.Joining, inside.Down, inside.Unnamed, inside.UnnamedDown, inside.Cordoned)
	for _, issue := range pool.Issues {
		heard += fmt.Sprint(issue.Code, issue.Nodes)
	}
	return heard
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
func (c *Clusters) InView() []backend.Ref {
	if row, ok := c.table.Current(); ok {
		return []backend.Ref{row.Ref}
	}
	return nil
}

// Needs says what the open pane needs read: a cloud may list less of a cluster than it knows.
func (c *Clusters) Needs() Need {
	if row, ok := c.table.Current(); ok && c.pane == clusterDetailsTab {
		return Need{What: ClusterReading, Ref: row.Ref, Seen: row.Seen}
	}
	return Need{}
}

// SetNodes gives the Nodes pane a pool's nodes.
func (p *Pools) SetNodes(ref backend.Ref, report fleet.NodeReport) {
	if pool := p.world.Fleet.Pool(ref); pool != nil {
		p.nodes.set(pool, report)
	}
}

// ForgetNodes drops the nodes of a pane that is out of sight, and so no longer kept current.
func (p *Pools) ForgetNodes() { p.nodes.turnTo(backend.Ref{}) }

// SetEvents gives the Events pane a pool's events, and why some may be missing.
func (p *Pools) SetEvents(ref backend.Ref, events []backend.Event, err error) {
	p.events.ref, p.events.events, p.events.err = ref, events, err
}

// SetCluster gives the Details pane a cluster as read by itself, or why it could not be.
func (c *Clusters) SetCluster(ref backend.Ref, cluster *backend.Cluster, err error) {
	c.details.ref, c.details.whole, c.details.err = ref, cluster, err
}
