package eks

import (
	"context"
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

func (s selfManaged) Preview(ctx context.Context, change backend.Change) (backend.Preview, error) {
	ctx = wire.Urgent(ctx)
	var r review
	c, g, err := s.find(ctx, change.Pool.Ref)
	if err != nil {
		return r.Preview, err
	}
	if change.Action == backend.Replace {
		g.reviewReplace(&r, change)
	} else {
		input, err := resizeFor(change)
		if err != nil || summarizeResize(input) == "" {
			return r.Preview, err
		}
		r.Calls = []string{"UpdateAutoScalingGroup " + summarizeResize(input)}
		g.reviewResize(&r, change)
	}
	if others := g.clusters()[1:]; len(others) > 0 {
		r.Warn("It is also tagged for %s, whose nodes it may run.", list(others))
	}
	r.Warnings = append(r.Warnings, c.otherMovers(ctx, g, change)...)
	return r.Preview, nil
}

func (g *scalingGroup) suspends(process string) bool {
	return slices.Contains(orZero(g.live).paused, process)
}

// reviewResize leaves what holds machines back in a shrink to the planner, which has it from the pool.
func (g *scalingGroup) reviewResize(r *review, change backend.Change) {
	before, after := change.Pool.Sizes, change.After.Sizes
	if g.suspends("Launch") && after.Desired.N > before.Desired.N {
		r.Alarm("Its Launch process is suspended: the sizes will be accepted, and no machine will start until that is resumed.")
	}
	if standby := orZero(g.live).standby.machines; standby > 0 && after.Desired.N > before.Desired.N {
		r.Warn("Desired does not count the %s on standby.", backend.Counted(standby, "machine"))
	}
	if after.Unit != "" && after.Desired != before.Desired && after.Desired.N > 0 {
		r.Warn("Its sizes count %ss, not nodes. Auto Scaling rounds up to whole machines, even past max.", after.Unit)
	}
	r.reviewWarmPool(change)
	if stack := g.tags[stackTag]; stack != "" {
		r.Warn("The CloudFormation stack %s owns it: an update of the stack can put the template's sizes back.", stack)
	}
	_, byModule := g.tags["k8s.io/cluster/"+g.home()]
	if (byModule || madeByTerraform(g.tags)) && !after.SameBounds(before) {
		r.Warn("Its tags suggest that Terraform manages it: the next apply will put min and max back, and remove any suspend record's tag.")
	}
}

func (g *scalingGroup) reviewReplace(r *review, change backend.Change) {
	r.reviewTermination(change)
	if g.suspends("Launch") && !change.Shrink {
		r.Refuse("its Launch process is suspended, so no replacement would start; resume that process first, or add --shrink")
	}
	if g.suspends("Terminate") {
		r.Warn("Its Terminate process is suspended, which may keep the machine from leaving once it has been drained.")
	}
	for _, machine := range change.Pool.Members {
		if onStandby(machine.State) && slices.Contains(change.Machines, machine.ID) {
			r.Refuse("%s is on standby, so desired does not count it and nothing would take its place; put it back in service first", machine.ID)
		}
	}
}
