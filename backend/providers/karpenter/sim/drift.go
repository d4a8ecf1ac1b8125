package karpentersim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	kubesim "pooldeck/backend/kube/sim"
	"pooldeck/backend/sim"
)

func (k *Karpenter) markDrift(p *pool) {
	if p.view.observed != p.Generation {
		return
	}
	for _, c := range p.claims {
		drift := ""
		switch {
		case !c.launched() || c.deleting():
			continue
		case c.annotations[hashKey] != p.hash:
			drift = "NodePoolDrifted"
		case slices.ContainsFunc(p.Spec.Template.Spec.Requirements, func(r requirement) bool { return !r.allows(c.machine.Labels[r.Key]) }):
			drift = "RequirementsDrifted"
		}
		if drift != c.drift {
			c.drift, c.drifted = drift, k.now()
		}
	}
}

// disruptable is how many nodes the strictest budget lets drift take at a time. One with a schedule is never active.
func (p *pool) disruptable() int {
	nodes := sim.Count(p.claims, func(c *claim) bool { return !c.initialized.IsZero() })
	allowed := nodes
	for _, b := range p.Spec.Disruption.Budgets {
		if b.Schedule == "" && (b.Reasons == nil || slices.Contains(b.Reasons, "Drifted")) {
			share, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(b.Nodes)), nodes, true)
			allowed = min(allowed, share)
		}
	}
	return allowed
}

// replaceDrifted starts a successor first, and deletes the old claim once that is ready.
func (k *Karpenter) replaceDrifted(p *pool) {
	for _, c := range p.claims {
		switch next := c.successor; {
		case next == nil || c.deleting():
		case next.deleting():
			c.successor, k.changed = nil, true
		case !next.initialized.IsZero():
			k.markDeleted(c)
			k.changed = true
		}
	}
	for _, c := range p.claims {
		if c.drift == "" || c.leaving() || c.initialized.IsZero() {
			continue
		}
		if sim.Count(p.claims, (*claim).leaving) >= p.disruptable() {
			return
		}
		if why := k.replace(p, c); why != "" {
			k.emit(c.reference(), corev1.EventTypeNormal, "DisruptionBlocked", why)
		}
	}
}

// replace says what keeps it from starting, where Karpenter would.
func (k *Karpenter) replace(p *pool, c *claim) (blocked string) {
	pods := k.plane.PodsOn(c.machine.Name)
	if i := slices.IndexFunc(pods, k.holds); i >= 0 && c.spec.TerminationGracePeriod == "" {
		return k.whyHeld(pods[i])
	}
	if p.static() {
		if offers := k.available(p); len(offers) > 0 && p.hasRoomFor(len(p.claims)+1) {
			c.successor = k.launch(p, offers[0])
		}
		return ""
	}
	if len(pods) == 0 {
		k.markDeleted(c)
		k.changed = true
		return ""
	}
	// The node that is replaced does not count against the limits.
	others := useOf(slices.DeleteFunc(slices.Clone(p.claims), func(other *claim) bool { return other == c }))
	for _, offered := range k.available(p) {
		room := k.plane.RoomOn(offered.Machine)
		if p.allows(others.with(offered.Type)) && !slices.ContainsFunc(pods, func(pod kubesim.Pod) bool { return !room.Take(pod) }) {
			c.successor = k.launch(p, offered)
			return ""
		}
	}
	return "Not all pods would schedule"
}
