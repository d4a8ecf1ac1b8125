// Package keymap holds every binding of the console once. Dispatch, the
// footer, help, the palette and docs/keys.md all read it.
package keymap

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Map is the bindings in force. It is never changed.
type Map struct {
	bindings []Binding
	actions  map[string]Action
}

// New makes the default map with some actions' keys replaced. An empty list
// leaves an action to the palette. Its error names every fault.
func New(overrides map[string][]string) (*Map, error) {
	m := &Map{bindings: defaults(), actions: map[string]Action{}}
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
		if i := m.index(action); spelt[i] == "" {
			m.bindings[i].Keys = slices.DeleteFunc(slices.Clone(m.bindings[i].Keys), m.shared)
		}
	}
	for _, binding := range m.bindings {
		for _, key := range binding.Keys {
			if other, taken := m.actions[key]; taken {
				faults = append(faults, fmt.Errorf("%q is the key of both %s and %s; give one of them another key, or [] for none", key, other, binding.Action))
			}
			m.actions[key] = binding.Action
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return m, nil
}

// shared reports whether several actions have a key.
func (m *Map) shared(key string) bool {
	holders := 0
	for _, binding := range m.bindings {
		if slices.Contains(binding.Keys, key) {
			holders++
		}
	}
	return holders > 1
}

func (b *Binding) rebind(keys []string) error {
	var faults []error
	b.Keys = nil
	for _, typed := range keys {
		key, err := parseKey(typed)
		switch {
		case err != nil:
			faults = append(faults, fmt.Errorf("%s: %w", b.Action, err))
		case key == "ctrl+c" && b.Action != Quit:
			faults = append(faults, fmt.Errorf("%s: ctrl+c always quits; choose another key", b.Action))
		case !slices.Contains(b.Keys, key):
			b.Keys = append(b.Keys, key)
		}
	}
	return errors.Join(faults...)
}

// Actions names everything that can be remapped.
func Actions() []string {
	var names []string
	for _, binding := range defaults() {
		names = append(names, string(binding.Action))
	}
	return names
}

// Bindings lists every action, group by group.
func (m *Map) Bindings() []Binding { return slices.Clone(m.bindings) }

// Key is how to ask for an action: its first key, else its name after the palette's key.
func (m *Map) Key(action Action) string {
	if i := m.index(action); i >= 0 && len(m.bindings[i].Keys) > 0 {
		return m.bindings[i].Keys[0]
	}
	if action == Palette {
		return ""
	}
	return m.Key(Palette) + string(action)
}

func (m *Map) index(action Action) int {
	return slices.IndexFunc(m.bindings, func(b Binding) bool { return b.Action == action })
}
