package ui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend/ops"
	"pooldeck/views"
)

// posted brings how some batches' posts to chat went.
type posted []ops.Posting

func (m *model) awaitPostings() tea.Cmd {
	return m.await(m.options.Ops.Posted(), 0, func() tea.Msg {
		// The batch's own notice comes first, and would take the place of this one.
		if !wait(m.ctx, 3*settleFor) {
			return nil
		}
		return posted(m.options.Ops.TakePostings())
	})
}

// reportPostings adds to the notice on screen, which may be the batch's outcome.
func (m *model) reportPostings(postings posted) tea.Cmd {
	var notice views.Notice
	var parts []string
	if m.notice != nil {
		notice, parts = *m.notice, []string{m.notice.Text}
	}
	had := len(parts)
	for _, posting := range postings {
		switch {
		case posting.Err != nil:
			notice.Tone, parts = max(notice.Tone, views.Caution), append([]string{posting.String()}, parts...)
		case m.options.Demo:
			parts = append(parts, "posted to the demo's chat, which is shown when you quit")
		}
	}
	if len(parts) == had {
		return m.awaitPostings()
	}
	return tea.Batch(m.say(notice.Tone, strings.Join(parts, " · ")), m.awaitPostings())
}
