package report

import (
	"fmt"
	"regexp"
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

// serial is a word, such as an instance's id or a node's name, that differs between repeats.
var serial = regexp.MustCompile(`\S*\d\S{6,}`)

// fold keeps a cloud that retries, or a pool that grows by fifty, from burying the rest.
func fold(entries []fleet.Entry, keep func(*fleet.Entry) bool) (changes []change) {
	type likeness struct {
		pool                     *backend.Pool
		origin, status, by, what string
	}
	seen := map[likeness]int{}
	for i := range entries {
		entry := &entries[i]
		if !keep(entry) {
			continue
		}
		if entry.From == fleet.FromCloud && entry.Task == "" && !entry.Desired.Known || entry.From == fleet.FromNode {
			like := likeness{pool: entry.Pool, origin: entry.Origin, status: entry.Status, by: entry.By}
			if entry.From == fleet.FromCloud {
				like.what = serial.ReplaceAllString(entry.Summary, "")
			}
			if j, repeats := seen[like]; repeats {
				changes[j].count, changes[j].first = changes[j].count+1, entry.At
				continue
			}
			seen[like] = len(changes)
		}
		changes = append(changes, change{entry, 1, entry.At})
	}
	return changes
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
	case entry.From == fleet.FromRecord, entry.By != "", entry.Task != "":
		return theirs
	}
	return unassigned
}

func (n *note) drawChanges() {
	if len(n.Entries) == 0 {
		n.none()
	}
	for _, part := range []string{ours, theirs, ofNodes, failures, unassigned} {
		changes := fold(n.Entries, func(entry *fleet.Entry) bool { return partOf(entry) == part })
		if len(changes) == 0 {
			continue
		}
		n.paragraph("### %s", part)
		table(&n.page, "When | Pool | By | What | Status", changes, command([]string{"events"}, n.picks, n.since()), func(c change) []markdown {
			return []markdown{text(n.when(c.At)), text(c.Pool.String()), text(c.By), n.describe(c), status(c)}
		})
	}
}
