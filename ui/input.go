package ui

import (
	"cmp"

	tea "charm.land/bubbletea/v2"

	"pooldeck/keymap"
	"pooldeck/views"
)

const wheelLines = 3

// press gives a key to the top dialog, else to the filter being typed, else to the keymap.
func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	m.notice = nil
	m.presses++
	key = keymap.Placed(key)
	action := m.options.Keys.Pressed(key)
	switch {
	case key.String() == "ctrl+c" && cmp.Or(action, keymap.Quit) == keymap.Quit, m.tooSmall() && action == keymap.Quit:
		return m.quit()
	case m.tooSmall():
		return nil
	case m.dialog() != nil || m.screen().Typing():
		return m.tell(m.focused(), views.Key{KeyPressMsg: key, Action: action})
	}
	return m.do(action)
}

func (m *model) click(mouse tea.Mouse) tea.Cmd {
	tab := m.header().TabAt(mouse.X)
	switch {
	case mouse.Button != tea.MouseLeft || m.dialog() != nil:
	case mouse.Y > 0:
		return m.tell(m.screen(), views.Click{X: mouse.X, Y: mouse.Y - 1})
	case tab != "":
		m.goTo(tab)
	}
	return nil
}

func (m *model) wheel(mouse tea.Mouse) tea.Cmd {
	lines := map[tea.MouseButton]int{tea.MouseWheelUp: -wheelLines, tea.MouseWheelDown: wheelLines}[mouse.Button]
	return m.tell(m.focused(), views.Wheel{Y: mouse.Y - 1, Lines: lines})
}
