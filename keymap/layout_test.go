package keymap

import (
	"testing"

	tea "charm.land/bubbletea/v2"
)

func typed(letter rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: letter, Text: string(letter)} }

func ctrl(letter, base rune) tea.KeyPressMsg {
	return tea.KeyPressMsg{Code: letter, BaseCode: base, Mod: tea.ModCtrl}
}

func TestPressed(t *testing.T) {
	keys, err := New(map[string][]string{"undo": {"д"}, "twin": {"ctrl+ф"}, "link": {","}, "clone": {"é"}, "export": {"alt+x"}})
	if err != nil || len(cyrillicKeys) != len(usKeys) {
		t.Fatal(err, len(cyrillicKeys), len(usKeys))
	}
	for key, want := range map[tea.KeyPressMsg]Action{
		typed('ы'): Scale, typed('і'): Scale, typed('Я'): Suspend, typed('я'): "", typed('Ж'): Palette, typed('.'): Filter, typed(';'): "",
		ctrl('к', 0): Refresh, {Code: 'ч', Mod: tea.ModAlt}: Export,
		// The terminal knows better than the table: this is a Serbian layout.
		ctrl('р', 'r'): Refresh, {Code: 'с', BaseCode: 's', Text: "с"}: Scale,
		// Dvorak and AZERTY.
		ctrl('r', 'o'): Refresh, ctrl('p', 'r'): "", ctrl('q', 'a'): "", {Code: 'w', BaseCode: 'z', Text: "z", Mod: tea.ModShift}: Resume,
		// The config's own.
		typed('д'): Undo, typed('l'): Label, ctrl('ф', 'a'): Twin, ctrl('a', 0): MarkAll, typed(','): Link, typed('é'): Clone,
	} {
		if got := keys.Pressed(Placed(key)); got != want {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}
