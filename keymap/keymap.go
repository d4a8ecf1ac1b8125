// Package keymap holds every binding of the console once. Dispatch, the
// footer, help, the palette and docs/keys.md all read it.
package keymap

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"

	"pooldeck/backend"
)

// Map is the bindings in force. It is never changed.
type Map struct{ bindings []Binding }

// New makes the default map with some actions' keys replaced. An empty list
// leaves an action to the palette. Its error names every fault.
func New(overrides map[string][]string) (*Map, error) {
	m := &Map{bindings: defaults()}
	var faults []error
	spelt := map[int]string{}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		i := m.index(Action(strings.ToLower(strings.TrimSpace(name))))
		if i < 0 {
			faults = append(faults, fmt.Errorf("there is no action named %q; the actions are %s", name, strings.Join(Actions(), ", ")))
			continue
		}
		if other, twice := spelt[i]; twice {
			faults = append(faults, fmt.Errorf("%q and %q are the same action; keep one", other, name))
		}
		spelt[i] = name
		faults = append(faults, m.bindings[i].rebind(overrides[name]))
	}
	for _, action := range latecomers {
		// Each has one key by default.
		if i := m.index(action); spelt[i] == "" && len(m.holders(Spelling(m.Key(action)))) > 1 {
			m.bindings[i].SetKeys()
		}
	}
	for i, binding := range m.bindings {
		for _, name := range binding.Keys() {
			if first := m.holders(Spelling(name))[0]; first != binding.Action {
				faults = append(faults, fmt.Errorf("%q is the key of both %s and %s; give one of them another key, or [] for none", name, first, binding.Action))
			}
		}
		m.bindings[i].SetHelp(cmp.Or(strings.Join(binding.Keys(), " "), m.Key(binding.Action)), binding.Help().Desc)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return m, nil
}

// Spelling is a key's name, as [key.Matches] takes it.
type Spelling string

func (s Spelling) String() string { return string(s) }

// holders lists the actions that have a key.
func (m *Map) holders(name Spelling) (actions []Action) {
	for _, binding := range m.bindings {
		if key.Matches(name, binding.Binding) {
			actions = append(actions, binding.Action)
		}
	}
	return actions
}

func (b *Binding) rebind(keys []string) error {
	var faults []error
	b.SetKeys()
	for _, typed := range keys {
		name, err := parseKey(typed)
		switch {
		case err != nil:
			faults = append(faults, fmt.Errorf("%s: %w", b.Action, err))
		case name == "ctrl+c" && b.Action != Quit:
			faults = append(faults, fmt.Errorf("%s: ctrl+c always quits; choose another key", b.Action))
		case !slices.Contains(b.Keys(), name):
			b.SetKeys(append(b.Keys(), name)...)
		}
	}
	return errors.Join(faults...)
}

// Actions names everything that can be remapped.
func Actions() []string {
	return backend.Map(defaults(), func(binding Binding) string { return string(binding.Action) })
}

// Bindings lists every action, group by group.
func (m *Map) Bindings() []Binding { return slices.Clone(m.bindings) }

// Group is the bindings under one heading of the help.
type Group struct {
	Name     string
	Bindings []key.Binding
}

// Groups lists the bindings by their headings.
func (m *Map) Groups() (groups []Group) {
	for i, binding := range m.bindings {
		if i == 0 || binding.Group != m.bindings[i-1].Group {
			groups = append(groups, Group{Name: binding.Group})
		}
		last := &groups[len(groups)-1]
		last.Bindings = append(last.Bindings, binding.Binding)
	}
	return groups
}

// Key is how to ask for an action: its first key, else its name after the palette's key.
func (m *Map) Key(action Action) string {
	if i := m.index(action); i >= 0 && len(m.bindings[i].Keys()) > 0 {
		return m.bindings[i].Keys()[0]
	}
	if action == Palette {
		return ""
	}
	return m.Key(Palette) + string(action)
}

func (m *Map) index(action Action) int {
	return slices.IndexFunc(m.bindings, func(b Binding) bool { return b.Action == action })
}
