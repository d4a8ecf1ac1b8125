package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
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
func fold(entries []fleet.Entry, from ...fleet.Witness) (changes []change) {
	type likeness struct {
		pool                     *backend.Pool
		origin, status, by, what string
	}
	seen := map[likeness]int{}
	for i := range entries {
		entry := &entries[i]
		if !slices.Contains(from, entry.From) {
			continue
		}
		if entry.From == fleet.FromCloud || entry.From == fleet.FromNode {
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
	what := text(sentences(c.Summary, c.Detail))
	if c.count > 1 {
		what += text(fmt.Sprintf("(and %d more like it since %s)", c.count-1, n.when(c.first))).spaced()
	}
	return what
}

func (m markdown) spaced() markdown { return " " + m }

func (n *note) drawChanges() {
	if len(n.Entries) == 0 {
		n.none()
	}
	draw := func(title string, changes []change) {
		if len(changes) == 0 {
			return
		}
		n.paragraph("### %s", title)
		table(&n.page, "When | Pool | By | What | Status", changes, command([]string{"events"}, n.picks, n.since()), func(c change) []markdown {
			return []markdown{text(n.when(c.At)), text(c.Pool.String()), text(cmp.Or(c.By, c.Origin)), n.describe(c), text(c.Status)}
		})
	}
	draw("From this machine", fold(n.Entries, fleet.FromJournal))
	draw("Other suspends", fold(n.Entries, fleet.FromRecord))
	draw("In the clouds, by teammates, autoscalers and the clouds themselves", fold(n.Entries, fleet.FromCloud))
	draw("Nodes", fold(n.Entries, fleet.FromNode))
}
