package views

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/store"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// Operations is the screen of the journal.
type Operations struct {
	browser[int64, *store.Operation]
}

// NewOperations makes the screen, sorted newest first.
func NewOperations(w *World) *Operations {
	type row = *store.Operation
	return &Operations{browser[int64, row]{
		world: w, noun: "operation", lacks: filter.NotOfOperations, empty: w.drawNoOperations,
		table: term.Table[int64, row]{
			Key: func(o row) int64 { return o.ID }, Reversed: true,
			Columns: []term.Column[row]{
				{Title: "ID", Right: true, Style: term.Muted, Drop: 3, Rank: func(o row) int { return int(o.ID) }, Text: func(o row) string { return strconv.FormatInt(o.ID, 10) }},
				{Title: "WHEN", Most: 11, Drop: 2, Cell: func(o row, _ int) term.Line { return term.Muted.Line(w.ago(o.At)) }},
				{Title: "ACTION", Text: func(o row) string { return string(o.Action) }},
				{Title: "POOL", Text: func(o row) string { return o.Ref.Pool }, Style: term.Plain.Bold(), Least: 12, Most: 28},
				{Title: "CLUSTER", Text: func(o row) string { return o.Ref.Cluster }, Least: 9, Most: 22, Drop: 4},
				{Title: "SOURCE", Text: func(o row) string { return o.Ref.Source }, Least: 9, Most: 16, Drop: 5},
				{Title: "BY", Text: func(o row) string { return o.Actor }, Style: term.Muted, Least: 10, Most: 16, Drop: 6},
				{
					Title: "OUTCOME", Text: func(o row) string { return "  " + string(o.Outcome) },
					Cell: func(o row, _ int) term.Line { return outcomeState(o.Outcome).line() },
				},
				{Title: "CHANGE", Least: 22, Most: 40, Drop: 1, Fills: true, Cell: func(o row, _ int) term.Line {
					return term.Join(dot, term.Plain.Line(o.Summary), newsStyle(o).Line(news(o)))
				}},
			},
		},
		panes:   []pane[row]{{"Operation", w.drawOperation}},
		heading: func(o row) (term.Line, term.Line) { return place(o.Ref.Address), nil },
		matches: func(match filter.Filter, o row) bool {
			pool := backend.Pool{Ref: o.Ref, Spec: o.After, Provider: o.Provider}
			return match.Match(&pool, string(o.Action), string(o.Outcome), o.Actor, o.Batch, o.Reason, o.Summary, o.Error)
		},
		troubled: func(o row) bool { return o.Outcome != store.Succeeded },
	}}
}

// news is an operation's progress, who saw it succeed, or what went wrong.
func news(o *store.Operation) string {
	switch o.Outcome {
	case store.Running:
		return o.Progress
	case store.Succeeded:
		return testimony(o)
	}
	return o.Error
}

func newsStyle(o *store.Operation) term.Style {
	if unconfirmed(o) {
		return term.Warning
	}
	return outcomeState(o.Outcome).style
}

func (w *World) drawNoOperations(page *term.Page) {
	if w.journalErr != nil {
		page.Text(failing.lead(), term.Failing, "The journal cannot be read: "+w.journalErr.Error())
		return
	}
	page.Add(term.Plain.Bold().Span("Nothing has been changed from this machine yet."))
	page.Add(term.Muted.Span("Every write appears here, with its outcome, and stays across restarts."))
}

func (w *World) operationFacts(o *store.Operation) []backend.Field {
	var facts backend.Section
	facts.Add("Command", o.Command)
	facts.Add("By", o.Actor+", "+w.when(o.At))
	facts.Add("Reason", o.Reason)
	if o.Before.Sizes != o.After.Sizes {
		if o.Before.Sizes.Mode != "" {
			facts.Add("Before", o.Before.Sizes.String())
		}
		if o.After.Sizes.Mode != "" {
			facts.Add("After", o.After.Sizes.String())
		}
	}
	facts.Add("Nodes", strings.Join(o.Nodes, ", "))
	if !o.Ended.IsZero() {
		facts.Add("Took", o.Ended.Sub(o.At).Round(time.Second).String())
	}
	facts.Add("Request", o.Receipt.RequestID)
	facts.Add("Task", o.Receipt.TaskID)
	facts.Add("Journal", fmt.Sprintf("operation %d of batch %s", o.ID, o.Batch))
	if o.Undoes != 0 {
		facts.Add("Undoes", fmt.Sprintf("operation %d", o.Undoes))
	}
	return facts.Fields
}

func (w *World) drawOperation(page *term.Page, o *store.Operation, _ int) {
	outcome := outcomeState(o.Outcome)
	page.Hang(outcome.lead(), outcome.style.Bold().Spanf("%s %s", capital(string(o.Action)), outcome.word), dot, term.Plain.Span(o.Summary))
	page.Text(indent, newsStyle(o), news(o))
	drawFields(page, w.operationFacts(o), indent)
	if o.Definition != "" {
		page.Hang(indent, w.hint(keymap.Document, "shows the definition that the pool had").line()...)
	}
	for _, text := range o.Warnings {
		page.Text(warning.lead(), term.Muted, text)
	}
}

// Reload implements [Screen].
func (o *Operations) Reload() {
	outcomes := map[store.Outcome]int{}
	for _, operation := range o.world.journal {
		outcomes[operation.Outcome]++
	}
	o.summary = nil
	for _, outcome := range []store.Outcome{store.Running, store.Failed, store.Unknown} {
		o.summary = term.Join(dot, o.summary, outcomeState(outcome).counted(outcomes[outcome]))
	}
	o.setRows(o.world.journal)
}

// FollowNewest keeps the cursor on the first row until it is moved.
func (o *Operations) FollowNewest() { o.touched = false }

// Subject implements [Screen].
func (o *Operations) Subject() Subject {
	operation, ok := o.table.Current()
	if !ok {
		return Subject{}
	}
	lines := []string{fmt.Sprintf("%s %s: %s", operation.Action, operation.Ref.Address, operation.Summary)}
	lines = append(lines, strings.TrimSuffix(string(operation.Outcome)+": "+cmp.Or(operation.Error, news(operation)), ": "))
	for _, fact := range o.world.operationFacts(operation) {
		lines = append(lines, fact.Name+": "+fact.Value)
	}
	return Subject{Operation: operation, Ref: operation.Ref, TextIs: "the operation", Text: strings.Join(append(lines, operation.Warnings...), "\n")}
}

// Footer implements [Screen].
func (o *Operations) Footer(width int) term.Line {
	w := o.world
	return o.footer(width, w.hint(keymap.Undo, "undo"), w.hint(keymap.Copy, "copy"), w.hint(keymap.Open, "enlarge"), w.hint(keymap.Unhealthy, "unfinished or failed"))
}
