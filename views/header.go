package views

import (
	"slices"
	"strconv"
	"time"

	"pooldeck/backend/fleet"
	"pooldeck/backend/store"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

// Tabs are the actions that lead to the screens, in the header's order.
var Tabs = []keymap.Action{keymap.Pools, keymap.Clusters, keymap.Operations, keymap.Sources, keymap.Timeline}

// Header is the top line: the screens, and what holds for all of them.
type Header struct {
	Env
	Current keymap.Action
	Sources SourceList
	Journal *Journal
	// JournalSeen is when Operations was last on screen. The header counts what has gone wrong since.
	JournalSeen time.Time
	Spend       Spend
	Demo        bool
}

// Below this width the program's name leaves its room to what the fleet is doing.
const brandedFrom = 100

func (h Header) brand() Text {
	if h.Width < brandedFrom {
		return blank
	}
	return h.Badge(themes.Accent, "pooldeck").With(widgets.Space(1))
}

func (h Header) tab(action keymap.Action) Text {
	key, name := h.Keys.Key(action), " "+capital(string(action))+" "
	if action == keymap.Timeline {
		name = " Events " // the action of that name opens a pool's pane
	}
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
	room := h.Width - left.Width() - 1
	badges := h.badges(" running", " to see")
	if badges.Width() > room {
		badges = h.badges("", "")
	}
	return widgets.Spread(left, widgets.Join(widgets.Space(1), h.spend(h.Spend, room-badges.Width()-1), badges), h.Width)
}

// badges takes the words that follow its two counts.
func (h Header) badges(running, toSee string) Text {
	var badges []Text
	if count := h.Journal.running; count > 0 {
		badges = append(badges, h.state(busy.saying(strconv.Itoa(count)+running)))
	}
	wrong := h.Journal.count(func(o *store.Operation) bool { return o.Outcome != store.Succeeded && o.Ended.After(h.JournalSeen) })
	if wrong > 0 {
		badges = append(badges, h.state(failing.saying(strconv.Itoa(wrong)+toSee)))
	}
	if len(h.Sources) > 0 && !slices.ContainsFunc(h.Sources, func(s fleet.SourceStatus) bool { return !s.ReadOnly }) {
		badges = append(badges, h.guardBadge(h.Sources[0]))
	}
	if h.Demo {
		badges = append(badges, h.Badge(themes.Suspended, "DEMO"))
	}
	return widgets.Join(widgets.Space(1), badges...)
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
