package ops

import (
	"slices"

	"pooldeck/backend"
)

// guardControllers keeps a suspend from stopping a controller that it has left work for. Any pool of the cluster may host it, or its DNS.
func (p *planner) guardControllers() {
	holds := map[backend.Ref][]Refusal{}
	for _, step := range p.plan.Steps {
		if step.Action != backend.Suspend || step.Ref.Kind != backend.InCluster || len(step.Refusals) == 0 || step.Pool != nil && step.Pool.Rules.HostedController {
			continue
		}
		// Whatever lets that pool go lets the rest follow it.
		hold := Refusal{Note: refuseControllerNeeded.with(step.Ref.Pool), Override: backend.OverrideController}
		if len(step.Blockers([]backend.Override{backend.OverrideOwner})) == 0 {
			hold.Override = backend.OverrideOwner
		}
		holds[step.target.cluster()] = append(holds[step.target.cluster()], hold)
	}
	for _, step := range p.plan.Steps {
		if step.Action != backend.Suspend || step.Ref.Kind == backend.InCluster || !step.possible() {
			continue
		}
		cluster := step.target.cluster()
		for _, failure := range p.plan.Unread {
			if failure.Present && failure.Covers(cluster) {
				step.Refusals = append(step.Refusals, Refusal{Note: refuseControllerUnseen.with(failure.Kind.Plural()), Override: backend.OverrideController})
			}
		}
		step.Refusals = append(step.Refusals, slices.CompactFunc(slices.Clone(holds[cluster]), func(a, b Refusal) bool { return a.Override == b.Override })...)
	}
}
