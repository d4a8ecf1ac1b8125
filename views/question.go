package views

import (
	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/internal/term"
)

// QuitQuestion asks before leaving writes that are still being sent.
type QuitQuestion struct {
	frame
	world   *World
	sending func() int
	unsure  bool
}

// NewQuitQuestion makes the dialog. sending counts the writes.
func NewQuitQuestion(w *World, sending func() int) *QuitQuestion {
	return &QuitQuestion{world: w, sending: sending}
}

// Key implements [Dialog].
func (q *QuitQuestion) Key(key tea.KeyPressMsg) Intent {
	name, unsure := answerName(key)
	if q.unsure = unsure; unsure {
		return nil
	}
	switch name {
	case "y", "Y":
		return Quit{}
	case "n", "N", "esc":
		return Close{}
	}
	return nil
}

// View implements [Dialog].
func (q *QuitQuestion) View(width, height int) []term.Line {
	width = dialogWidth(64, width)
	page := pageFor(width)
	if count := q.sending(); count > 0 {
		page.Hang(warning.lead(), term.Plain.Bold().Spanf("Still sending %s.", backend.Counted(count, "write")))
		page.Hang(indent, term.Plain.Span("What has not left yet is dropped, and a drain stops. The next start, or `pooldeck wait`, finds out what became of the rest."))
	} else {
		page.Hang(succeeded.lead(), term.Plain.Bold().Span("Nothing is being sent any more. It is safe to quit."))
	}
	if q.unsure {
		page.Hang(indent, unsureYes)
	}
	return q.draw(content{edge: term.Warning, heading: heading{verb: "Quit?"}, body: page.Lines, hints: []hint{{"y", "quit"}, {"esc", "stay"}}}, width, height)
}
