package kube

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"pooldeck/backend"
)

// Pending lists the waiting pods that a new node of the pool would take.
func (inv *Inventory) Pending(pool backend.Pool, machines []backend.Node) []PendingPod {
	if inv == nil || len(inv.waiting) == 0 {
		return nil
	}
	fits := inv.fitsNewNode(pool, machines)
	var pending []PendingPod
	for _, waiting := range inv.waiting {
		if waiting.wantsANewNode() && fits(waiting) {
			pending = append(pending, PendingPod{Name: waiting.name, Reason: cmp.Or(waiting.reason, "not scheduled yet"), Since: waiting.refused})
		}
	}
	return pending
}

// MayLaunchFor reports whether a pod that was waiting by some time could have a node made for it from the pool's
// makeup. Unlike [Inventory.Pending], it believes that any pool may have devices.
func (inv *Inventory) MayLaunchFor(pool backend.Pool, by time.Time) bool {
	fits := fitsMakeup(pool)
	return slices.ContainsFunc(inv.waiting, func(p *pod) bool { return !p.refused.After(by) && p.wantsANewNode() && fits(p) })
}

func (inv *Inventory) fitsNewNode(pool backend.Pool, machines []backend.Node) func(*pod) bool {
	nodes := inv.joined(pool, machines)
	switch {
	case pool.Makeup != nil && !pool.Sizes.HasDesired():
		// Few pools have devices. Believe in them only where one of its nodes has, or the pod is steered here.
		fits, like := fitsMakeup(pool), fitsOneLike(nodes, pool)
		return func(p *pod) bool { return fits(p) && (!asksForDevice(p) || like(p) || steeredTo(pool, p)) }
	case len(nodes) > 0:
		return fitsOneLike(nodes, pool)
	case pool.Makeup != nil:
		return fitsMakeup(pool)
	}
	return inv.fitsDefinition(pool)
}

// steeredTo is true, of a pod that fits a pool, where it would not go to just any.
func steeredTo(pool backend.Pool, p *pod) bool {
	return len(pool.Taints) > 0 || !p.placement.allows(newNodeTraits("", likelyLabels(backend.Pool{}, "", p.placement), nil))
}

// wantsANewNode is false of a pod that is tied to a node that exists, or that
// waits for a volume claim, which only the scheduler's message tells.
func (p *pod) wantsANewNode() bool {
	return !p.placement.pinned && !strings.Contains(p.reason, "PersistentVolumeClaim") && !strings.Contains(p.reason, "persistentvolumeclaim")
}

// fitsOneLike judges by the pool's nodes as they would be when new: with the
// pool's taints, and nothing on them but DaemonSets.
func fitsOneLike(nodes []*node, pool backend.Pool) func(*pod) bool {
	taints := kubeTaints(pool.Taints)
	finder := newRoomFinder(backend.Map(nodes, func(model *node) *room {
		return &room{nodeTraits{model.name, model.object, taints}, model.allocatable.minus(model.daemons)}
	}))
	return func(p *pod) bool { return finder.find(p) != nil }
}

// fitsDefinition judges a pool that has no node to go by.
func (inv *Inventory) fitsDefinition(pool backend.Pool) func(*pod) bool {
	taints := kubeTaints(pool.Taints)
	sizes := map[string]resourceAmounts{}
	for _, other := range inv.nodes {
		if kind := other.object.Labels[corev1.LabelInstanceTypeStable]; slices.Contains(pool.InstanceTypes, kind) {
			sizes[kind] = other.allocatable.minus(other.daemons)
		}
	}
	kinds := pool.InstanceTypes
	if len(kinds) == 0 {
		kinds = []string{""}
	}
	return func(p *pod) bool {
		return slices.ContainsFunc(kinds, func(kind string) bool {
			if !p.placement.allows(newNodeTraits("", likelyLabels(pool, kind, p.placement), taints)) {
				return false
			}
			if size, known := sizes[kind]; known {
				return size.holds(&p.requests)
			}
			// Few pools have devices. Believe in them only where the pod is steered here.
			return steeredTo(pool, p) || !asksForDevice(p)
		})
	}
}

// unforeseeable labels are on every node, with values that a pool does not state.
var unforeseeable = []string{
	corev1.LabelOSStable, corev1.LabelArchStable, corev1.LabelTopologyZone, corev1.LabelTopologyRegion,
}

// likelyLabels are those of a node yet to be made, giving wanted the benefit of the doubt.
func likelyLabels(pool backend.Pool, instanceType string, wanted *placement) map[string]string {
	likely := map[string]string{}
	if wanted.required != nil {
		for _, term := range wanted.required.NodeSelectorTerms {
			for _, rule := range term.MatchExpressions {
				if rule.Operator == corev1.NodeSelectorOpIn && len(rule.Values) > 0 {
					likely[rule.Key] = rule.Values[0]
				}
			}
		}
	}
	maps.Copy(likely, wanted.selector)
	maps.DeleteFunc(likely, func(key, _ string) bool { return !slices.Contains(unforeseeable, key) })
	if instanceType != "" {
		likely[corev1.LabelInstanceTypeStable] = instanceType
	}
	maps.Copy(likely, pool.Labels)
	maps.Copy(likely, pool.NodeLabels)
	return likely
}

// asksForDevice knows a device by its vendor's prefix, as in nvidia.com/gpu.
func asksForDevice(p *pod) bool {
	for name := range p.requests.other {
		if strings.Contains(string(name), "/") {
			return true
		}
	}
	return false
}
