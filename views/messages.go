package views

import (
	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/keymap"
)

// What a view is told.
type (
	// Key is a key press with the action that the keymap gives it, or an action alone.
	Key struct {
		tea.KeyPressMsg
		Action keymap.Action
	}
	// Click is a click at a cell of the view.
	Click struct{ X, Y int }
	// Wheel is a turn of the mouse wheel over a line of the view.
	Wheel struct{ Y, Lines int }

	// FleetChanged brings a new snapshot.
	FleetChanged struct{ *fleet.Snapshot }
	// JournalChanged brings the journal as it now is.
	JournalChanged struct{ *Journal }
	// SamplesRead brings the node counts, over this run, of the pools in view.
	SamplesRead map[backend.Ref][]fleet.Sample
	// NodesRead brings a pool's nodes and pending pods.
	NodesRead struct {
		Ref    backend.Ref
		Report fleet.NodeReport
	}
	// EventsRead brings a pool's events, and why some may be missing.
	EventsRead struct {
		Ref backend.Ref
		fleet.Timeline
	}
	// ClusterRead brings a cluster as read by itself, or why it could not be.
	ClusterRead struct {
		Ref     backend.Ref
		Cluster *backend.Cluster
		Err     error
	}
	// Failed says why what a form or prompt asked for could not be done.
	Failed struct {
		Err error
		// Secrets names a template's hidden parameters that have no value.
		Secrets []string
	}

	// Narrow shows only the pools of a cluster or a source; with the zero Ref, all of them.
	Narrow struct{ Ref backend.Ref }
	// Reveal puts the cursor on a pool or a cluster, dropping a filter that hides it.
	Reveal struct{ Ref backend.Ref }
	// ClearMarks unmarks the rows that a change was started for.
	ClearMarks struct{}
	// FollowNewest keeps the cursor on the first row until it is moved.
	FollowNewest struct{}
	// ForgetNodes drops the nodes of a pane that is out of sight, and so no longer kept current.
	ForgetNodes struct{}
)

// What a view asks of the root model.
type (
	// Act asks for an action that a screen does not carry out by itself.
	Act struct{ Action keymap.Action }
	// Close closes the dialog.
	Close struct{}
	// Run closes the dialog and does what a key would.
	Run struct{ Action keymap.Action }
	// Jump closes the dialog and goes to a pool or a cluster.
	Jump struct{ Ref backend.Ref }
	// Fix closes the dialog and goes to the fix of its subject's finding.
	Fix struct{ Subject Subject }
	// Copy puts text on the clipboard. What names it.
	Copy struct{ What, Text string }
	// Quit leaves the console without asking again.
	Quit struct{}
)

// ask is the command that brings the root model a request, if there is one.
func ask(request tea.Msg) tea.Cmd {
	if request == nil {
		return nil
	}
	return func() tea.Msg { return request }
}
