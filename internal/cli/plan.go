package cli

import (
	"io"

	"pooldeck/backend"
	"pooldeck/backend/ops"
)

func drawPlan(to io.Writer, plan *ops.Plan, force []backend.Override) {
	line(to, "Plan: %s", plan.Title)
	for _, step := range plan.Steps {
		drawStep(to, step, force)
	}
	for _, warning := range plan.Warnings {
		line(to, "Warning: %s", warning)
	}
	for _, failure := range plan.Unread {
		line(to, "Not read, so any pools there are left out: %v", failure)
	}
	if len(plan.Steps) > 1 {
		line(to, "%s.", plan.Totals(force))
	}
}

func drawStep(to io.Writer, step *ops.Step, force []backend.Override) {
	address := step.Ref.Address.String()
	if step.Skipped != "" {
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
			line(to, "      %s", ops.Explain(blockers[i:i+1]))
		}
		return
	}
	line(to, "  %s: %s", address, step.Summary)
	for _, call := range step.Calls {
		line(to, "      will:    %s", call)
	}
	for _, warning := range step.Warnings {
		line(to, "      warning: %s", warning)
	}
	for _, refusal := range step.Refusals {
		line(to, "      forced:  %s", refusal.Reason)
	}
}

func drawImpacts(to io.Writer, impacts []*ops.Impact) {
	for _, impact := range impacts {
		line(to, "Impact on %s:", impact.Step.Ref.Address)
		for _, text := range impact.Lines {
			line(to, "      %s", text)
		}
	}
}
