package ui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"pooldeck/views"
	"pooldeck/views/widgets"
)

const (
	leastWidth, leastHeight = 40, 12
	noticeStays             = 6 * time.Second
)

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true, WindowTitle: "pooldeck"}
	view.KeyboardEnhancements.ReportAlternateKeys = true
	if m.options.Mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	if m.width > 0 {
		view.Content = m.theme.Frame(m.lines())
	}
	return view
}

// tooSmall is true where a plan could not be read, and so must not be confirmed.
func (m *model) tooSmall() bool {
	return m.width > 0 && (m.width < leastWidth || m.height < leastHeight)
}

func (m *model) header() views.Header {
	return views.Header{Env: m.env(), Current: m.current, Sources: m.sources(), Journal: m.journal, JournalSeen: m.journalSeen, Spend: m.spend, Demo: m.options.Demo}
}

func (m *model) lines() []widgets.Text {
	if m.tooSmall() {
		return m.theme.Muted.Textf("pooldeck needs a window of at least %dx%d.", leastWidth, leastHeight).Wrap(m.width)
	}
	body, footer := m.screen().View(), widgets.Text{}
	if top := m.dialog(); top != nil {
		body = m.theme.Overlay(body, top.View(), m.width)
	} else {
		footer = widgets.Space(1).With(m.screen().Footer()).Clip(m.width)
	}
	lines := slices.Concat([]widgets.Text{m.header().View()}, body, []widgets.Text{footer})
	if m.notice != nil {
		notice := m.notice.View(m.env())
		copy(lines[len(lines)-len(notice):], notice)
	}
	return lines
}

type noticeExpired struct{ notice *views.Notice }

// say shows a notice until the next key. One that needs no answer also goes by itself.
func (m *model) say(tone views.Tone, text string) tea.Cmd {
	notice := &views.Notice{Tone: tone, Text: text}
	m.notice = notice
	if tone != views.Good {
		return nil
	}
	return func() tea.Msg {
		wait(m.ctx, noticeStays)
		return noticeExpired{notice}
	}
}
