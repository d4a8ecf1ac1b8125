package kubesim

import "slices"

// keptChanges bounds how far behind a watch may start.
const keptChanges = 2000

// change is one step in an object's life. It lacks before if the object is new, and after if it has gone.
type change struct {
	version       int
	before, after *entry
}

// history is the latest changes to one resource.
type history struct {
	changes []change
	// oldest is the earliest version that a watch can continue from.
	oldest int
}

func (h *history) since(version int) []change {
	i, _ := slices.BinarySearchFunc(h.changes, version+1, func(c change, version int) int { return c.version - version })
	return h.changes[i:]
}

// record gives a change the cluster's next version.
func (c *cluster) record(h *history, before, after *entry) {
	c.version++
	if after != nil {
		after.version = c.version
	}
	// Nobody has seen a version from before the first answer.
	if !c.begun {
		return
	}
	h.changes = append(h.changes, change{c.version, before, after})
	if len(h.changes) > keptChanges {
		h.oldest, h.changes = h.changes[0].version, h.changes[1:]
	}
	c.alarm.ring()
}

// publish records the nodes and pods that differ from what callers were last shown.
func (c *cluster) publish() {
	for _, n := range c.nodes {
		if n.shown == nil || !n.same(&n.shownState) {
			before := n.shown
			n.shownState, n.shown = n.nodeState, n.entry()
			c.record(&c.nodeHistory, before, n.shown)
		}
	}
	for _, p := range c.pods {
		if state := p.state(); p.shown == nil || state != p.shownState {
			before := p.shown
			p.shownState, p.shown = state, state.entry()
			c.record(&c.podHistory, before, p.shown)
		}
	}
}

// withdraw records that an object has gone, if it was ever shown.
func (c *cluster) withdraw(h *history, shown *entry) {
	if shown != nil {
		c.record(h, shown, nil)
	}
}
