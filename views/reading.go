package views

import (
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
)

// Wants says what the open pane needs read, and of which pool. No cluster is
// entered until its Nodes pane is opened.
func (p *Pools) Wants() (Reading, *backend.Pool) {
	switch pool, ok := p.table.Current(); {
	case ok && p.pane == nodesTab:
		return NodesReading, pool
	case ok && p.pane == eventsTab:
		return EventsReading, pool
	}
	return NoReading, nil
}

// SetNodes gives the Nodes pane a pool's nodes.
func (p *Pools) SetNodes(ref backend.Ref, report fleet.NodeReport) { p.nodes.set(ref, report) }

// SetEvents gives the Events pane a pool's events, and why some may be missing.
func (p *Pools) SetEvents(ref backend.Ref, events []backend.Event, err error) {
	p.events.ref, p.events.events, p.events.err = ref, events, err
}
