package fleet

import (
	"slices"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/record"
	"pooldeck/backend/store"
)

// clockSkew is how far a cloud's or a cluster's clock may be from ours.
const clockSkew = time.Minute

// withoutEchoes takes other witnesses' entries, newest first, and leaves out those that repeat a journaled write.
// The cloud's own account of one can be kept. That, and the launches that a write set off, get its author.
func withoutEchoes(entries []Entry, keepClouds bool) (kept []Entry) {
	lastResize := map[*subject]Entry{}
	for _, entry := range slices.Backward(entries) {
		entry.Operation = entry.subject.writeBehind(&entry)
		echo := entry.Operation != nil
		if cause := lastResize[entry.subject]; entry.Desired.Known {
			lastResize[entry.subject] = entry
		} else if !echo && cause.Operation != nil && entry.By != "" && entry.By == cause.By && underWay(cause.Operation, entry.At) {
			entry.Operation = cause.Operation
		}
		// The cloud may know of a failure that the journal does not.
		if echo && (entry.From != FromCloud || !keepClouds && (!entry.Failed || entry.Operation.Outcome == store.Failed)) {
			continue
		}
		if entry.Operation != nil {
			entry.By = Author(entry.Operation)
		}
		kept = append(kept, entry)
	}
	slices.Reverse(kept)
	return kept
}

// writeBehind finds the journaled write that another witness's entry tells of, or nil.
func (s *subject) writeBehind(entry *Entry) *store.Operation {
	for _, o := range s.writes {
		var same bool
		switch entry.From {
		case FromRecord:
			same = stamped(o, entry.Pool)
		case FromCloud:
			same = toldBy(o, entry.Event)
		case FromNode:
			same = entry.Status == statusCordoned && cordonedBy(o, entry.Node, entry.At)
		}
		if same {
			return o
		}
	}
	return nil
}

// toldBy reports whether a cloud's event is its account of a write: by its task, the size that it set, or its field manager.
func toldBy(o *store.Operation, event backend.Event) bool {
	if event.Task != "" {
		return event.Task == o.Receipt.TaskID || event.Task == o.StepReceipt.TaskID
	}
	sameSize := event.Desired.Known && event.Desired == o.After.Sizes.Desired && event.Desired != o.Before.Sizes.Desired
	return (sameSize || event.By == "pooldeck") && o.MayHaveLanded() && underWay(o, event.At)
}

func underWay(o *store.Operation, at time.Time) bool {
	return at.After(o.At.Add(-clockSkew)) && (o.Ended.IsZero() || at.Before(o.Ended.Add(clockSkew)))
}

// stamped reports whether a pool's record is the one that a suspend wrote. Each new end adds a second to its time.
func stamped(o *store.Operation, pool *backend.Pool) bool {
	kept := pool.Suspension.Record
	return slices.ContainsFunc(append([]string{o.Record}, o.Drafts...), func(text string) bool {
		wrote, err := record.Decode(text, pool.UID)
		return err == nil && kept.At.Sub(wrote.At).Abs() < time.Minute && wrote.Actor == kept.Actor
	})
}

// cordonedBy reports whether a write was closing a node at the time.
func cordonedBy(o *store.Operation, node string, at time.Time) bool {
	named := slices.Contains(o.Nodes, node) || slices.ContainsFunc(o.Replacements, func(turn store.Replacement) bool { return turn.Node == node })
	return named && o.Action != backend.Uncordon && o.Phase != store.Queued && underWay(o, at)
}
