package views

import (
	"cmp"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// The panes of a pool, by position.
const (
	healthTab = 0
	nodesTab  = 3
	eventsTab = 4
)

// Pools is the screen of every node pool.
type Pools struct {
	browser[backend.Ref, *backend.Pool]
	nodes   nodesPane
	events  eventsPane
	finding findingChoice
	// clusterNames is read by the CLUSTER column.
	clusterNames nearNames
}

// NewPools makes the screen, sorted worst health first.
func NewPools(w *World) *Pools {
	p := &Pools{nodes: newNodesPane(w), events: eventsPane{world: w}, clusterNames: nearNames{}}
	p.browser = browser[backend.Ref, *backend.Pool]{
		world: w, noun: "pool", markable: true, empty: w.drawNoRows,
		table: term.Table[backend.Ref, *backend.Pool]{
			Columns: w.poolColumns(p.clusterNames), SortBy: healthColumn,
			Key: func(pool *backend.Pool) backend.Ref { return pool.Ref },
			Dim: func(pool *backend.Pool) bool { return pool.Stale },
		},
		panes: []pane[*backend.Pool]{
			{"Health", func(page *term.Page, pool *backend.Pool, height int) {
				w.drawHealth(page, pool, p.finding.in(pool), height)
			}},
			{"Scaling", w.drawScaling},
			{"Taints", w.drawTaints},
			{"Nodes", func(page *term.Page, pool *backend.Pool, height int) { p.nodes.draw(page, pool, height, p.enlarged) }},
			{"Events", p.events.draw},
			{"Details", w.drawPoolDetails},
		},
		heading:  func(pool *backend.Pool) (term.Line, term.Line) { return place(pool.Address), w.badges(pool.Source) },
		matches:  func(match filter.Filter, pool *backend.Pool) bool { return match.Match(pool) },
		troubled: func(pool *backend.Pool) bool { return pool.Health != backend.HealthOK },
	}
	return p
}

// Reload implements [Screen].
func (p *Pools) Reload() {
	var counts tally
	for _, pool := range p.world.Fleet.Pools {
		counts.add(pool.Health, pool.State)
	}
	p.summary = counts.line()
	p.clusterNames.set(p.world.Fleet.Clusters)
	keepApart(p.table.Columns, p.world.Fleet)
	p.setRows(p.world.Fleet.Pools)
}

// onNodes reports whether the Nodes tab is open. Enlarged, it is where nodes are chosen.
func (p *Pools) onNodes() bool { return p.table.Shown() > 0 && p.pane == nodesTab }

func (p *Pools) choosingNodes() bool { return p.onNodes() && p.enlarged }

// Do implements [Screen].
func (p *Pools) Do(action keymap.Action) bool {
	pool, ok := p.table.Current()
	if !ok {
		return p.browser.Do(action)
	}
	p.touched = true
	if p.choosingNodes() {
		if p.nodes.turnTo(pool.Ref); p.nodes.do(action) {
			return true
		}
	}
	switch {
	case action == keymap.Nodes && p.choosingNodes():
	case action == keymap.Nodes:
		p.showNodes(pool, firstFrom(pool.Issues, p.finding.in(pool), hasNodes))
	case action == keymap.Fix:
		fix := p.fix(pool)
		if fix == nil || !fix.Fix.OnNodes() || fix == p.cursorFinding(pool) || p.choosingNodes() && p.nodes.table.Marks() > 0 {
			return false
		}
		p.showNodes(pool, fix)
	case action == keymap.Finding && len(pool.Issues) > 1:
		if p.pane == healthTab {
			p.finding.next(pool)
		}
		p.pane, p.scroll = healthTab, term.Scroll{}
	case action == keymap.Events:
		p.enlarge(eventsTab)
	case action == keymap.Back && p.onNodes() && !p.enlarged:
		p.showPane(healthTab)
	default:
		return p.browser.Do(action)
	}
	return true
}

// showNodes enlarges the Nodes tab, with the cursor on a finding's first node if there is a finding.
func (p *Pools) showNodes(pool *backend.Pool, finding *backend.Issue) {
	p.enlarge(nodesTab)
	if p.nodes.turnTo(pool.Ref); finding != nil && hasNodes(*finding) {
		p.nodes.seek(finding.Nodes[0])
	}
}

// cursorFinding is the finding that proposes something for the node under the cursor, or nil.
func (p *Pools) cursorFinding(pool *backend.Pool) *backend.Issue {
	if node, ok := p.nodes.current(); ok && p.choosingNodes() && p.nodes.ref == pool.Ref {
		return findingOn(pool, node.Node)
	}
	return nil
}

// fix is the finding that the fix key goes by, or nil.
func (p *Pools) fix(pool *backend.Pool) *backend.Issue {
	return cmp.Or(p.cursorFinding(pool), firstFrom(pool.Issues, p.finding.in(pool), hasFix))
}

// wayBack is the keys that lead from the Nodes tab to the pool.
func (p *Pools) wayBack() string {
	presses := 1
	if p.enlarged && p.nodes.table.Marks() > 0 {
		presses++
	}
	if p.enlarged && (p.visitedFrom == nil || *p.visitedFrom == nodesTab) {
		presses++
	}
	return strings.Join(slices.Repeat([]string{p.world.Keys.Key(keymap.Back)}, presses), " ")
}

// ClearMarks implements [Screen].
func (p *Pools) ClearMarks() {
	if p.nodes.table.ClearMarks(); !p.enlarged {
		p.browser.ClearMarks()
	}
}

// Narrow shows only the pools of a cluster or, if ref names none, of a source.
func (p *Pools) Narrow(ref backend.Ref) {
	p.table.ClearMarks()
	p.narrow(cmp.Or(ref.Cluster, ref.Source), func(pool *backend.Pool) bool {
		return pool.Source == ref.Source && (ref.Cluster == "" || pool.ClusterRef() == ref)
	})
	p.table.Move(keymap.Top)
}

// Widen undoes [Pools.Narrow].
func (p *Pools) Widen() { p.narrow("", nil) }

// GoTo puts the cursor on a pool, dropping a filter that hides it, and reports whether it is there.
func (p *Pools) GoTo(ref backend.Ref) bool {
	if p.touched = true; !p.table.GoTo(ref) && p.world.Fleet.Pool(ref) != nil {
		p.narrow("", nil)
	}
	return p.table.GoTo(ref)
}

// Visible names the pools that were last drawn.
func (p *Pools) Visible() []backend.Ref { return p.table.Visible() }

// Subject implements [Screen].
func (p *Pools) Subject() Subject {
	subject := Subject{Pools: p.chosen()}
	pool, ok := p.table.Current()
	if !ok {
		return subject
	}
	subject.Pool, subject.Ref, subject.Text, subject.Link = pool, pool.Ref, pool.String(), pool.ConsoleURL
	subject.TextIs, subject.Finding = subject.Text, p.fix(pool)
	if p.onNodes() {
		subject.NodesTab = &NodesTab{WayBack: p.wayBack(), Enlarged: p.enlarged, Marked: p.nodes.table.Marks() > 0, NoneChosen: p.nodes.whyNoneChosen(pool.Ref)}
	}
	if p.choosingNodes() && subject.NodesTab.NoneChosen == "" {
		var names []string
		for _, node := range p.nodes.table.Chosen() {
			subject.Nodes, names = append(subject.Nodes, node.Key()), append(names, node.Label())
		}
		subject.Text, subject.TextIs = strings.Join(names, " "), backend.Counted(len(names), "node name")
	}
	return subject
}
