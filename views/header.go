package views

import (
	"fmt"
	"slices"
	"time"

	"pooldeck/backend/fleet"
	"pooldeck/backend/store"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

// Tabs are the actions that lead to the screens, in the header's order.
var Tabs = []keymap.Action{keymap.Pools, keymap.Clusters, keymap.Operations, keymap.Sources}

// Header is the top line: the screens, and what holds for all of them.
type Header struct {
	Env
	Current keymap.Action
	Sources SourceList
	Journal *Journal
	// JournalSeen is when Operations was last on screen. The header counts what has gone wrong since.
	JournalSeen time.Time
	Demo        bool
}

func (h Header) brand() Text { return h.Badge(themes.Accent, "pooldeck").With(widgets.Space(1)) }

func (h Header) tab(action keymap.Action) Text {
	key, name := h.Keys.Key(action), " "+capital(string(action))+" "
	if len(key) > 3 {
		key = ""
	}
	if action == h.Current {
		return h.Selected(h.Accent.Bold().Text(" " + key).With(h.Plain.Bold().Text(name)))
	}
	return h.Accent.Text(" " + key).With(h.Muted.Text(name))
}

// View draws the header.
func (h Header) View() Text {
	left := h.brand()
	for _, action := range Tabs {
		left = left.With(h.tab(action))
	}
	var badges []Text
	if running := h.Journal.running; running > 0 {
		badges = append(badges, h.state(busy.saying(fmt.Sprintf("%d running", running))))
	}
	wrong := h.Journal.count(func(o *store.Operation) bool { return o.Outcome != store.Succeeded && o.Ended.After(h.JournalSeen) })
	if wrong > 0 {
		badges = append(badges, h.state(failing.saying(fmt.Sprintf("%d to see", wrong))))
	}
	if len(h.Sources) > 0 && !slices.ContainsFunc(h.Sources, func(s fleet.SourceStatus) bool { return !s.ReadOnly }) {
		badges = append(badges, h.guardBadge(h.Sources[0]))
	}
	if h.Demo {
		badges = append(badges, h.Badge(themes.Suspended, "DEMO"))
	}
	return widgets.Spread(left, widgets.Join(widgets.Space(1), badges...), h.Width)
}

// TabAt is the tab in a column of the header, or "".
func (h Header) TabAt(x int) keymap.Action {
	x -= h.brand().Width()
	for _, action := range Tabs {
		if x >= 0 && x < h.tab(action).Width() {
			return action
		}
		x -= h.tab(action).Width()
	}
	return ""
}
