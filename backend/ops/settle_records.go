package ops

import (
	"errors"

	"pooldeck/backend"
	"pooldeck/backend/store"
)

// recordEdit sets the cloud's suspend record, or swaps the local one if its text
// is still from, which leaves a later suspend's alone. An empty text is no record.
type recordEdit struct {
	inCloud bool
	from    string
	to      store.LocalRecord
}

func setInCloud(text string) recordEdit {
	return recordEdit{inCloud: true, to: store.LocalRecord{Text: text}}
}

func swapLocal(from string, to store.LocalRecord) recordEdit { return recordEdit{from: from, to: to} }

// recordWork is what an operation leaves to do to the suspend records.
type recordWork struct {
	edits []recordEdit
	// reread shows the change of record on the pool's row.
	reread  bool
	warning reason
	// postponed says why it cannot be decided yet.
	postponed error
}

type recordFacts struct {
	pool               *backend.Pool // nil after a delete
	local              store.LocalRecord
	landed, taskFailed bool
}

var errBeingChanged = errors.New("the suspend record is kept while the pool is being changed, which may be someone else's suspend")

func forgetsRecord(op *store.Operation) bool {
	return op.Record == "" && (op.FormerRecord != "" || op.FormerLocal.Text != "")
}

// recordWorkAfter gives work that is safe to repeat, and changes no size. When in doubt, it keeps a record.
func recordWorkAfter(op *store.Operation, outcome store.Outcome, facts recordFacts) recordWork {
	switch {
	case op.Action == backend.Delete:
		return recordWork{edits: []recordEdit{swapLocal(facts.local.Text, store.LocalRecord{})}}
	case op.Record != "":
		return afterSuspend(op, outcome, facts)
	}
	return afterResume(op, facts)
}

func afterSuspend(op *store.Operation, outcome store.Outcome, facts recordFacts) recordWork {
	pool := facts.pool
	untouched := pool.Sizes.SameBounds(op.Before.Sizes) && !heldAtZero(pool) && !pool.Halfway()
	if !op.MayHaveLanded() && !pool.AtZero() && !pool.Suspended() {
		untouched = true // whatever someone else has made of it, nobody's suspend rests on the record
	} else if op.Phase == store.Accepted {
		// Where min was already 0, only desired tells a failure from a suspend that an autoscaler has undone.
		untouched = untouched && pool.Sizes == op.Before.Sizes
	}
	switch {
	case outcome != store.Failed || !untouched:
		return recordWork{edits: keepRecord(op, facts)}
	case op.Phase == store.Sending:
		return recordWork{edits: keepRecord(op, facts), warning: recordKept}
	case pool.State == backend.StateUpdating && !pool.AddingNodes:
		return recordWork{postponed: errBeingChanged}
	}
	work := recordWork{reread: true}
	if op.Wrote(pool.RecordText) {
		work.edits = append(work.edits, setInCloud(op.FormerRecord))
	}
	if op.Wrote(facts.local.Text) {
		work.edits = append(work.edits, swapLocal(facts.local.Text, op.FormerLocal))
	}
	return work
}

// keepRecord puts back a record that someone's late resume or rollback took
// from a pool that is now at zero, and forgets one whose suspend is over.
func keepRecord(op *store.Operation, facts recordFacts) []recordEdit {
	pool, local, ours := facts.pool, facts.local, op.Record
	switch {
	case local.Text != ours:
	case op.Phase == store.Accepted && pool.SeenAwake():
		return []recordEdit{swapLocal(ours, local.Ended(pool))}
	case !local.InCloud && !op.Supersedes(pool.RecordText) && decoded(pool.RecordText, pool) != nil:
		// The cloud's record, ours or a rival suspend's, now says when the pool is resumed.
		return []recordEdit{swapLocal(ours, store.LocalRecord{Text: ours, InCloud: true})}
	case local.InCloud && (pool.AtZero() || pool.Halfway()) && (pool.RecordText == "" || op.Supersedes(pool.RecordText)):
		return []recordEdit{setInCloud(ours)}
	}
	return nil
}

func afterResume(op *store.Operation, facts recordFacts) (work recordWork) {
	pool, former := facts.pool, op.FormerRecord
	switch {
	case readsBack(op, pool.Spec), op.Phase == store.Accepted && facts.landed && !pool.AtZero() && !pool.Halfway():
		if former != "" && pool.RecordText == former {
			work.edits = []recordEdit{setInCloud("")}
		}
		work.edits, work.reread = append(work.edits, swapLocal(op.FormerLocal.Text, store.LocalRecord{})), true
	case pool.Sizes == op.Before.Sizes && pool.AtZero() && pool.Suspension == nil:
		// The sizes read back, the record went, and then the cloud rolled back.
		work.edits, work.reread = []recordEdit{swapLocal("", op.FormerLocal)}, true
		if former != "" {
			work.edits = append(work.edits, setInCloud(former))
		}
	case facts.taskFailed && pool.AtZero():
		work.edits = []recordEdit{swapLocal(store.Spent(former).Text, op.FormerLocal)}
	}
	return work
}
