package ui

import (
	"cmp"
	"slices"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/keymap"
	"pooldeck/views"
)

// do carries out an action, whether a key or the palette asked for it.
func (m *model) do(action keymap.Action) tea.Cmd {
	switch {
	case action == "":
		return nil
	case slices.Contains(views.Tabs, action):
		m.goTo(action)
		return nil
	case action == keymap.Open && (m.current == keymap.Clusters || m.current == keymap.Sources):
		m.enter()
		return nil
	case action == keymap.Open && m.current == keymap.Timeline:
		return m.visit(m.screen().Subject().Ref)
	}
	return m.tell(m.screen(), views.Key{Action: action})
}

// doTo carries out the actions that no screen does by itself.
func (m *model) doTo(action keymap.Action, subject views.Subject) tea.Cmd {
	if reason := m.whyNot(action, subject); reason != "" {
		return m.say(views.Caution, reason)
	}
	switch action {
	case keymap.Back:
		if m.cameFrom != "" {
			m.goTo(m.cameFrom)
		}
	case keymap.Quit:
		return m.quit()
	case keymap.Help:
		m.open(views.NewHelp(m.options.Version))
	case keymap.Palette:
		reasons := map[keymap.Action]string{}
		for _, binding := range m.options.Keys.Bindings() {
			reasons[binding.Action] = m.whyNot(binding.Action, subject)
		}
		m.open(views.NewPalette(m.options.Keys.Bindings(), reasons))
	case keymap.Refresh:
		return m.refresh()
	case keymap.Twin:
		return m.say(views.Caution, subject.Pool.Twin.String()+" is no longer listed") // or the screen would have gone to it
	case keymap.Copy:
		return m.copy(subject.TextIs, subject.Text)
	case keymap.Link:
		return m.copy(subject.Link, subject.Link)
	case keymap.Document:
		return m.showDocument(subject)
	case keymap.Pods:
		return m.showPods(subject)
	case keymap.Export:
		return m.export(subject.Ref)
	case keymap.Report:
		return m.copyHandover(subject)
	case keymap.Incident:
		return m.copyIncident(subject)
	case keymap.Login:
		return m.logIn(subject)
	case keymap.K9s, keymap.Shell:
		return m.enterCluster(action, subject.Ref)
	default:
		return m.change(action, subject)
	}
	return nil
}

func (m *model) goTo(tab keymap.Action) {
	if m.cameFrom != "" {
		m.tell(m.pools, views.Narrow{})
	}
	m.cameFrom, m.current = "", tab
}

// enter lists the pools of the cluster or source under the cursor.
func (m *model) enter() {
	if ref := m.screen().Subject().Ref; ref.Source != "" {
		m.cameFrom, m.current = m.current, keymap.Pools
		m.catchUp()
		m.tell(m.pools, views.Narrow{Ref: ref})
	}
}

// jump puts the cursor on a pool, or lists a cluster's pools as enter on its row would.
func (m *model) jump(ref backend.Ref) tea.Cmd {
	tab := keymap.Pools
	if ref.Pool == "" {
		tab = keymap.Clusters
	}
	m.goTo(tab)
	m.catchUp()
	said := m.tell(m.screen(), views.Reveal{Ref: ref})
	if tab == keymap.Clusters && m.screen().Subject().Ref == ref {
		m.enter()
	}
	return said
}

// visit goes to an event's pool, from which esc comes back.
func (m *model) visit(ref backend.Ref) tea.Cmd {
	switch pool := m.snapshot.Pool(ref); {
	case ref.Cluster == "":
		return nil
	case pool != nil:
		ref = pool.Ref
	case ref.Pool != "":
		return m.say(views.Caution, ref.String()+" is not listed now")
	}
	said := m.jump(ref)
	m.cameFrom = keymap.Timeline
	return said
}

// whyNot says why an action has nothing to work on, or "". Whether a write is
// allowed is for its plan to say.
func (m *model) whyNot(action keymap.Action, subject views.Subject) string {
	switch action {
	case keymap.Mark, keymap.MarkAll:
		return unless(m.current == keymap.Pools || m.current == keymap.Clusters, "only pools, nodes and clusters can be marked")
	case keymap.Nodes, keymap.Events:
		return unless(subject.Pool != nil, needsPool)
	case keymap.Pods:
		return cmp.Or(unless(subject.Pool != nil, needsPool), unless(subject.Pool != nil && views.HasWaitingPods(subject.Pool), "no pod is known to be pending for this pool"))
	case keymap.Finding:
		return cmp.Or(unless(subject.Pool != nil, needsPool), unless(subject.Pool != nil && len(subject.Pool.Issues) > 1, "this pool has no other problem"))
	case keymap.Twin:
		return unless(subject.Pool != nil && subject.Pool.Twin != nil, "no other source shows this pool")
	case keymap.Incident:
		return unless(subject.Ref.Pool != "" && m.snapshot.Pool(subject.Ref) != nil, needsPool)
	case keymap.Widen, keymap.Shorten:
		return unless(m.current == keymap.Timeline, "only Events has a time range; "+m.options.Keys.Key(keymap.Timeline)+" goes there")
	case keymap.Copy:
		return unless(subject.Text != "", "there is nothing to copy")
	case keymap.Link:
		return unless(subject.Link != "", "this row has no page in a cloud's console")
	case keymap.Document, keymap.K9s, keymap.Shell:
		return unless(subject.Ref.Cluster != "", needsCluster)
	case keymap.Login:
		_, command := m.loginFor(subject)
		return unless(command != nil || m.challengeFor(subject) != nil, "no source needs a login that pooldeck can run")
	}
	return m.whyNoChange(action, subject)
}

const (
	needsPool    = "choose a pool first"
	needsCluster = "choose a pool or a cluster first"
)

func unless(possible bool, reason string) string {
	if possible {
		return ""
	}
	return reason
}
