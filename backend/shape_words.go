package backend

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Unlimited is shown for a limit that is absent.
const Unlimited = "none"

// Figures names the sizes that the shape has, with their values. Limits include those of the resources given.
func (s Sizes) Figures(resources ...string) []Field {
	var figures Section
	if s.HasBounds() {
		figures.Add("min", s.Min.String())
	}
	if s.HasDesired() {
		figures.Add("desired", s.Desired.String())
	}
	if s.HasBounds() {
		figures.Add("max", s.Max.String())
	}
	for _, resource := range s.LimitNames(resources...) {
		figures.Add(resource+" limit", cmp.Or(s.Limits.Of(resource), Unlimited))
	}
	return figures.Fields
}

// LimitNames lists the resources that are limited, also in others, and for a pool sized by limits, cpu.
func (s Sizes) LimitNames(others ...string) []string {
	names := slices.Concat([]string{CPU}, s.Limits.Resources(), others)
	if s.Mode != Limited {
		names = slices.DeleteFunc(names, func(name string) bool { return name != Nodes })
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (s Sizes) String() string {
	var parts []string
	if s.Mode == Autoscaled {
		parts = append(parts, "autoscaled")
	}
	for _, figure := range s.Figures() {
		parts = append(parts, figure.Name+" "+figure.Value)
	}
	if s.Unit != "" {
		parts = append(parts, "in "+s.Unit+"s")
	}
	return strings.Join(parts, ", ")
}

// ChangesTo says how after differs, a phrase each.
func (s Sizes) ChangesTo(after Sizes) []string {
	if s.Mode != after.Mode || s.Unit != after.Unit {
		return []string{fmt.Sprintf("%s → %s", s, after)}
	}
	var changes []string
	now := after.Figures(s.Limits.Resources()...)
	for i, was := range s.Figures(after.Limits.Resources()...) {
		if was != now[i] {
			changes = append(changes, fmt.Sprintf("%s %s → %s", was.Name, was.Value, now[i].Value))
		}
	}
	if s.Unit != "" && len(changes) > 0 {
		changes[len(changes)-1] += " (in " + s.Unit + "s)"
	}
	if s.Autoscaler != after.Autoscaler {
		changes = append(changes, "other settings of the autoscaler")
	}
	return changes
}

// FlagNames lists the flags that give every size of the shape.
func (s Sizes) FlagNames() string {
	switch s.Mode {
	case Fixed:
		return "--desired"
	case Autoscaled:
		return "--min and --max"
	case Limited:
		return "--limit"
	}
	return "--min, --desired and --max"
}

// Was completes "was …" with the size that the record remembers, in a few characters.
func (r *Record) Was() string {
	size := r.Sizes.Desired.Or(r.Running).Or(r.Sizes.Min)
	switch {
	case r.Sizes.Mode == Limited:
		return cmp.Or(r.Sizes.Limits.Of(CPU), "any") + " cpu"
	case r.Sizes.Unit != "":
		return Counted(size.N, r.Sizes.Unit)
	}
	return size.String()
}

// HowSized says in a sentence what decides the pool's size.
func (p *Pool) HowSized() string {
	switch {
	case len(p.Rules.Sizes.Only) > 0:
		return "Its size is one of " + p.Rules.Sizes.choices() + "."
	case p.Sizes.Mode == Fixed && p.Rules.Controlled:
		return "It is static: it keeps the desired size, whatever pods are pending."
	case p.Sizes.Mode == Fixed:
		return "Autoscaling is off: it keeps the desired size."
	case p.Sizes.Mode == Autoscaled:
		return "Autoscaling is on: the cloud chooses a size from min to max."
	case p.Sizes.Mode == Limited:
		return "Pending pods decide its nodes, up to its limits. A lower limit removes none."
	case p.Unpinned:
		return "Its definition leaves the desired size to an autoscaler."
	}
	return "An autoscaler, if one runs, moves desired between min and max."
}

func (r SizeRules) choices() string {
	return strings.Join(Map(r.Only, strconv.Itoa), ", ")
}
