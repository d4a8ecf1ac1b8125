package report

import (
	"cmp"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
)

// Incident is a note on the one pool of a [fleet.Fleet.Incident].
func Incident(shift fleet.Shift) string {
	pool := shift.Pools[0][0]
	n := &note{page: page{now: shift.Now}, Shift: shift, picks: []string{"--filter", filter.Filter{}.Within(pool.Ref).String() + " name:" + pool.Pool}}
	n.paragraph("# %s: %s", text(pool.String()), text(n.health(pool)))
	n.paragraph("As of %s, with what happened since %s.", backend.Zoned(n.now), backend.Zoned(n.Since.In(n.now.Location())))
	n.warnOfGaps()

	n.paragraph("## State")
	n.drawState(pool)
	if pool.Suspended() {
		n.drawSuspended([]*backend.Pool{pool})
	}
	n.paragraph("## Findings")
	n.drawFindings(pool)
	n.paragraph("## Timeline")
	n.drawTimeline(pool)
	n.paragraph("## Commands run")
	n.drawCommands(pool)
	if len(n.Unfinished)+len(n.Cordoned) > 0 {
		n.paragraph("## Unfinished")
		n.drawUnfinished()
	}
	n.paragraph("## Could not be read")
	n.drawGaps()
	return n.done()
}

func (n *note) drawState(pool *backend.Pool) {
	table(&n.page, "State | Ready | Sizes | Pending pods | Instance types", []*backend.Pool{pool}, "", func(pool *backend.Pool) []markdown {
		state, ready := string(pool.State), readiness(pool)
		if pool.State == backend.StateUnknown {
			state = cmp.Or(pool.Status, state)
		}
		if pool.Ready.Known && pool.ReadyFrom != backend.ByCluster {
			ready += ", by the cloud's count"
		}
		return []markdown{text(state), ready, text(pool.Sizes.String()), text(pool.PendingPods().String()), text(strings.Join(pool.InstanceTypes, ", "))}
	})
}

func (n *note) drawFindings(pool *backend.Pool) {
	if len(pool.Issues) == 0 {
		n.none()
		return
	}
	table(&n.page, "Severity | Since | Problem", pool.Issues, command([]string{"describe", pool.String()}), func(issue backend.Issue) []markdown {
		finding := advice(issue.Headline())
		if issue.Message != "" && issue.Message != issue.Headline() {
			finding += " " + text(issue.Code+": "+issue.Message)
		}
		return []markdown{text(string(issue.Severity)), text(issue.Dated(n.when)), finding}
	})
	if i := slices.IndexFunc(pool.Issues, func(issue backend.Issue) bool { return issue.Hint != "" }); i >= 0 {
		n.paragraph("**Next step:** %s", advice(pool.Issues[i].Hint))
	}
}

func (n *note) drawTimeline(pool *backend.Pool) {
	changes := fold(fleet.Brief(n.Entries), func(*fleet.Entry) bool { return true })
	if len(changes) == 0 {
		n.none()
		return
	}
	table(&n.page, "When | By | What | Status", changes, command([]string{"events", pool.String()}, n.since()), func(c change) []markdown {
		return []markdown{text(n.when(c.At)), text(c.By), n.describe(c), status(c)}
	})
}

func (n *note) drawCommands(pool *backend.Pool) {
	writes := fold(n.Entries, func(entry *fleet.Entry) bool { return entry.From == fleet.FromJournal })
	if len(writes) == 0 {
		n.none()
		return
	}
	table(&n.page, "When | Command | Outcome", writes, command([]string{"history", pool.String()}, n.since()), func(c change) []markdown {
		return []markdown{text(n.when(c.At)), code(c.Operation.Command), text(c.Status)}
	})
}
