package views

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/keymap"
	"pooldeck/themes"
)

// Sending counts the writes that are still being sent.
type Sending int

// QuitQuestion asks before leaving writes that are still being sent.
type QuitQuestion struct {
	frame
	sending int
	unsure  bool
}

// Update implements [Dialog].
func (q *QuitQuestion) Update(msg tea.Msg) tea.Cmd {
	defer q.layOut()
	q.update(msg)
	switch msg := msg.(type) {
	case Sending:
		q.sending = int(msg)
	case Key:
		name, unsure := msg.answer()
		q.unsure = unsure
		if key.Matches(name, keymap.Yes) && !unsure {
			return ask(Quit{})
		}
		if key.Matches(name, keymap.No, keymap.Cancel) || name == "N" {
			return ask(Close{})
		}
	}
	return nil
}

func (q *QuitQuestion) layOut() {
	width := q.fitted(64)
	page := pageFor(width)
	if q.sending > 0 {
		page.Hang(q.lead(warning), q.Plain.Bold().Textf("Still sending %s.", backend.Counted(q.sending, "write")))
		page.Text(indent, q.Plain, "Quitting drops what has not been sent, and stops a drain. The next start, or `pooldeck wait`, finds out what became of the rest.")
	} else {
		page.Text(q.lead(succeeded), q.Plain.Bold(), "Nothing is being sent any more. It is safe to quit.")
	}
	if q.unsure {
		page.Text(indent, q.Warning, unsureYes)
	}
	hints := []key.Binding{saying(keymap.Yes, "quit"), saying(keymap.Cancel, "stay")}
	q.show(content{width: width, edge: themes.Warning, heading: heading{verb: "Quit?"}, body: page.Lines, hints: hints})
}
