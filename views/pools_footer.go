package views

import (
	"slices"

	"pooldeck/backend"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// Footer implements [Screen].
func (p *Pools) Footer(width int) term.Line {
	w := p.world
	switch pool, ok := p.table.Current(); {
	case !ok:
		return p.footer(width, w.hint(keymap.Refresh, "refresh"), w.hint(keymap.Quit, "quit"))
	case p.choosingNodes():
		return p.footer(width, p.nodeHints(pool)...)
	case p.onNodes():
		return p.footer(width, w.hint(keymap.Open, "choose nodes"), w.hint(keymap.Back, "back to the pool"), w.hint(keymap.NextPane, "pane"))
	default:
		return p.footer(width, p.poolHints(pool)...)
	}
}

func (w *World) allows(pool *backend.Pool, action backend.Action) bool {
	return pool.Rules.WhyNot(action) == "" && !w.Source(pool.Source).ReadOnly
}

func (p *Pools) poolHints(pool *backend.Pool) (hints []hint) {
	w, marked := p.world, p.table.Marks() > 0 && !p.enlarged
	if fix := p.fix(pool); fix != nil && !marked && w.allows(pool, fix.Fix) {
		hints = append(hints, w.hint(keymap.Fix, fixName(fix.Fix)))
	}
	if len(pool.Issues) > 1 && !marked {
		hints = append(hints, w.hint(keymap.Finding, "next finding"))
	}
	if HasWaitingPods(pool) && !marked {
		hints = append(hints, w.hint(keymap.Pods, "pods"))
	}
	offer := func(key keymap.Action, action backend.Action, does string) {
		if marked || w.allows(pool, action) {
			hints = append(hints, w.hint(key, does))
		}
	}
	offer(keymap.Scale, backend.Scale, "scale")
	offer(keymap.Suspend, backend.Suspend, "suspend")
	offer(keymap.Resume, backend.Resume, "resume")
	offer(keymap.Taint, backend.SetTaints, "taints")
	return append(hints, w.hint(keymap.NextPane, "pane"), w.hint(keymap.Mark, "mark"), w.hint(keymap.Nodes, "nodes"),
		w.hint(keymap.Undo, "undo"), w.hint(keymap.Unhealthy, "unhealthy"), w.hint(keymap.Sort, "sort"))
}

func (p *Pools) nodeHints(pool *backend.Pool) (hints []hint) {
	w := p.world
	actions := []backend.Action{backend.Replace, backend.Drain, backend.Cordon, backend.Uncordon}
	// A narrow footer loses its last hints.
	if node, ok := p.nodes.current(); ok && node.standing == nodeCordoned {
		actions = []backend.Action{backend.Uncordon, backend.Replace, backend.Drain, backend.Cordon}
	}
	for _, action := range actions {
		if w.allows(pool, action) {
			hints = append(hints, w.hint(keyFor(action), string(action)))
		} else if action == backend.Replace && pool.Rules.WhyNot(action) != "" && w.TwinCan(pool, action) {
			hints = append(hints, w.hint(keymap.Twin, "replace in "+pool.Twin.Source))
		}
	}
	hints = slices.Insert(hints, min(len(hints), 1), w.hint(keymap.Mark, "mark"))
	return append(hints, w.hint(keymap.K9s, "k9s"), w.hint(keymap.Shell, "shell"))
}
