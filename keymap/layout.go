package keymap

import (
	"slices"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

// Terminals tell a key's place only with ctrl or alt, and many never do. These
// are ЙЦУКЕН's letters, with those that Ukrainian and Belarusian put among
// them, over what a US keyboard has in their places.
var (
	cyrillicKeys = []rune("ёйцукенгшщзхъфывапролджэячсмитьбюіїєў" + "ЁЙЦУКЕНГШЩЗХЪФЫВАПРОЛДЖЭЯЧСМИТЬБЮІЇЄЎ")
	usKeys       = []rune("`qwertyuiop[]asdfghjkl;'zxcvbnm,.s]'o" + `~QWERTYUIOP{}ASDFGHJKL:"ZXCVBNM<>S}"O`)
	// The key of / and ? types these, which do nothing else by default.
	cyrillicMarks = map[string]Spelling{".": "/", ",": "?"}
)

func foreign(letter rune) bool { return unicode.IsLetter(letter) && !unicode.Is(unicode.Latin, letter) }

// Placed leaves a BaseCode, which Bubble Tea names a chord by, only on the
// letters of other alphabets. Dvorak's ctrl+c is ctrl+c, wherever its c is.
func Placed(key tea.KeyPressMsg) tea.KeyPressMsg {
	// The decoder overwrites the shifted key with the base key, and takes its text from that.
	if key.Mod&(tea.ModShift|tea.ModCapsLock) != 0 && key.Text == string(key.BaseCode) && unicode.IsLetter(key.Code) {
		key.Text = string(unicode.ToUpper(key.Code))
	}
	if !foreign(key.Code) {
		key.BaseCode = 0
	} else if i := slices.Index(cyrillicKeys, unicode.ToLower(key.Code)); i >= 0 && key.BaseCode == 0 && key.Text == "" {
		key.BaseCode = usKeys[i]
	}
	return key
}

// Name spells a [Placed] key as a binding does. Text fields go by its Text instead.
func Name(key tea.KeyPressMsg) Spelling {
	typed := []rune(key.Text)
	switch {
	case len(typed) != 1 || !foreign(typed[0]):
	case key.BaseCode != 0 && unicode.IsLower(key.BaseCode) && unicode.IsUpper(typed[0]):
		return Spelling(unicode.ToUpper(key.BaseCode))
	case key.BaseCode != 0 && !unicode.IsUpper(typed[0]):
		return Spelling(key.BaseCode)
	case slices.Contains(cyrillicKeys, typed[0]):
		return Spelling(usKeys[slices.Index(cyrillicKeys, typed[0])])
	}
	return Spelling(key.String())
}

// Guessed reports whether [Name] only supposes where a key is.
func Guessed(key tea.KeyPressMsg) bool {
	return key.BaseCode == 0 && Name(key).String() != key.String()
}

// Pressed is what a [Placed] key does, or "". A binding of the character itself comes before one of its place.
func (m *Map) Pressed(key tea.KeyPressMsg) Action {
	typed := key
	typed.BaseCode = 0
	for _, name := range []Spelling{Spelling(typed.String()), Name(key), cyrillicMarks[key.Text]} {
		if actions := m.holders(name); len(actions) > 0 {
			return actions[0]
		}
	}
	return ""
}
