package backend

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// LimitUse is what a pool's machines have of one resource, against its limit.
type LimitUse struct {
	Resource string
	// Used is "" where it is unknown, and Limit where there is none.
	Used, Limit string
	Full        bool
}

// String gives "48 of 64 cpu".
func (u LimitUse) String() string {
	if u.Limit == "" {
		return OrAbsent(u.Used) + " " + u.Resource + ", no limit"
	}
	return OrAbsent(u.Used) + " of " + u.Limit + " " + u.Resource
}

// Percent is unknown without both a use and a limit. It stops at 100.
func (u LimitUse) Percent() Count {
	if !IsQuantity(u.Used) || !IsQuantity(u.Limit) {
		return Count{}
	}
	used, usedErr := resource.ParseQuantity(u.Used)
	limit, limitErr := resource.ParseQuantity(u.Limit)
	switch {
	case usedErr != nil || limitErr != nil || used.Sign() < 0:
		return Count{}
	case used.IsZero():
		return Known(0)
	case used.Cmp(limit) >= 0:
		return Known(100)
	}
	return Known(int(100 * used.AsApproximateFloat64() / limit.AsApproximateFloat64()))
}

// LimitUses lists the resources that the pool limits, and those that it is known to use.
// Nodes are listed only where they are limited, since they are counted anyway.
func (p *Pool) LimitUses() []LimitUse {
	makeup := cmp.Or(p.Makeup, &Makeup{})
	used := slices.DeleteFunc(makeup.Use.Resources(), func(name string) bool { return name == Nodes })
	names := slices.Concat(p.Sizes.LimitNames(), p.Sizes.Limits.Resources(), used)
	slices.Sort(names)
	return Map(slices.Compact(names), func(name string) LimitUse {
		return LimitUse{Resource: name, Used: makeup.Use.Of(name), Limit: p.Sizes.Limits.Of(name), Full: slices.Contains(makeup.Full, name)}
	})
}

// TightestLimit is the limit that the pool is nearest to or, for a pool
// that is sized by limits and has none, its cpu.
func (p *Pool) TightestLimit() (tightest LimitUse, found bool) {
	if p.Sizes.Mode != Limited && p.Sizes.Limits == "" {
		return tightest, false
	}
	best := -1
	for _, use := range p.LimitUses() {
		score := use.Percent().N
		switch {
		case use.Full:
			score = 102
		case use.Limit != "":
			score++
		case use.Resource != CPU:
			continue
		}
		if score > best {
			best, tightest = score, use
		}
	}
	return tightest, best >= 0
}

// MakeupFields describes what a controller has chosen for the pool, and how fast it replaces that.
func (p *Pool) MakeupFields() []Field {
	makeup := p.Makeup
	if makeup == nil {
		return nil
	}
	var facts Section
	types := strings.Join(p.InstanceTypes, ", ")
	if makeup.AnyType {
		types = strings.TrimSuffix("any that fits; now "+types, "; now ")
	}
	facts.Add("Instance types", types)
	if !p.Total.Is(0) {
		facts.Add("Spot", fmt.Sprintf("%d of %s machines", makeup.Spot, p.Total))
		drifted := "none"
		if makeup.Drifted > 0 {
			drifted = Counted(makeup.Drifted, "machine") + ", due to be replaced"
		}
		facts.Add("Drifted", drifted)
	}
	facts.Add("Budgets", strings.Join(makeup.Budgets, "; "))
	return facts.Fields
}

// TraitsUnseen reports whether only nodes could tell the pool's taints and labels, and none has.
func (p *Pool) TraitsUnseen() bool {
	return p.Rules.TraitsOnNodes && (p.ReadyFrom != ByCluster || p.Ready.N == 0)
}

// TaintCount is unknown, and not 0, while no node has told.
func (p *Pool) TaintCount() Count {
	if len(p.Taints) == 0 && p.TraitsUnseen() {
		return Count{}
	}
	return Known(len(p.Taints))
}
