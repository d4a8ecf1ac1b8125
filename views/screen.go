package views

import (
	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/store"
)

// Screen is a table with a pane about the row under its cursor.
type Screen interface {
	Model
	Footer() Text
	// Typing reports whether the filter is being edited, and so takes every key.
	Typing() bool
	Subject() Subject
	Needs() PaneNeed
}

// Setup is what the screens are told once.
type Setup struct {
	// ConfigPath is where sources are, or would be, configured.
	ConfigPath string
	// SourceTypes are what a filter's provider: field takes.
	SourceTypes []string
}

// Subject is what an action would apply to.
type Subject struct {
	// Ref is the cursor's pool or cluster; on a source, only its Source is set.
	Ref  backend.Ref
	Pool *backend.Pool
	// Twin is the same pool in another source, if that is listed.
	Twin      *backend.Pool
	Cluster   *backend.Cluster
	Operation *store.Operation
	// Pools and Clusters are the marked rows, or else the cursor's.
	Pools    []*backend.Pool
	Clusters []*backend.Cluster
	// Finding is the one whose fix is on offer, or nil.
	Finding *backend.Issue
	// NodesTab is set while that tab is open, where no key changes the pool.
	NodesTab *NodesTab
	// Nodes are those chosen there, by instance id where they have one.
	Nodes []string
	// Window has the filter and the time that a report goes by. Either is zero where the screen has no say.
	Window fleet.Window
	// Text is what copying takes, and TextIs names it.
	Text, TextIs string
	// Link is the page in the cloud's console.
	Link string
}

// NodesTab is how a pool's Nodes tab stands.
type NodesTab struct {
	Enlarged, Marked bool
	// NoneChosen says why no key can act on a node yet, or is "".
	NoneChosen string
	// WayBack is the keys that lead from it to the pool.
	WayBack string
}
