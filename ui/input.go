package ui

import (
	"cmp"

	tea "charm.land/bubbletea/v2"

	"pooldeck/keymap"
)

const wheelLines = 3

// press gives a key to the top dialog, else to the filter being typed, else to the keymap.
func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	m.notice = nil
	m.presses++
	key = keymap.Placed(key)
	action := m.options.Keys.Pressed(key)
	switch dialog := m.dialog(); {
	case key.String() == "ctrl+c" && cmp.Or(action, keymap.Quit) == keymap.Quit, m.tooSmall() && action == keymap.Quit:
		return m.quit()
	case m.tooSmall():
		return nil
	case dialog != nil:
		return m.carryOut(dialog.Key(key))
	case m.screen().Typing():
		m.screen().Key(key)
		return nil
	}
	return m.do(action)
}

// paste never reaches the keymap, where its letters would be commands.
func (m *model) paste(text string) {
	if dialog := m.dialog(); dialog != nil {
		dialog.Paste(text)
	} else if m.screen().Typing() {
		m.screen().Paste(text)
	}
}

func (m *model) click(mouse tea.Mouse) {
	switch {
	case mouse.Button != tea.MouseLeft || m.dialog() != nil:
	case mouse.Y > 0:
		m.screen().Click(mouse.X, mouse.Y-1)
	case m.world.TabAt(mouse.X) != "":
		m.goTo(m.world.TabAt(mouse.X))
	}
}

func (m *model) wheel(mouse tea.Mouse) {
	lines := map[tea.MouseButton]int{tea.MouseWheelUp: -wheelLines, tea.MouseWheelDown: wheelLines}[mouse.Button]
	if dialog := m.dialog(); dialog != nil {
		dialog.Wheel(lines)
	} else {
		m.screen().Wheel(mouse.Y-1, lines)
	}
}
