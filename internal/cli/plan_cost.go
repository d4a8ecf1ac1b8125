package cli

import (
	"context"
	"io"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/ops"
)

// costGrace is how long the results of a write that has ended wait for its prices.
const costGrace = time.Second

// bill is a plan's costs, which are said once, whenever they come. No write waits for them.
type bill struct {
	plan  *ops.Plan
	force []backend.Override
	// costs is nil until they have come, and coming is nil from then on.
	costs  *ops.Costs
	coming chan *ops.Costs
	giveUp context.CancelFunc
}

// newBill has the costs at once if the cache has them, and otherwise begins to ask, until [bill.await].
func newBill(ctx context.Context, runner *ops.Runner, plan *ops.Plan, force []backend.Override) *bill {
	b := &bill{plan: plan, force: force, costs: runner.CachedCosts(plan)}
	if b.costs == nil {
		coming := make(chan *ops.Costs, 1)
		ctx, b.giveUp = context.WithCancel(ctx)
		b.coming = coming
		go func() { coming <- runner.Costs(ctx, plan) }()
	}
	return b
}

func (b *bill) take(costs *ops.Costs) {
	b.costs, b.coming = costs, nil
	b.giveUp()
}

// await waits for the costs for at most grace, and reports whether they are news.
func (b *bill) await(grace time.Duration) bool {
	if b.coming == nil {
		return false
	}
	defer time.AfterFunc(grace, b.giveUp).Stop()
	b.take(<-b.coming)
	return true
}

// drawNews draws the costs if they have just come. It never waits.
func (b *bill) drawNews(to io.Writer) {
	select {
	case costs := <-b.coming:
		b.take(costs)
		b.draw(to, false)
	default:
	}
}

// draw shows a clone's offers where it needs them, or all is being shown.
func (b *bill) draw(to io.Writer, all bool) {
	if b.costs == nil {
		return
	}
	for i, text := range b.costs.Lines(b.plan, b.force) {
		if i > 0 {
			line(to, "      %s", text)
			continue
		}
		line(to, "Cost: %s.", text)
		for _, step := range b.plan.Going(b.force) {
			if b.costs.Of(step) != nil && len(b.plan.Steps) > 1 {
				line(to, "      %s: %s", step.Ref.Address, b.costs.Brief(step))
			}
		}
	}
	if offers := b.costs.Offers; offers != nil && (all || offers.Short() || len(b.plan.Going(b.force)) == 0) {
		drawOffers(to, offers)
	}
}

// changeRow is by how much a write moves the cost. Hourly is negative for a saving.
type changeRow struct {
	Hourly      float64  `json:"hourly"`
	Currency    string   `json:"currency"`
	Approximate bool     `json:"approximate"`
	SavedUntil  *float64 `json:"savedUntil,omitempty"`
}

// addTo takes a row for each of the plan's steps.
func (b *bill) addTo(results []resultRow) {
	for i, step := range b.plan.Steps {
		if !step.MovesMachines() || !step.Goes(b.force) {
			continue
		}
		results[i].Cost = new(*changeRow)
		if b.costs == nil {
			continue
		}
		if change := b.costs.Of(step); change != nil {
			row := &changeRow{Hourly: change.Amount, Currency: change.Currency, Approximate: change.About}
			if saved := b.costs.Saved(step); saved != nil {
				row.SavedUntil = &saved.Amount
			}
			results[i].Cost = &row
		}
	}
	if b.costs != nil && b.costs.Offers != nil {
		results[0].Offers = rowOfOffers(b.costs.Offers)
	}
}
