package views

import (
	"pooldeck/backend/ops"
)

// CostsRead brings what a plan would do to the bill.
type CostsRead struct {
	Plan  *ops.Plan
	Costs *ops.Costs
}

// drawCost says nothing while prices are awaited: nobody should think that they have to wait too.
func (p *Plan) drawCost(page *Page) {
	if p.costs == nil {
		return
	}
	for i, line := range p.costs.Lines(p.plan, p.force) {
		if i == 0 {
			page.Hang(p.Muted.Text("Cost: "), p.Plain.Text(line))
		} else {
			page.Text(indent, p.Muted, line)
		}
	}
}

// costOf follows the summary of one step of several.
func (p *Plan) costOf(step *ops.Step) Text {
	if p.costs == nil || p.costs.Of(step) == nil {
		return blank
	}
	return p.Muted.Text(" · " + p.costs.Brief(step))
}
