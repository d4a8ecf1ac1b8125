package views

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/views/widgets"
)

const noChange = unfinished("nothing is changed yet")

// changeForm is a form whose fields make a request, and whose enter shows the plan.
func changeForm(verb string, targets Targets, fields []*field, read func() (ops.Request, error)) *Form {
	form := newForm(targets.heading(verb), "plan", fields...)
	form.guarded = targets.guarded()
	if targets.Single() == nil {
		form.above, form.caveat = targets.drawNames, targets.unlisted
	}
	form.check = func(e *Env, page *Page) (tea.Msg, error) {
		request, err := read()
		if err == nil {
			request = targets.Aim(request)
			err = e.preview(page, targets, request)
		}
		if _, waiting := errors.AsType[unfinished](err); err != nil && !waiting {
			err = errors.New(asFields.Replace(err.Error()))
		}
		return Propose{Targets: targets, Request: request}, err
	}
	return form
}

// preview draws what a request would do to the rows as they were listed.
func (e *Env) preview(page *Page, targets Targets, request ops.Request) error {
	arrow := e.Accent.Text("→ ")
	if pool := targets.Single(); pool != nil {
		switch step := ops.Draft(pool, request); {
		case len(step.Refusals) > 0:
			return errors.New(step.Refusals[0].String())
		case step.Skips() && !pool.Stale:
			return noChange
		default:
			page.Hang(arrow, e.summaryLine(step.Summary))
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
		if len(targets.Clusters) == 0 || !pool.Kind.OptIn() {
			draft.Steps = append(draft.Steps, ops.Draft(pool, request))
		}
	}
	totals := e.Plain.Text(draft.Totals(nil).String())
	if more := len(targets.Pools) - len(draft.Steps); more > 0 {
		totals = totals.With(e.Muted.Textf("; the plan offers %d more", more))
	}
	page.Hang(arrow, totals)
	for _, step := range draft.Steps {
		if len(step.Refusals) > 0 {
			page.Hang(e.lead(warning), e.Warning.Text(step.Ref.Pool+": "+asFields.Replace(step.Refusals[0].String())))
			break
		}
	}
	return nil
}

// summaryLine picks out what each thing in a summary becomes.
func (e *Env) summaryLine(summary string) Text {
	var parts []Text
	for part := range strings.SplitSeq(summary, ", ") {
		if before, after, changes := strings.Cut(part, " → "); changes {
			parts = append(parts, e.Plain.Text(before).With(e.Muted.Text(" → "), e.Accent.Bold().Text(after)))
		} else {
			parts = append(parts, e.Plain.Text(part))
		}
	}
	return widgets.Join(e.Muted.Text(", "), parts...)
}
