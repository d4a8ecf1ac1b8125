package views

import (
	"slices"

	"pooldeck/backend/fleet"
	"pooldeck/backend/store"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// Tabs are the actions that lead to the screens, in the header's order.
var Tabs = []keymap.Action{keymap.Pools, keymap.Clusters, keymap.Operations, keymap.Sources}

var brand = term.Line{term.Accent.Badge("pooldeck"), term.Space(1)}

func (w *World) tab(action keymap.Action, current bool) term.Line {
	key, name := w.Keys.Key(action), capital(string(action))
	if len(key) > 3 {
		key = ""
	}
	if current {
		return term.Line{term.Accent.Bold().Span(" " + key), term.Plain.Bold().Span(" " + name + " ")}.Selected()
	}
	return term.Line{term.Accent.Span(" " + key), term.Muted.Span(" " + name + " ")}
}

// Header is the top line: the screens, and what holds for all of them.
func (w *World) Header(current keymap.Action, width int) term.Line {
	left := brand
	for _, action := range Tabs {
		left = left.With(w.tab(action, action == current)...)
	}
	var badges []term.Line
	if sources := w.Fleet.Sources; len(sources) > 0 && !slices.ContainsFunc(sources, func(s fleet.SourceStatus) bool { return !s.ReadOnly }) {
		badges = append(badges, term.Line{term.Muted.Badge("READ-ONLY")})
	}
	if w.Demo {
		badges = append(badges, term.Line{term.Suspended.Badge("DEMO")})
	}
	wrong := w.countOperations(func(o *store.Operation) bool { return o.Outcome != store.Succeeded && o.Ended.After(w.JournalSeen) })
	if wrong > 0 {
		badges = slices.Insert(badges, 0, failing.style.Linef("%s %d to see", failing.symbol, wrong))
	}
	if w.running > 0 {
		badges = slices.Insert(badges, 0, busy.style.Linef("%s %d running", busy.symbol, w.running))
	}
	return term.Spread(left, term.Join(term.Space(1), badges...), width)
}

// TabAt is the tab in a column of the header, or "".
func (w *World) TabAt(x int) keymap.Action {
	at := brand.Width()
	for _, action := range Tabs {
		width := w.tab(action, false).Width()
		if x >= at && x < at+width {
			return action
		}
		at += width
	}
	return ""
}
