package ui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"pooldeck/internal/term"
	"pooldeck/keymap"
	"pooldeck/views"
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
		view.Content = m.painter.Paint(m.lines())
	}
	return view
}

// tooSmall is true where a plan could not be read, and so must not be confirmed.
func (m *model) tooSmall() bool {
	return m.width > 0 && (m.width < leastWidth || m.height < leastHeight)
}

func (m *model) lines() []term.Line {
	if m.tooSmall() {
		return term.Muted.Linef("pooldeck needs a window of at least %dx%d.", leastWidth, leastHeight).Wrap(m.width)
	}
	lines := append(make([]term.Line, 0, m.height), m.world.Header(m.current, m.width))
	lines = append(lines, m.screen().View(m.width, m.height-2)...)
	if m.current == keymap.Pools {
		m.options.Fleet.Focus(m.pools.Visible())
	}
	if dialog := m.dialog(); dialog != nil {
		lines = append(append(lines[:1:1], term.Overlay(lines[1:], dialog.View(m.width, m.height-2), m.width)...), nil)
	} else {
		lines = append(lines, term.Line{term.Space(1)}.With(m.screen().Footer(m.width-2)...).Clip(m.width))
	}
	if m.notice != nil {
		notice := m.notice.Lines(m.width)
		copy(lines[len(lines)-len(notice):], notice)
	}
	return lines
}

// say shows a notice until the next key. One that needs no answer also goes by itself.
func (m *model) say(tone views.Tone, text string) tea.Cmd {
	notice := &views.Notice{Tone: tone, Text: text}
	if m.notice = notice; tone != views.Good {
		return nil
	}
	return func() tea.Msg {
		wait(m.ctx, noticeStays)
		return news(func() tea.Cmd {
			if m.notice == notice {
				m.notice = nil
			}
			return nil
		})
	}
}
