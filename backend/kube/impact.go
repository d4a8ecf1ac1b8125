package kube

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"pooldeck/backend"
)

// Target is a pool and what is to happen to it.
type Target struct {
	Pool       backend.Pool
	Machines   []backend.Node
	Disruption Disruption
}

// hit is where a target's disruption lands.
type hit struct {
	nodes     []*node
	pods      []*pod
	worstCase bool
	drain     bool
	taints    []corev1.Taint // if any, the nodes stay
}

// Impact gives one result for each target, all of this cluster. They are
// judged together: they compete for the nodes that none of them takes away,
// and draw on the same budgets.
func (inv *Inventory) Impact(targets []Target) ([]Impact, error) {
	if inv == nil {
		return nil, &backend.Error{Kind: backend.KindUnreachable, Message: "the cluster has not been read", Remedy: "connect to it first"}
	}
	if inv.PodsErr != nil {
		return nil, inv.PodsErr
	}
	hits := make([]hit, len(targets))
	displaced := map[*pod]bool{}
	var pods []*pod
	for i, target := range targets {
		var err error
		if hits[i], err = inv.strike(target); err != nil {
			return nil, err
		}
		for _, p := range hits[i].pods {
			if !displaced[p] {
				displaced[p] = true
				pods = append(pods, p)
			}
		}
	}
	homeless := rehome(pods, inv.roomsAfter(hits, displaced))
	ledger := inv.drawOnBudgets(hits)

	impacts := make([]Impact, len(targets))
	for i, hit := range hits {
		impacts[i] = hit.summary(homeless)
		impacts[i].Budgets, impacts[i].BudgetsUnread = ledger.overdrawn(hit), inv.budgetsUnread
		if targets[i].Disruption.Remove > 0 || impacts[i].Homeless > 0 {
			impacts[i].Autoscaler = inv.autoscaler
		}
	}
	return impacts, nil
}

func (inv *Inventory) strike(target Target) (hit, error) {
	pool, change := target.Pool, target.Disruption
	nodes := inv.joined(pool, target.Machines)
	knownEmpty := len(target.Machines) == 0 && pool.Total.Or(pool.Ready).Or(pool.Sizes.Desired).Is(0)
	if len(nodes) == 0 && !knownEmpty {
		return hit{}, &backend.Error{
			Kind:    backend.KindNotFound,
			Message: fmt.Sprintf("none of the nodes of %s is among the %s in Kubernetes", pool.Pool, backend.Counted(len(inv.nodes), "node")),
			Remedy:  "check that they have joined, and that the kubeconfig context is this cluster's",
		}
	}
	var struck hit
	switch {
	case len(change.Drain) > 0:
		struck.drain = true
		for _, name := range distinct(change.Drain) {
			named := cmp.Or(inv.byName[name], inv.byInstance[strings.ToLower(name)])
			if !slices.Contains(nodes, named) {
				return hit{}, &backend.Error{
					Kind:    backend.KindNotFound,
					Message: fmt.Sprintf("%s has no node %s in Kubernetes", pool.Pool, name),
					Remedy:  "list them with pooldeck nodes",
				}
			}
			if !slices.Contains(struck.nodes, named) {
				struck.nodes = append(struck.nodes, named)
			}
		}
	case len(change.Taints) > 0:
		struck.nodes, struck.taints = nodes, kubeTaints(change.Taints)
	case change.Remove > 0:
		slices.SortStableFunc(nodes, func(a, b *node) int {
			return cmp.Or(cmp.Compare(len(b.movable), len(a.movable)), cmp.Compare(b.requested.cpu, a.requested.cpu))
		})
		struck.nodes = nodes[:min(change.Remove, len(nodes))]
		struck.worstCase = len(nodes) > 0 && change.Remove < max(len(nodes), len(target.Machines))
	}
	for _, from := range struck.nodes {
		for _, p := range from.movable {
			if struck.taints == nil || p.placement.evictedBy(struck.taints) {
				struck.pods = append(struck.pods, p)
			}
		}
	}
	return struck, nil
}

// roomsAfter is the capacity that can take pods once every hit has landed.
func (inv *Inventory) roomsAfter(hits []hit, displaced map[*pod]bool) []*room {
	gone := map[*node]bool{}
	tainted := map[*node][]corev1.Taint{}
	for _, hit := range hits {
		for _, struck := range hit.nodes {
			gone[struck] = gone[struck] || hit.taints == nil
			tainted[struck] = append(tainted[struck], hit.taints...)
		}
	}
	var rooms []*room
	for _, left := range inv.nodes {
		if gone[left] || !left.Ready || left.cordoned {
			continue
		}
		space := &room{left.site, left.allocatable.minus(left.requested)}
		if added := tainted[left]; len(added) > 0 {
			space.taints = withTaints(left.taints, added)
			for _, p := range left.movable {
				if displaced[p] {
					space.free.add(p.requests, 1)
				}
			}
		}
		rooms = append(rooms, space)
	}
	return rooms
}

func withTaints(held, added []corev1.Taint) []corev1.Taint {
	kept := slices.DeleteFunc(slices.Clone(held), func(old corev1.Taint) bool {
		return slices.ContainsFunc(added, func(taint corev1.Taint) bool { return taint.MatchTaint(&old) })
	})
	return append(kept, added...)
}

func (h hit) summary(homeless map[*pod]bool) Impact {
	impact := Impact{Nodes: len(h.nodes), Pods: len(h.pods), WorstCase: h.worstCase, Drain: h.drain}
	position := map[string]int{}
	for _, p := range h.pods {
		i, seen := position[p.workload]
		if !seen {
			i, position[p.workload] = len(impact.Workloads), len(impact.Workloads)
			impact.Workloads = append(impact.Workloads, Workload{Name: p.workload})
		}
		impact.Workloads[i].Pods++
		if homeless[p] {
			impact.Workloads[i].Homeless++
			impact.Homeless++
		}
		if p.unmanaged {
			impact.Unmanaged = append(impact.Unmanaged, p.name)
		}
	}
	slices.SortFunc(impact.Workloads, func(a, b Workload) int {
		return cmp.Or(cmp.Compare(b.Pods, a.Pods), cmp.Compare(a.Name, b.Name))
	})
	slices.Sort(impact.Unmanaged)
	return impact
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
