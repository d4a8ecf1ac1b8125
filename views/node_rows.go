package views

import (
	"cmp"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/internal/term"
)

const nodeStateColumn = 1

type nodeRow struct {
	kube.Node
	standing standing
}

// standing is how a node is doing, from worst to best.
type standing int

const (
	nodeFailed standing = iota
	nodeNotReady
	nodeNotJoined
	nodeStrained
	nodeCordoned
	nodeJoining
	nodeUnseen
	nodeLeaving
	nodeReady
)

// standingOf leaves it to the fleet, which has dated the machines, to say which are still joining.
func standingOf(node kube.Node, inside *backend.Inside, placed bool) standing {
	young := node.Phase == backend.Starting || inside != nil && slices.Contains(inside.Joining, node.Key())
	switch live := node.Live; {
	case node.Phase == backend.Leaving:
		return nodeLeaving
	case live == nil && node.Error != "":
		return nodeFailed
	case live == nil && (!node.Absent || !placed):
		return nodeUnseen
	case young && !node.Ready():
		return nodeJoining
	// A machine that the fleet has not met yet is a new one.
	case live == nil && inside != nil && inside.UnnamedDown == 0 && !slices.Contains(inside.Down, node.Key()):
		return nodeJoining
	case live == nil:
		return nodeNotJoined
	case !live.Ready:
		return nodeNotReady
	case live.Cordoned:
		return nodeCordoned
	case len(live.Pressure) > 0:
		return nodeStrained
	}
	return nodeReady
}

func (w *World) nodeState(node nodeRow) state {
	switch node.standing {
	case nodeFailed:
		return failing.saying(cmp.Or(node.State, "failed"))
	case nodeNotReady:
		return failing.saying("NotReady " + span(w.Now.Sub(node.Live.Since)))
	case nodeNotJoined:
		return warning.saying("not in cluster")
	case nodeStrained:
		return warning.saying("pressure")
	case nodeCordoned:
		return asleep.saying("cordoned")
	case nodeJoining:
		return busy.saying("joining")
	case nodeUnseen:
		return unknown.saying(cmp.Or(node.State, unknown.word))
	case nodeLeaving:
		return asleep.saying("leaving")
	}
	if len(node.Live.MissingTaints) > 0 || slices.ContainsFunc(node.Live.Taints, func(taint kube.LiveTaint) bool { return taint.Differs }) {
		return healthy.saying("ready ≠")
	}
	return healthy.saying("ready")
}

func (w *World) nodeColumns() []term.Column[nodeRow] {
	type row = nodeRow
	return []term.Column[row]{
		{Title: "NODE", Text: row.Label, Cell: nodeNameCell, Least: 19, Most: 44},
		{
			Title: "STATE", Text: func(n row) string { return "  " + w.nodeState(n).word }, Least: 18, Most: 18,
			Rank: func(n row) int { return int(n.standing) }, Cell: func(n row, _ int) term.Line { return w.nodeState(n).line() },
		},
		{Title: "ZONE", Text: func(n row) string { return orNone(n.Zone) }, Style: term.Muted, Drop: 3},
		{Title: "TYPE", Text: nodeType, Style: term.Muted, Drop: 6},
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
		{Title: "NOTE", Least: 12, Most: 20, Drop: 5, Fills: true, Cell: func(n row, _ int) term.Line { return nodeNotes(n) }},
	}
}

// nodeNameCell keeps the end that tells nodes apart: some clouds start a name with the region, and some end it so.
func nodeNameCell(node nodeRow, width int) term.Line {
	name := node.Label()
	if region, _, dotted := strings.Cut(name, "."); dotted && strings.HasPrefix(node.Zone, region) {
		return term.Plain.Line(name).ClipStart(width)
	}
	return term.Plain.Line(name)
}

func nodeType(node nodeRow) string {
	if node.Spot {
		return node.Type + " spot"
	}
	return orNone(node.Type)
}

func usageColumn(title string, usage func(*kube.LiveNode) backend.Usage) term.Column[nodeRow] {
	return term.Column[nodeRow]{Title: title, Least: 10, Most: 15, Drop: 2, Cell: func(node nodeRow, width int) term.Line {
		if node.Live == nil || !usage(node.Live).Percent().Known {
			return term.Muted.Line(none)
		}
		percent, style := usage(node.Live).Percent().N, term.Accent
		if percent >= crowdedPercent {
			style = term.Warning
		}
		return term.Gauge(style, percent, 100, width-5).With(term.Muted.Spanf(" %3d%%", percent))
	}}
}

// nodeNotes is what is odd about a node. Nothing is, of one that comes or goes.
func nodeNotes(node nodeRow) term.Line {
	notes := []term.Line{term.Failing.Line(node.Error)}
	switch node.standing {
	case nodeJoining, nodeLeaving:
		return term.Join(dot, notes...)
	case nodeNotJoined:
		notes = append(notes, term.Warning.Line("The cloud lists this machine, but Kubernetes has no node for it."))
	case nodeNotReady:
		notes = append(notes, term.Failing.Line(node.Live.Reason))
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
