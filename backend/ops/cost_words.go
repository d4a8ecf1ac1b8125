package ops

import (
	"errors"
	"slices"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/prices"
)

// Brief words one step of several, and is "" unless its change is known.
func (c *Costs) Brief(step *Step) string {
	if change := c.Of(step); change != nil {
		return hourlyWords(change.Money, change.About)
	}
	return ""
}

// Lines word the change of all the steps that go, and then say once each why some have no price.
// There are none where that is only because their clouds have no price list.
func (c *Costs) Lines(plan *Plan, force []backend.Override) []string {
	var amounts []*backend.Money
	var reasons []string
	var ends []time.Time
	unpriced, about, listed := map[string][]string{}, false, false
	for _, step := range plan.Going(force) {
		cost, moves := c.steps[step]
		switch {
		case !moves:
			continue
		case cost.err == nil:
			amounts, about = append(amounts, &cost.change.Money), about || cost.change.About
			ends = append(ends, step.Until)
		default:
			why := cost.err.Error()
			if unpriced[why] == nil {
				reasons = append(reasons, why)
			}
			amounts, unpriced[why] = append(amounts, nil), append(unpriced[why], step.Ref.Cluster+"/"+step.Ref.Pool)
		}
		listed = listed || !errors.Is(cost.err, prices.ErrNoList)
	}
	total := backend.SumCosts(amounts)
	switch {
	case !listed:
		return nil
	case len(total.Sums) == 0 && len(reasons) == 1:
		return []string{"unknown: " + reasons[0]}
	}
	var until time.Time
	if ends = slices.CompactFunc(ends, time.Time.Equal); len(ends) == 1 {
		until = ends[0]
	}
	if moved := slices.DeleteFunc(slices.Clone(total.Sums), func(sum backend.Money) bool { return sum.Amount == 0 }); len(moved) > 0 {
		total.Sums = moved
	}
	sum := strings.Join(slices.Compact(backend.Map(total.Sums, func(hourly backend.Money) string { return c.words(hourly, about, until) })), " and ")
	switch {
	case sum == "":
		sum = "unknown"
	case total.Unpriced > 0:
		sum += " at list prices, leaving out " + backend.Counted(total.Unpriced, "pool")
	default:
		sum += " at list prices"
	}
	return append([]string{sum}, backend.Map(reasons, func(why string) string { return "No price for " + backend.Some(unpriced[why]) + ": " + why })...)
}

func (c *Costs) words(hourly backend.Money, about bool, until time.Time) string {
	saved := c.savedBy(until, hourly)
	if saved == nil || saved.Amount <= 0 {
		return hourlyWords(hourly, about)
	}
	hourly.Amount = -hourly.Amount
	return "saves " + roughly[about] + saved.String() + " by " + backend.DayAndTime(until, c.now) + " (" + backend.Hourly(&hourly) + ")"
}

var roughly = map[bool]string{true: "about "}

func hourlyWords(hourly backend.Money, about bool) string {
	if hourly.Amount == 0 {
		return "no change"
	}
	if hourly.Amount > 0 {
		return roughly[about] + "+" + backend.Hourly(&hourly)
	}
	hourly.Amount = -hourly.Amount
	return "saves " + roughly[about] + backend.Hourly(&hourly)
}
