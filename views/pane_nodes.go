package views

import (
	"cmp"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/kube"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

const pendingShown = 3

// nodesPane lists a pool's nodes. Enlarged, it has a cursor and marks of its own.
type nodesPane struct {
	world  *World
	ref    backend.Ref
	report fleet.NodeReport
	table  term.Table[string, kube.Node]
}

func newNodesPane(w *World) nodesPane {
	type row = kube.Node
	return nodesPane{world: w, table: term.Table[string, row]{
		Key: func(n row) string { return n.ID + "/" + n.Name },
		Columns: []term.Column[row]{
			{Title: "NODE", Text: nodeName, Cell: nodeNameCell, Least: 19, Most: 44},
			{
				Title: "STATE", Text: func(n row) string { return "  " + nodeState(n).word }, Least: 11, Most: 18,
				Cell: func(n row, _ int) term.Line { return nodeState(n).line() },
			},
			{Title: "ZONE", Text: func(n row) string { return orNone(n.Zone) }, Style: term.Muted, Drop: 3},
			{Title: "TYPE", Text: nodeType, Style: term.Muted, Drop: 5},
			{Title: "AGE", Right: true, Most: 8, Drop: 4, Cell: func(n row, _ int) term.Line {
				if n.Launched.IsZero() {
					return term.Muted.Line(none)
				}
				return term.Muted.Line(span(w.Now.Sub(n.Launched)))
			}},
			countColumn("PODS", 1, func(n row) backend.Count {
				if n.Live == nil {
					return backend.Count{}
				}
				return n.Live.Pods
			}),
			usageColumn("CPU", func(live *kube.LiveNode) backend.Usage { return live.CPU }),
			usageColumn("MEMORY", func(live *kube.LiveNode) backend.Usage { return live.Memory }),
			{Title: "NOTE", Least: 12, Most: 20, Drop: 6, Fills: true, Cell: func(n row, _ int) term.Line { return nodeNotes(n) }},
		},
	}}
}

func nodeName(node kube.Node) string { return cmp.Or(node.Name, node.ID) }

// nodeNameCell keeps the end that tells nodes apart: some clouds start a name with the region, and some end it so.
func nodeNameCell(node kube.Node, width int) term.Line {
	name := nodeName(node)
	if region, _, dotted := strings.Cut(name, "."); dotted && strings.HasPrefix(node.Zone, region) {
		return term.Plain.Line(name).ClipStart(width)
	}
	return term.Plain.Line(name)
}

func nodeType(node kube.Node) string {
	if node.Spot {
		return node.Type + " spot"
	}
	return orNone(node.Type)
}

func nodeState(node kube.Node) state {
	switch live := node.Live; {
	case live == nil && node.Error != "":
		return failing.saying(cmp.Or(node.State, "failed"))
	case node.Absent:
		return warning.saying("not in cluster")
	case live == nil:
		return unknown.saying(cmp.Or(node.State, unknown.word))
	case !live.Ready:
		return failing.saying("not ready")
	case live.Cordoned:
		return asleep.saying("cordoned")
	case len(live.Pressure) > 0:
		return warning.saying("pressure")
	case len(live.MissingTaints) > 0, slices.ContainsFunc(live.Taints, func(taint kube.LiveTaint) bool { return taint.Differs }):
		return healthy.saying("ready ≠")
	}
	return healthy.saying("ready")
}

func usageColumn(title string, usage func(*kube.LiveNode) backend.Usage) term.Column[kube.Node] {
	return term.Column[kube.Node]{Title: title, Least: 10, Most: 15, Drop: 2, Cell: func(node kube.Node, width int) term.Line {
		if node.Live == nil || usage(node.Live).Allocatable == 0 {
			return term.Muted.Line(none)
		}
		percent, style := int(100*usage(node.Live).Requested/usage(node.Live).Allocatable), term.Accent
		if percent >= 90 {
			style = term.Warning
		}
		return term.Gauge(style, percent, 100, width-5).With(term.Muted.Spanf(" %3d%%", percent))
	}}
}

// nodeNotes is what is odd about a node.
func nodeNotes(node kube.Node) term.Line {
	notes := []term.Line{term.Failing.Line(node.Error)}
	if node.Absent {
		notes = append(notes, term.Warning.Line("The cloud lists this machine, but Kubernetes has no node for it."))
	}
	if live := node.Live; live != nil {
		notes = append(notes, term.Warning.Line(strings.Join(live.Pressure, ", ")))
		for _, taint := range live.Taints {
			if taint.Differs {
				notes = append(notes, term.Warning.Line("≠ has "+taint.String()))
			}
		}
		for _, taint := range live.MissingTaints {
			notes = append(notes, term.Warning.Line("≠ lacks "+taint.String()))
		}
	}
	return term.Join(dot, notes...)
}

func (n *nodesPane) set(ref backend.Ref, report fleet.NodeReport) {
	if ref != n.ref {
		n.table.SetRows(nil)
	}
	n.ref, n.report = ref, report
	n.table.SetRows(report.Nodes)
}

func (n *nodesPane) do(action keymap.Action) bool {
	switch {
	case action == keymap.Mark:
		n.table.ToggleMark()
	case action == keymap.MarkAll:
		n.table.ToggleAll()
	case action == keymap.Sort:
		n.table.SortByNext()
	case action == keymap.Reverse:
		n.table.Reverse()
	case action == keymap.Back && n.table.Marks() > 0:
		n.table.ClearMarks()
	default:
		return n.table.Move(action)
	}
	return true
}

func (n *nodesPane) chosen() []string {
	var names []string
	for _, node := range n.table.Chosen() {
		names = append(names, nodeName(node))
	}
	return names
}

func (n *nodesPane) draw(page *term.Page, pool *backend.Pool, height int, focused bool) {
	if n.ref != pool.Ref {
		page.Hang(busy.lead(), term.Muted.Span("Reading nodes…"))
		return
	}
	below := term.Page{Width: page.Width}
	if node, ok := n.table.Current(); ok && focused {
		below.Lines = []term.Line{nil}
		drawNode(&below, node)
	}
	n.drawReport(&below)
	if count := n.table.Total(); count > 0 {
		room := count + 1
		if focused {
			room = min(room, max(height-len(below.Lines), height/2))
		}
		page.Lines = n.table.View(page.Width, min(room, 4*height), focused)
	} else if n.report.CloudErr == nil && (n.report.KubeErr == nil || pool.Total.Known) {
		page.Add(term.Muted.Span("No nodes are listed for this pool."))
	} else if n.report.CloudErr == nil {
		page.Add(term.Muted.Span("This source does not list the pool's machines."))
	}
	page.Lines = append(page.Lines, below.Lines...)
}

func drawNode(page *term.Page, node kube.Node) {
	page.Add(term.Plain.Bold().Span(nodeName(node)))
	facts := slices.DeleteFunc([]string{node.ID, node.State, nodeType(node), node.Zone}, func(fact string) bool { return fact == "" || fact == none })
	page.Hang(indent, term.Muted.Span(strings.Join(facts, " · ")))
	if node.Live != nil {
		for _, taint := range node.Live.Taints {
			if !taint.Differs {
				page.Hang(indent, taintLine(taint.Taint)...)
			}
		}
	}
	if notes := nodeNotes(node); notes != nil {
		page.Hang(indent, notes...)
	}
	page.Gap()
}

func (n *nodesPane) drawReport(page *term.Page) {
	if pending := n.report.Pending; len(pending) > 0 {
		page.Hang(warning.lead(), term.Warning.Span(backend.Counted(len(pending), "pending pod")+" would fit this pool:"))
		for _, pod := range pending[:min(len(pending), pendingShown)] {
			page.Hang(indent, term.Plain.Span(pod.Name))
		}
		if more := len(pending) - pendingShown; more > 0 {
			page.Hang(indent, term.Muted.Spanf("and %d more", more))
		}
		page.Text(indent, term.Muted, pending[0].Reason)
	}
	if err := n.report.CloudErr; err != nil {
		page.Text(warning.lead(), term.Warning, "The cloud did not list its machines: "+err.Error())
	}
	if err := n.report.KubeErr; err != nil {
		page.Text(unknown.lead(), term.Muted, "Readiness and pods are not shown: "+err.Error())
	} else if n.report.Via != "" && n.table.Total() > 0 {
		page.Add(term.Muted.Span("Bars show requested of allocatable, and ≠ taints unlike the pool's. Read through " + n.report.Via + "."))
	}
}
