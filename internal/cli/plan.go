package cli

import (
	"io"
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
)

func drawPlan(to io.Writer, plan *ops.Plan, force []backend.Override) {
	line(to, "Plan: %s", plan.Title)
	shared := sharedWarnings(plan.Going(force))
	unreadable, steps := plan.Unreadable()
	told := backend.Told{}
	for _, step := range steps {
		drawStep(to, step, force, shared, told)
	}
	for _, cause := range unreadable {
		line(to, "  %s: refused", ops.PlacesOf(cause.Stopped))
		line(to, "      the pools could not be read: %s", cause.Why())
	}
	for _, warning := range shared {
		line(to, "Warning, for every pool: %s", warning)
	}
	for _, warning := range plan.Warnings {
		line(to, "Warning: %s", warning)
	}
	for _, cause := range fleet.Causes(plan.Unread) {
		line(to, "Not read, so any pools there are left out: %s", cause)
	}
	if len(plan.Steps) > 1 {
		line(to, "%s.", plan.Totals(force))
	}
}

// sharedWarnings are those that each of several steps has, to be said once.
func sharedWarnings(steps []*ops.Step) []ops.Note {
	if len(steps) < 2 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(steps[0].Warnings), func(warning ops.Note) bool {
		return slices.ContainsFunc(steps, func(step *ops.Step) bool { return !slices.Contains(step.Warnings, warning) })
	})
}

func drawStep(to io.Writer, step *ops.Step, force []backend.Override, shared []ops.Note, told backend.Told) {
	address := step.Ref.String()
	if step.Skips() {
		line(to, "  %s: nothing to do: %s", address, step.Skipped)
		return
	}
	if step.Protected {
		address += " (PROTECTED)"
	}
	blockers := step.Blockers(force)
	if len(blockers) > 0 {
		line(to, "  %s: refused", address)
		for i := range blockers {
			line(to, "      %s", told.Once(step.Ref.Pool, ops.Explain(blockers[i:i+1]), blockers[i].Cause()))
		}
		return
	}
	line(to, "  %s: %s", address, step.Summary)
	for _, call := range step.Calls {
		line(to, "      will:    %s", call)
	}
	for _, warning := range step.Warnings {
		if !slices.Contains(shared, warning) {
			line(to, "      warning: %s", warning)
		}
	}
	for _, refusal := range step.Standing(force) {
		line(to, "      forced:  %s", refusal)
	}
}

func drawImpacts(to io.Writer, impacts []*ops.Impact) {
	for _, impact := range impacts {
		if impact.Cause != nil {
			continue
		}
		line(to, "Impact on %s:", impact.Step.Ref.Address)
		for _, text := range impact.Lines {
			line(to, "      %s", text)
		}
	}
	for _, cause := range ops.Unchecked(impacts) {
		line(to, "Impact on %s:", ops.PlacesOf(cause.Stopped))
		line(to, "      Impact not checked: %s.", cause.Why())
	}
}
