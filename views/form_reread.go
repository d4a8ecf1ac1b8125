package views

import (
	"slices"
	"strconv"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/internal/term"
)

// PoolForm is a form that is filled in from a pool. A row may be minutes old,
// so it opens on the row and is filled in again once the pool has been read.
type PoolForm struct {
	*Form
	world *World
	pool  *backend.Pool
	build func(*backend.Pool) *Form
}

// NewPoolForm opens the form, which waits for [PoolForm.Set]. build returns nil for a pool that has no such form.
func NewPoolForm(w *World, pool *backend.Pool, build func(*backend.Pool) *Form) *PoolForm {
	f := &PoolForm{world: w, pool: pool, build: build, Form: build(doubted(pool))}
	f.badge = term.Join(term.Space(1), term.Busy.Line("reading…"), f.badge)
	return f
}

// doubted keeps a form from refusing a change because the row seems to have it already.
func doubted(pool *backend.Pool) *backend.Pool {
	old := *pool
	old.Stale = true
	return &old
}

// Set takes in the pool as it was just read, or why it could not be. What has been typed stays.
func (f *PoolForm) Set(pool *backend.Pool, err error) {
	var fresh *Form
	if err == nil {
		fresh = f.build(pool)
	}
	if fresh == nil {
		f.badge, f.doubt = f.world.badges(f.pool.Source), "This is as it was read "+f.world.ago(f.pool.Seen)+"."
		if err != nil {
			f.doubt += " It could not be read again: " + err.Error()
		}
		return
	}
	for _, old := range f.fields {
		i := slices.IndexFunc(fresh.fields, func(field *field) bool { return field.label == old.label && field.about == old.about })
		if i < 0 {
			continue
		}
		if fresh.fields[i].takeOver(old); old == f.focused() && slices.Contains(fresh.shown(), fresh.fields[i]) {
			fresh.focus = i
		}
	}
	if !slices.Contains(fresh.shown(), fresh.focused()) {
		fresh.focusOn(fresh.shown()[0])
	}
	if field := fresh.focused(); field.replaces && !field.edited {
		field.input.Select()
	}
	f.Form, f.pool = fresh, pool
}

// Follow fills the form in again if its pool has changed while it was open.
func (f *PoolForm) Follow(snapshot *fleet.Snapshot) {
	row := snapshot.Pool(f.pool.Ref)
	if row != nil && row.Seen.After(f.pool.Seen) && (row.State != f.pool.State || len(ops.Changes(f.pool.Spec, row.Spec)) > 0) {
		f.Set(row, nil)
	}
}

// takeOver keeps what the user did to the field that f replaces. Steps count
// from f's value: +1 on a row that said 3 must not shrink a pool of 6.
func (f *field) takeOver(old *field) {
	switch {
	case !old.edited:
	case old.step != nil && !old.typedIn:
		from := f.value()
		f.step(number(old.steppedFrom) - number(old.start))
		f.start, f.steppedFrom, f.amount = from, f.value(), old.amount
		f.step(number(old.value()) - number(old.steppedFrom))
		f.input.Select()
	default:
		f.input, f.typedIn = old.input, true
	}
	f.edited = old.edited
}

// number takes a field that is empty for 0, as a step does.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
