package widgets

import (
	"fmt"
	"slices"

	"charm.land/bubbles/v2/help"
	"charm.land/bubbles/v2/key"

	"pooldeck/backend"
	"pooldeck/themes"
)

func (t *Theme) help() help.Model {
	keys, muted := t.roles[themes.Accent].Bold(true), t.roles[themes.Muted]
	return help.Model{ShortSeparator: "  ", Styles: help.Styles{ShortKey: keys, ShortDesc: muted, FullKey: keys, FullDesc: t.roles[themes.Text]}}
}

// cleaned leaves out the bindings that no key reaches.
func cleaned(bindings []key.Binding) (clean []key.Binding) {
	for _, binding := range bindings {
		if about := binding.Help(); about.Key != "" {
			clean = append(clean, key.NewBinding(key.WithKeys(about.Key), key.WithHelp(Clean(about.Key).styled, Clean(about.Desc).styled)))
		}
	}
	return clean
}

// Hints is keys and what they do, on one line. To fit width, it leaves out the last of those that are not kept.
func (t *Theme) Hints(width int, hints []key.Binding, kept ...key.Binding) Text {
	hints, kept = cleaned(hints), cleaned(kept)
	shown := 0
	for i, hint := range slices.Concat(kept, hints) {
		width -= Clean(hint.Help().Key+" "+hint.Help().Desc).width + min(i, 1)*2
		if i >= len(kept) && width >= 0 {
			shown++
		}
	}
	return rendered(t.help().ShortHelpView(slices.Concat(hints[:shown], kept)))
}

// KeyList is keys and what they do, one to a line. Short keys are padded, so that most lists line up with each other.
func (t *Theme) KeyList(bindings []key.Binding) []Text {
	padded := backend.Map(cleaned(bindings), func(binding key.Binding) key.Binding {
		binding.SetHelp(fmt.Sprintf("%-10s", binding.Help().Key), binding.Help().Desc)
		return binding
	})
	return renderedLines(t.help().FullHelpView([][]key.Binding{padded}))
}
