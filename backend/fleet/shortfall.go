package fleet

import (
	"cmp"
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

// shortfall sorts by age the machines that are not Ready nodes.
type shortfall struct {
	joining []kube.Node
	// brieflyDown have been not Ready for less than the grace, and down for longer.
	brieflyDown, down []kube.Node
	notJoined         []kube.Node
	unnamed, missing  int

	downSince, notJoinedSince, missingSince time.Time
}

func shortfallOf(pool *backend.Pool, tally nodeTally, known *launchDates, c *clock) shortfall {
	known = cmp.Or(known, &launchDates{})
	changed := latest(pool.Modified, pool.Created)
	short := shortfall{joining: slices.Clone(tally.starting)}
	for _, node := range tally.notReady {
		switch {
		case !c.past(earliest(bornBy(node), known.ByMachine[node.ID]), joinGrace):
			short.joining = append(short.joining, node)
		case !c.past(node.Live.Since, kube.NotReadyGrace):
			short.brieflyDown = append(short.brieflyDown, node)
		default:
			short.down, short.downSince = append(short.down, node), earliest(short.downSince, node.Live.Since)
		}
	}
	for _, machine := range tally.nodeless {
		launched := cmp.Or(known.ByMachine[machine.ID], known.Others, changed)
		if slices.Contains(known.explains.machines, machine.Key()) && c.past(launched, joinGrace) {
			short.notJoined, short.notJoinedSince = append(short.notJoined, machine), earliest(short.notJoinedSince, launched)
		} else {
			short.joining = append(short.joining, machine)
		}
	}
	if unnamed := min(tally.unnamed, known.explains.unnamed); unnamed > 0 {
		short.unnamed, short.notJoinedSince = overdueUnnamed(unnamed, tally, known.Batches, changed, c)
	}
	missing, moved := min(tally.missing, known.explains.missing), latest(known.Latest, changed)
	if missing > 0 && c.past(moved, joinGrace) {
		short.missing, short.missingSince = missing, moved
	}
	return short
}

// overdueUnnamed counts the unnamed machines that no recent launch accounts for, and gives the latest that they can have started.
func overdueUnnamed(unnamed int, tally nodeTally, batches []backend.Batch, changed time.Time, c *clock) (count int, since time.Time) {
	if len(batches) == 0 {
		batches = []backend.Batch{{At: changed}}
	}
	young, first := 0, c.now
	for _, batch := range batches {
		if c.past(batch.At, joinGrace) {
			since = batch.At
			break
		}
		if !batch.Size.Known {
			return 0, time.Time{}
		}
		young, first = young+batch.Size.N, batch.At
	}
	for _, node := range slices.Concat(tally.ready, tally.notReady) {
		if !node.Live.Registered.Before(first) {
			young--
		}
	}
	return max(unnamed-max(young, 0), 0), since
}
