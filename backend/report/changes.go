package report

import (
	"fmt"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

// change is the latest of some entries that say much the same of one pool.
type change struct {
	*fleet.Entry
	count int
	first time.Time
}

// fold gives the repeats among the entries to keep.
func fold(entries []fleet.Entry, keep func(*fleet.Entry) bool) []change {
	var kept []fleet.Entry
	for i := range entries {
		if keep(&entries[i]) {
			kept = append(kept, entries[i])
		}
	}
	return backend.Map(fleet.Fold(kept), func(repeats fleet.Repeats) change { return change{repeats[0], len(repeats), repeats.Began()} })
}

func (n *note) describe(c change) markdown {
	what := text(dotted(c.Summary, c.Detail))
	if c.count > 1 {
		what += escaped(fmt.Sprintf(" (and %d more like it since %s)", c.count-1, n.when(c.first)))
	}
	return what
}

// status says whose word it is, where that is a cloud's.
func status(c change) markdown {
	if c.From == fleet.FromCloud {
		return text(dotted(c.Status, c.Origin))
	}
	return text(c.Status)
}

// The parts of what changed. Each is cut by itself, so that no flood of one kind hides another.
const (
	ours       = "From this machine"
	theirs     = "By teammates and autoscalers"
	ofNodes    = "Nodes"
	failures   = "Failures in the clouds"
	unassigned = "Other activity in the clouds"
)

func partOf(entry *fleet.Entry) string {
	switch {
	case entry.Operation != nil:
		return ours
	case entry.From == fleet.FromNode:
		return ofNodes
	case entry.Failed:
		return failures
	case entry.From == fleet.FromRecord, entry.By != "", entry.Task != "", entry.Desired.Known:
		return theirs
	}
	return unassigned
}

func (n *note) drawChanges() {
	entries := fleet.Brief(n.Entries)
	if len(entries) == 0 {
		n.none()
	}
	for _, part := range []string{ours, theirs, ofNodes, failures, unassigned} {
		changes := fold(entries, func(entry *fleet.Entry) bool { return partOf(entry) == part })
		if len(changes) == 0 {
			continue
		}
		n.paragraph("### %s", part)
		table(&n.page, "When | Pool | By | What | Status", changes, command([]string{"events"}, n.picks, n.since()), func(c change) []markdown {
			return []markdown{text(n.when(c.At)), text(c.Pool.String()), text(c.By), n.describe(c), status(c)}
		})
	}
}
