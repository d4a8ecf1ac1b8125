package ops

import (
	"slices"

	"pooldeck/backend"
)

// guardControllers keeps a suspend from stopping a controller that it has left work for. Any pool of the cluster may host it, or its DNS.
func (p *planner) guardControllers() {
	unable := slices.DeleteFunc(slices.Clone(p.plan.Steps), func(step *Step) bool {
		return step.Action != backend.Suspend || step.Ref.Kind != backend.InCluster || len(step.Refusals) == 0 || step.Pool != nil && step.Pool.Rules.HostedController
	})
	for _, step := range p.plan.Steps {
		if step.Action != backend.Suspend || step.Ref.Kind == backend.InCluster || !step.possible() {
			continue
		}
		for _, failure := range p.plan.Unread {
			if failure.Kind == backend.InCluster && failure.Covers(step.target.cluster()) {
				step.Refusals = append(step.Refusals, Refusal{Note: refuseControllerUnseen.with(failure.Kind.Plural()), Override: backend.OverrideController})
			}
		}
		for _, awake := range unable {
			if awake.target.sharesCluster(step.target) {
				step.Refusals = append(step.Refusals, Refusal{Note: refuseControllerNeeded.with(awake.Ref.Pool), Override: backend.OverrideController, behind: awake})
			}
		}
	}
}
