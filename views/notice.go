package views

import (
	"fmt"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/store"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// Tone is how a [Notice] is meant.
type Tone int

// The tones.
const (
	Good Tone = iota
	Waiting
	Caution
	Bad
)

// Notice is a passing message in the footer's place.
type Notice struct {
	Tone Tone
	Text string
}

// Lines wraps the notice to at most three lines.
func (n Notice) Lines(width int) []term.Line {
	tone, page := [...]state{succeeded, busy, warning, failing}[n.Tone], term.Page{Width: width}
	page.Hang(term.Line{term.Space(1)}.With(tone.lead()...), tone.style.Span(capital(n.Text)))
	if len(page.Lines) > 3 {
		return append(page.Lines[:2], page.Lines[2].Cut(0, width-1).With(tone.style.Span("…")))
	}
	return page.Lines
}

// LeftOut says what was asked for and is not in the batch, or is "".
func (a Apply) LeftOut() string {
	var parts, places []string
	if refused := a.Plan.Totals(a.Said.Force).Refused; refused > 0 {
		parts = append(parts, backend.Counted(refused, "pool")+" refused")
	}
	for _, failure := range a.Plan.Unread {
		places = append(places, failure.Place())
	}
	if len(places) > 0 {
		parts = append(parts, backend.Some(places)+" not read")
	}
	return strings.Join(parts, ", ")
}

// Report says how a batch stands. It is good only if every operation succeeded, and nothing was left out.
func (w *World) Report(batch []store.Operation, leftOut string) *Notice {
	notice := w.reportOutcomes(batch)
	if leftOut != "" {
		if notice.Text = "Only a part (" + leftOut + "): " + notice.Text; notice.Tone == Good {
			notice.Tone = Caution
		}
	}
	return notice
}

func (w *World) reportOutcomes(batch []store.Operation) *Notice {
	outcomes := map[store.Outcome]int{}
	for _, operation := range batch {
		outcomes[operation.Outcome]++
	}
	first, more := batch[0], w.Keys.Key(keymap.Operations)+" shows Operations"
	what := fmt.Sprintf("%s of %s/%s", first.Action, first.Ref.Cluster, first.Ref.Pool)
	if len(batch) > 1 {
		what = fmt.Sprintf("%s of %s", first.Action, backend.Counted(len(batch), "pool"))
	}
	switch {
	case outcomes[store.Running] > 0:
		return &Notice{Waiting, what + " is under way · " + more}
	case outcomes[store.Succeeded] == len(batch):
		return &Notice{Good, strings.TrimSuffix(what+" succeeded, "+testimonyOfAll(batch), ", ")}
	case len(batch) == 1 && first.Outcome == store.Failed:
		return &Notice{Bad, what + " failed: " + first.Error + " · " + more}
	case len(batch) == 1:
		return &Notice{Caution, what + " has an unknown outcome: " + first.Error + " · " + more}
	}
	var counts []string
	for _, outcome := range []store.Outcome{store.Succeeded, store.Failed, store.Unknown} {
		if outcomes[outcome] > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", outcomes[outcome], outcome))
		}
	}
	return &Notice{Bad, what + ": " + strings.Join(counts, ", ") + " · " + more}
}
