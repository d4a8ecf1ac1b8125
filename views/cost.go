package views

import (
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

// hoursInAMonth is what the clouds' own calculators take.
const hoursInAMonth = 730

// Spend is what some pools cost by the hour.
type Spend struct {
	total backend.CostTotal
	// unlisted is true where there may be pools that no listing has shown.
	unlisted bool
}

// NewSpend adds up a whole fleet.
func NewSpend(snapshot *fleet.Snapshot) Spend {
	unread := func(region fleet.RegionStatus) bool { return region.Failure != nil || region.Read.IsZero() }
	return Spend{
		total: backend.TotalCost(snapshot.Pools),
		unlisted: slices.ContainsFunc(snapshot.Sources, func(source fleet.SourceStatus) bool { return slices.ContainsFunc(source.Regions, unread) }) ||
			slices.ContainsFunc(snapshot.Clusters, func(cluster *backend.Cluster) bool { return cluster.Partial }),
	}
}

// wordings lists the ways to say it, the fullest first. One that leaves out pools without counting them starts with ≥.
func (s Spend) wordings() []string {
	if len(s.total.Sums) == 0 {
		return nil
	}
	whole, sums := s.total.String(), backend.CostTotal{Sums: s.total.Sums}.String()
	if s.unlisted {
		whole = "≥" + whole
	}
	if s.total.Unpriced == 0 {
		return []string{whole}
	}
	return []string{whole, "≥" + sums}
}

// spend is the fullest wording that fits, or nothing: a total that is cut would read as another.
func (e *Env) spend(s Spend, room int) Text {
	for _, wording := range s.wordings() {
		if text := e.Plain.Text(wording); text.Width() <= room {
			return text
		}
	}
	return blank
}

func (e *Env) costCell(pool *backend.Pool, _ int) Text {
	switch {
	case pool.Cost == nil:
		return e.Muted.Text(backend.Absent)
	case pool.Cost.Amount == 0:
		return e.Muted.Text(pool.Cost.String())
	}
	return e.Plain.Text(pool.Cost.String())
}

// costRank puts unknown costs first, and then keeps each currency together, since no rate compares them.
func costRank(pool *backend.Pool) int {
	if pool.Cost == nil {
		return -1
	}
	currency := 0
	for _, letter := range pool.Cost.Currency {
		currency = currency<<5 | int(letter&31)
	}
	return currency<<40 + int(pool.Cost.Amount*1e4)
}

// costText is a pool's cost for its details, or why it has none.
func costText(pool *backend.Pool) string {
	switch {
	case pool.Cost != nil:
		monthly := backend.Money{Amount: pool.Cost.Amount * hoursInAMonth, Currency: pool.Cost.Currency}
		return backend.Hourly(pool.Cost) + ", " + monthly.String() + " a month at this size"
	case pool.Unpriced != "":
		return backend.Absent + " (" + pool.Unpriced + ")"
	}
	return backend.Absent + " (not read yet)"
}
