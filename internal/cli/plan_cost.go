package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
)

// costGrace is how long the results of a write that has ended wait for its prices.
const costGrace = time.Second

// bill is a plan's costs, which are said once, whenever they come. No write waits for them.
type bill struct {
	runner *ops.Runner
	plan   *ops.Plan
	force  []backend.Override
	// costs is nil until they have come.
	costs *ops.Costs
}

// newBill has the costs at once if the cache has them.
func newBill(runner *ops.Runner, plan *ops.Plan, force []backend.Override) *bill {
	return &bill{runner, plan, force, runner.CachedCosts(plan)}
}

// ask gets the costs in the background, once first has returned. Its channel is nil if they are already here.
func (b *bill) ask(ctx context.Context, first func(context.Context)) <-chan *ops.Costs {
	if b.costs != nil {
		return nil
	}
	coming := make(chan *ops.Costs, 1)
	go func() {
		first(ctx)
		coming <- b.runner.Costs(ctx, b.plan)
	}()
	return coming
}

// beside is ask for work that goes on meanwhile. Collect waits for
// the costs for at most grace, and reports whether they are news.
func (b *bill) beside(ctx context.Context, first func(context.Context)) (collect func(grace time.Duration) bool) {
	ctx, giveUp := context.WithCancel(ctx)
	coming := b.ask(ctx, first)
	return func(grace time.Duration) bool {
		defer giveUp()
		if coming != nil {
			defer time.AfterFunc(grace, giveUp).Stop()
			b.costs = <-coming
		}
		return coming != nil
	}
}

func atOnce(context.Context) {}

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
			if change, _ := b.costs.Of(step); change != nil && len(b.plan.Steps) > 1 {
				line(to, "      %s: %s", step.Ref.Address, b.costs.Brief(step))
			}
		}
	}
	if offers := b.costs.Offers; offers != nil && (all || offers.Short() || len(b.plan.Going(b.force)) == 0) {
		drawOffers(to, offers)
	}
}

func drawOffers(to io.Writer, offers *fleet.Offers) {
	if len(offers.Subnets) > 0 {
		line(to, "Subnets, for --subnets:")
		table(to, backend.Map(offers.Subnets, func(subnet backend.Subnet) []string {
			return []string{"      " + subnet.ID, subnet.Zone, subnet.Room(), offers.Caveat(subnet), subnet.Name}
		}))
	}
	if len(offers.Types) > 0 {
		line(to, "Similar types, for --instance-types:")
		table(to, backend.Map(offers.Types, func(offer fleet.TypeOffer) []string {
			return []string{"      " + offer.Name, backend.Hourly(offer.Cost), offer.Size(), strings.Join(offer.Zones, " ")}
		}))
	}
	if offers.Err != nil {
		line(to, "Other subnets and types could not all be listed: %s", offers.Err)
	}
}

// changeRow is by how much a write moves the cost. Hourly is negative for a saving.
type changeRow struct {
	Hourly      float64  `json:"hourly"`
	Currency    string   `json:"currency"`
	Approximate bool     `json:"approximate"`
	SavedUntil  *float64 `json:"savedUntil,omitempty"`
}

type offersRow struct {
	Subnets []subnetOfferRow `json:"subnets"`
	Types   []typeOfferRow   `json:"types"`
	Error   *string          `json:"error"`
}

type subnetOfferRow struct {
	ID            string        `json:"id"`
	Name          *string       `json:"name"`
	Zone          string        `json:"zone"`
	FreeAddresses backend.Count `json:"freeAddresses"`
	Public        bool          `json:"public"`
	// OnlyOtherTypes is true where none of the original's types could start.
	OnlyOtherTypes bool `json:"onlyOtherTypes"`
}

type typeOfferRow struct {
	Name      string   `json:"name"`
	CPUs      int      `json:"cpus"`
	MemoryMiB int      `json:"memoryMiB"`
	GPUs      int      `json:"gpus"`
	Zones     []string `json:"zones"`
	Cost      *costRow `json:"cost"`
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
		if change, _ := b.costs.Of(step); change != nil {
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

func rowOfOffers(offers *fleet.Offers) *offersRow {
	row := &offersRow{
		Subnets: listOf(backend.Map(offers.Subnets, func(subnet backend.Subnet) subnetOfferRow {
			return subnetOfferRow{subnet.ID, orNull(subnet.Name), subnet.Zone, subnet.FreeAddresses, subnet.Public, offers.Caveat(subnet) != ""}
		})),
		Types: listOf(backend.Map(offers.Types, func(offer fleet.TypeOffer) typeOfferRow {
			return typeOfferRow{offer.Name, offer.CPUs, offer.MemoryMiB, offer.GPUs, slices.Clone(offer.Zones), rowOfCost(offer.Cost)}
		})),
	}
	if offers.Err != nil {
		row.Error = new(offers.Err.Error())
	}
	return row
}
