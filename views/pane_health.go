package views

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/store"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// A write that went wrong is news on its pool for this long. Operations keeps it.
const failureIsNewsFor = time.Hour

// A blocked drain leaves its nodes cordoned, which the next shift should see.
const blockIsNewsFor = 24 * time.Hour

var indent = term.Line{term.Space(2)}

func (w *World) lastFailed(pool *backend.Pool) *store.Operation {
	last := w.Latest(pool)
	if last == nil || last.Outcome == store.Running || last.Outcome == store.Succeeded || w.Now.Sub(cmp.Or(last.Ended, last.At)) > failureIsNewsFor {
		return nil
	}
	return last
}

// withAside draws main and, where there is room, a second column beside it.
func withAside(page *term.Page, height int, main, aside func(*term.Page)) (drewAside bool) {
	if page.Width+term.BoxMargin < wide {
		main(page)
		return false
	}
	right := term.Page{Width: min(page.Width/3, 52)}
	left := term.Page{Width: page.Width - right.Width - 4}
	main(&left)
	aside(&right)
	column := make([]term.Line, max(len(left.Lines), len(right.Lines), height))
	copy(column, right.Lines)
	for i, line := range column {
		column[i] = term.Border.Line("│ ").With(line...)
	}
	page.Lines = term.Beside(left.Lines, left.Width+2, column)
	return true
}

func (w *World) drawHealth(page *term.Page, pool *backend.Pool, finding, height int) {
	withAside(page, height, func(page *term.Page) {
		if pool.Stale {
			page.Hang(unknown.lead(), term.Muted.Spanf("As read %s; it may have changed since.", w.ago(pool.Seen)))
		}
		w.drawLastWrite(page, pool)
		w.drawCounts(page, pool)
		w.drawFindings(page, pool.Issues, finding)
		if len(pool.Issues) == 0 && !pool.Suspended() {
			drawAllClear(page, pool)
		}
		w.drawSuspension(page, pool)
		w.drawOwner(page, pool)
		w.drawUnconfirmed(page, pool)
		drawGaps(page, pool.Gaps)
	}, func(page *term.Page) { w.drawGlance(page, pool, height) })
}

func (w *World) drawLastWrite(page *term.Page, pool *backend.Pool) {
	for _, running := range w.allRunningOn(pool) {
		parts := []term.Line{term.Busy.Bold().Line(capital(doing(running.Action))), term.Plain.Line(running.Summary), term.Busy.Line(running.Progress)}
		if running.Action.OnNodes() {
			parts[1], parts[2] = parts[2], parts[1] // the nodes' names can fill the pane
		}
		page.Hang(busy.lead(), term.Join(dot, parts...)...)
	}
	if last := cmp.Or(w.lastFailed(pool), w.blockedDrain(pool)); last != nil {
		outcome := outcomeState(last.Outcome)
		page.Hang(outcome.lead(), outcome.style.Spanf("Last %s, %s: %s. ", last.Action, w.ago(last.At), outcome.word), term.Plain.Span(last.Error))
	}
}

func (w *World) drawCounts(page *term.Page, pool *backend.Pool) {
	var counts []term.Line
	add := func(shown bool, style term.Style, text string) {
		if shown {
			counts = append(counts, style.Line(text))
		}
	}
	add(target(pool).Known, term.Muted, target(pool).String()+" wanted")
	add(pool.Machines.Known, term.Muted, backend.Counted(pool.Machines.N, "machine"))
	add(pool.Ready.Known, term.Plain, readyText(pool)+" Ready")
	if inside := pool.Inside; inside != nil {
		add(joining(inside) > 0, term.Busy, fmt.Sprintf("%d joining", joining(inside)))
		add(inside.Cordoned > 0, term.Suspended, fmt.Sprintf("%d cordoned", inside.Cordoned))
		add(inside.Pending.N > 0, term.Warning, backend.Counted(inside.Pending.N, "pod")+" pending")
		add(inside.Shared > 0, term.Muted, backend.Counted(inside.Shared, "pending pod")+" that other pools could take too")
	}
	if len(counts) == 0 {
		return
	}
	page.Hang(indent, term.Join(dot, counts...)...)
	if HasWaitingPods(pool) && PodsFinding(pool) == nil {
		page.Append(indent.Width(), w.hint(keymap.Pods, "pods").line())
	}
}

func joining(inside *backend.Inside) int {
	return len(inside.Joining) + inside.Unnamed - inside.UnnamedDown
}

func drawAllClear(page *term.Page, pool *backend.Pool) {
	now := condition(pool.Health, pool.State, pool.Status)
	words := "No problems found."
	switch {
	case now == unknown && pool.State == backend.StateActive:
		words = "Not judged yet: the cloud is being asked when its machines started."
	case now != healthy:
		words = "The cloud reports it as " + cmp.Or(pool.Status, string(pool.State)) + "."
	case pool.Inside == nil:
		words = "The cloud reports no problem."
	}
	page.Hang(now.lead(), term.Plain.Bold().Span(words))
	page.Hang(indent, term.Join(dot, term.Muted.Line(pool.Sizes.String()), term.Muted.Line(machines(pool)))...)
}

func machines(pool *backend.Pool) string {
	text := strings.Join(pool.InstanceTypes, ", ")
	if pool.Spot {
		return strings.TrimSpace(text + " (spot)")
	}
	return text
}

func (w *World) drawSuspension(page *term.Page, pool *backend.Pool) {
	var record *backend.Record
	if pool.Suspension != nil {
		record = pool.Suspension.Record
	}
	resume := w.hint(keymap.Resume, "resume").line()
	switch {
	case record != nil && pool.Suspended():
		page.Hang(asleep.lead(), term.Plain.Bold().Spanf("Suspended by %s, %s.", cmp.Or(record.Actor, "someone"), w.ago(record.At)))
		if record.Note != "" {
			page.Hang(indent, term.Plain.Span("“"+record.Note+"”"))
		}
		page.Hang(indent, term.Plain.Spanf("It wakes to %s.", record.Sizes))
		page.Append(indent.Width(), resume)
		if !pool.Suspension.InCloud {
			page.Hang(indent, term.Muted.Span("Only this machine remembers those sizes."))
		}
	case pool.Suspended():
		page.Hang(asleep.lead(), term.Plain.Bold().Span("Suspended by its cloud, which remembers the sizes."))
		page.Append(indent.Width(), resume)
	case record != nil:
		page.Hang(unknown.lead(), term.Muted.Spanf("A suspend record from %s (%s) no longer applies: the sizes were changed elsewhere.", w.ago(record.At), record.Sizes))
	}
}

func (w *World) drawOwner(page *term.Page, pool *backend.Pool) {
	if pool.Rules.Blocked != "" {
		page.Hang(warning.lead(), term.Plain.Span(capital(pool.Rules.Blocked)))
	}
	if pool.Owner != nil {
		page.Hang(indent, term.Muted.Spanf("Managed by %s, which reverts changes made here.", pool.Owner))
	}
	if pool.Twin != nil {
		page.Hang(indent, term.Muted.Spanf("Also seen as %s", pool.Twin.Address))
		page.Append(indent.Width(), w.hint(keymap.Twin, "go there").line())
	}
}

func drawGaps(page *term.Page, gaps []string) {
	for _, gap := range gaps {
		page.Text(unknown.lead(), term.Muted, gap)
	}
}

// drawGlance is a pool's figures, over its chart.
func (w *World) drawGlance(page *term.Page, pool *backend.Pool, height int) {
	var facts backend.Section
	facts.Add("Sizes", pool.Sizes.String())
	facts.Add("Type", machines(pool))
	facts.Add("Version", pool.Version)
	drawFields(page, facts.Fields, nil)
	if room := min(height-len(page.Lines)-1, 9); room >= 3 {
		page.Gap()
		w.drawChart(page, pool, room)
	}
}
