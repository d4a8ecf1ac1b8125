package backend

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Money is an amount in one currency, which is an ISO 4217 code.
type Money struct {
	Amount   float64
	Currency string
}

// NewMoney rounds off the noise of binary fractions, and the sign of a zero, which JSON would show.
func NewMoney(amount float64, currency string) Money {
	return Money{float64(int64(math.Round(amount*1e6))) / 1e6, currency}
}

// String gives cents up to 100, and more places where cents would hide the amount.
func (m Money) String() string {
	size, places, sign := math.Abs(m.Amount), 2, ""
	switch {
	case size >= 99.995:
		places = 0
	case size > 0 && size < 0.001:
		places = 4
	case size > 0 && size < 0.0995:
		places = 3
	}
	if m.Amount < 0 {
		sign = "-"
	}
	if m.Currency == "USD" {
		return fmt.Sprintf("%s$%.*f", sign, places, size)
	}
	return fmt.Sprintf("%s%.*f%s", sign, places, size, m.Currency)
}

// Hourly words a rate. It stays one word, for scripts that split on spaces.
func Hourly(rate *Money) string {
	if rate == nil {
		return Absent
	}
	return rate.String() + "/h"
}

// CostTotal is what some pools cost by the hour.
type CostTotal struct {
	// Sums has one for each currency, in order.
	Sums []Money
	// Unpriced counts the pools that it leaves out.
	Unpriced int
}

// TotalCost counts once a node group that several sources show.
func TotalCost(pools []*Pool) CostTotal {
	costs, places := make([]*Money, 0, len(pools)), make(map[string]int, len(pools))
	for _, pool := range pools {
		group := cmp.Or(pool.Manages, pool.UID)
		if i, seen := places[group]; seen && group != "" {
			costs[i] = cmp.Or(costs[i], pool.Cost)
		} else {
			places[group], costs = len(costs), append(costs, pool.Cost)
		}
	}
	return SumCosts(costs)
}

// SumCosts adds up each currency by itself. A nil cost is unknown.
func SumCosts(costs []*Money) (total CostTotal) {
	sums := map[string]float64{}
	for _, cost := range costs {
		if cost == nil {
			total.Unpriced++
		} else {
			sums[cost.Currency] += cost.Amount
		}
	}
	total.Sums = Map(slices.Sorted(maps.Keys(sums)), func(currency string) Money { return NewMoney(sums[currency], currency) })
	return total
}

// String is "" where no pool has a price.
func (t CostTotal) String() string {
	text := strings.Join(Map(t.Sums, func(sum Money) string { return Hourly(&sum) }), " and ")
	if text != "" && t.Unpriced > 0 {
		text += fmt.Sprintf(" (%d unpriced)", t.Unpriced)
	}
	return text
}
