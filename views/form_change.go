package views

import (
	"errors"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/internal/term"
)

const noChange = unfinished("nothing is changed yet")

// changeForm is a form whose fields make a request, and whose enter shows the plan.
func (w *World) changeForm(verb string, targets Targets, fields []*field, read func() (ops.Request, error)) *Form {
	form := newForm(heading{verb, targets.line()}, "plan", fields...)
	form.badge = w.badgesOf(targets)
	if targets.Single() == nil {
		form.above = func(page *term.Page) { page.Lines = append(page.Lines, targets.names()) }
		form.doubt = targets.unlisted
	}
	form.check = func(page *term.Page) (Intent, error) {
		request, err := read()
		if err == nil {
			request = targets.Aim(request)
			err = preview(page, targets, request)
		}
		if _, waiting := errors.AsType[unfinished](err); err != nil && !waiting {
			err = errors.New(asFields.Replace(err.Error()))
		}
		return Propose{Targets: targets, Request: request}, err
	}
	return form
}

// preview draws what a request would do to the rows as they were listed.
func preview(page *term.Page, targets Targets, request ops.Request) error {
	arrow := term.Accent.Line("→ ")
	if pool := targets.Single(); pool != nil {
		switch step := ops.Draft(pool, request); {
		case len(step.Refusals) > 0:
			return errors.New(step.Refusals[0].Reason)
		case step.Skipped != "" && !pool.Stale:
			return noChange
		default:
			page.Hang(arrow, summaryLine(step.Summary)...)
			return nil
		}
	}
	// Drafting a whole fleet at every key would be felt. The plan has them all.
	const mostDrafted = 500
	if len(targets.Pools) > mostDrafted || slices.ContainsFunc(targets.Clusters, isUnlisted) {
		return nil
	}
	var draft ops.Plan
	request.Refs = make([]backend.Ref, 2) // as one of several
	for _, pool := range targets.Pools {
		draft.Steps = append(draft.Steps, ops.Draft(pool, request))
	}
	page.Hang(arrow, term.Plain.Span(draft.Totals(nil).String()))
	for _, step := range draft.Steps {
		if len(step.Refusals) > 0 {
			page.Hang(warning.lead(), term.Warning.Span(step.Ref.Pool+": "+asFields.Replace(step.Refusals[0].Reason)))
			break
		}
	}
	return nil
}

// summaryLine picks out what each thing in a summary becomes.
func summaryLine(summary string) term.Line {
	var parts []term.Line
	for part := range strings.SplitSeq(summary, ", ") {
		if before, after, changes := strings.Cut(part, " → "); changes {
			parts = append(parts, term.Line{term.Plain.Span(before), term.Muted.Span(" → "), term.Accent.Bold().Span(after)})
		} else {
			parts = append(parts, term.Plain.Line(part))
		}
	}
	return term.Join(term.Muted.Span(", "), parts...)
}
