package keymap

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	namedKey     = regexp.MustCompile(`^(up|down|left|right|home|end|pgup|pgdown|enter|esc|tab|space|backspace|delete|insert|f([1-9]|1[0-9]|20))$`)
	withModifier = regexp.MustCompile(`(?i)^(ctrl|control|alt|shift)\s*[+-]\s*(.+)$`)
	otherNames   = map[string]string{
		"control": "ctrl", "escape": "esc", "return": "enter", "pageup": "pgup", "pagedown": "pgdown", "pgdn": "pgdown", "del": "delete",
	}
	// Most terminals send the same byte for these.
	sentAs = map[string]string{"ctrl+i": "tab", "ctrl+m": "enter", "ctrl+[": "esc"}
)

// parseKey gives a key as people write it the spelling that Bubble Tea uses.
func parseKey(typed string) (string, error) {
	if typed == " " {
		return "space", nil
	}
	key, held := strings.TrimSpace(typed), map[string]bool{}
	for parts := withModifier.FindStringSubmatch(key); parts != nil; parts = withModifier.FindStringSubmatch(key) {
		held[usualName(parts[1])], key = true, parts[2]
	}
	letter, size := utf8.DecodeRuneInString(key)
	switch {
	case namedKey.MatchString(usualName(key)):
		key = usualName(key)
	case key == "" || size != len(key) || !unicode.IsPrint(letter):
		return "", fmt.Errorf("%q is not a key; write one character, or a name such as enter, f5 or ctrl+s", typed)
	case held["shift"] && !unicode.IsLetter(letter):
		return "", fmt.Errorf("%q depends on the keyboard; write the character that it types", typed)
	case held["ctrl"] || held["alt"]:
		key = strings.ToLower(key)
	case held["shift"]:
		return strings.ToUpper(key), nil
	}
	modifiers := slices.DeleteFunc([]string{"ctrl", "alt", "shift"}, func(name string) bool { return !held[name] })
	key = strings.Join(append(modifiers, key), "+")
	if other := sentAs[key]; other != "" {
		return "", fmt.Errorf("terminals send %s as %s; choose another key", key, other)
	}
	return key, nil
}

func usualName(name string) string {
	name = strings.ToLower(name)
	if usual := otherNames[name]; usual != "" {
		return usual
	}
	return name
}
