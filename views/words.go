package views

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/store"
	"pooldeck/internal/term"
)

const none = "–"

var dot = term.Muted.Span(" · ")

// state is a word and a symbol as well as a colour.
type state struct {
	symbol, word string
	style        term.Style
}

func (s state) line() term.Line { return s.style.Line(s.symbol + " " + s.word) }

func (s state) lead() term.Line { return s.style.Line(s.symbol + " ") }

func (s state) saying(word string) state {
	s.word = word
	return s
}

var (
	healthy   = state{"●", "ok", term.OK}
	warning   = state{"▲", "warning", term.Warning}
	failing   = state{"✖", "failing", term.Failing}
	busy      = state{"◐", "running", term.Busy}
	asleep    = state{"◌", "suspended", term.Suspended}
	unknown   = state{"◇", "unknown", term.Muted}
	succeeded = state{"✔", "succeeded", term.OK}
)

// condition sums up a pool or cluster. A status that we do not know is shown as the cloud gave it.
func condition(health backend.Health, life backend.State, status string) state {
	switch {
	case health == backend.HealthFailing:
		return failing
	case health == backend.HealthWarning:
		return warning
	case life == backend.StateSuspended:
		return asleep
	case life == backend.StateCreating, life == backend.StateUpdating, life == backend.StateDeleting:
		return busy.saying(string(life))
	case health == backend.HealthOK:
		return healthy
	case life == backend.StateActive:
		return unknown // the cloud's "active" would read as a verdict
	}
	return unknown.saying(cmp.Or(status, unknown.word))
}

func (w *World) poolState(pool *backend.Pool) state {
	if operation := w.runningOn(pool); operation != nil && pool.Health != backend.HealthFailing {
		return busy.saying(doing(operation.Action))
	}
	return condition(pool.Health, pool.State, pool.Status)
}

func doing(action backend.Action) string {
	switch action {
	case backend.SetTaints, backend.SetLabels, backend.Tune:
		return "updating"
	case backend.Clone:
		return "creating"
	}
	return strings.TrimSuffix(string(action), "e") + "ing"
}

func outcomeState(outcome store.Outcome) state {
	switch outcome {
	case store.Running:
		return busy
	case store.Succeeded:
		return succeeded
	case store.Failed:
		return failing.saying("failed")
	}
	return warning.saying(string(outcome))
}

func readyText(pool *backend.Pool) string { return backend.ReadyText(pool.Ready, pool.ReadyFrom) }

// span is a length of time, no finer than a minute, so that it stays true between refreshes.
func span(length time.Duration) string {
	switch {
	case length < time.Minute:
		return "<1 min"
	case length < 2*time.Hour:
		return fmt.Sprintf("%d min", length/time.Minute)
	case length < 48*time.Hour:
		return fmt.Sprintf("%d h", length/time.Hour)
	}
	return fmt.Sprintf("%d days", length/(24*time.Hour))
}

func (w *World) ago(at time.Time) string {
	switch {
	case at.IsZero():
		return none
	case w.Now.Sub(at) < time.Minute:
		return "just now"
	}
	return span(w.Now.Sub(at)) + " ago"
}

func capital(text string) string {
	if text == "" || text[0] < 'a' || text[0] > 'z' {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func orNone(text string) string { return cmp.Or(text, none) }

// place is an address with its last part picked out.
func place(address backend.Address) term.Line {
	text := address.String()
	last := strings.LastIndex(text, "/") + 1
	return term.Line{term.Muted.Span(text[:last]), term.Plain.Bold().Span(text[last:])}
}

func (w *World) badges(name string) term.Line {
	switch source := w.Source(name); {
	case source.ReadOnly:
		return term.Line{term.Muted.Badge("READ-ONLY")}
	case source.Protected:
		return term.Line{term.Warning.Badge("PROTECTED")}
	}
	return nil
}

// tally counts things by their state, for a screen's top edge.
type tally struct{ failing, warning, asleep int }

func (t *tally) add(health backend.Health, life backend.State) {
	switch health {
	case backend.HealthFailing:
		t.failing++
	case backend.HealthWarning:
		t.warning++
	}
	if life == backend.StateSuspended {
		t.asleep++
	}
}

func (t tally) line() term.Line {
	return term.Join(dot, failing.counted(t.failing), warning.counted(t.warning), asleep.counted(t.asleep))
}

func (s state) counted(n int) term.Line {
	if n == 0 {
		return nil
	}
	return s.style.Linef("%d %s", n, s.word)
}
