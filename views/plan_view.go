package views

import (
	"cmp"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// A longer list of steps pushes the warnings out of a small window.
const shortList = 6

// View implements [Dialog].
func (p *Plan) View(width, height int) []term.Line {
	if width = dialogWidth(100, width); width != p.bodyWidth {
		p.body, p.bodyWidth = p.drawBody(width), width
	}
	edge := term.Accent
	if action := p.asked.Request.Action; action == backend.Delete || action == backend.Replace {
		edge = term.Failing
	}
	foot := pageFor(width)
	for _, control := range p.controls() {
		foot.Lines = append(foot.Lines, control.view(foot.Width, control.label == p.focus))
	}
	p.drawAnswer(foot)
	return p.draw(content{edge: edge, heading: p.heading, badge: p.badge, body: p.body, foot: foot.Lines, hints: p.hints()}, width, height)
}

func (p *Plan) drawAnswer(page *term.Page) {
	lead := indent
	if p.focus == "" {
		lead = term.Accent.Bold().Line("▸ ")
	}
	switch {
	case p.waiting != "":
		page.Hang(busy.lead(), term.Busy.Span(p.waiting))
	case p.plan == nil:
	case !p.goes() && p.plan.Totals(p.force).Refused > 0:
		page.Hang(failing.lead(), term.Plain.Bold().Span("Refused. Nothing will be sent."))
	case !p.goes() && len(p.plan.Unread) > 0:
		page.Hang(warning.lead(), term.Plain.Bold().Span("Nothing to do in what could be read."))
	case !p.goes():
		page.Hang(succeeded.lead(), term.Plain.Bold().Span("Nothing to do."))
	case !p.asksName():
		page.Hang(lead, term.Plain.Bold().Span("Apply?  "), term.Accent.Badge("y"))
		if p.unsure {
			page.Hang(indent, unsureYes)
		}
	default:
		ask := term.Line{term.Plain.Span("Type "), term.Warning.Bold().Span(p.plan.ConfirmName(p.force)), term.Plain.Span(" to confirm: ")}
		if lead.Width()+ask.Width()+16 > page.Width {
			page.Hang(lead, ask...)
			lead, ask = indent, nil
		}
		line := lead.With(ask...)
		if line = line.With(p.name.View(page.Width-line.Width(), p.focus == "")...); p.wrongName {
			line = line.With(term.Failing.Span("  ✖ not that name"))
		}
		page.Lines = append(page.Lines, line)
	}
}

func (p *Plan) hints() []hint {
	var hints []hint
	switch control := p.focused(); {
	case p.waiting != "":
		return []hint{{"esc", "cancel"}}
	case control != nil && control.isBox:
		hints = append(hints, hint{"space", "tick"})
	case control != nil && control.input == nil:
		hints = append(hints, hint{"enter", "choose"})
	case control != nil:
		hints = append(hints, hint{"enter", "done"})
	case p.input() != nil:
		hints = append(hints, hint{"enter", "apply"})
	}
	if p.goes() && p.input() == nil && !p.asksName() {
		hints = append(hints, hint{"y", "apply"})
	}
	if len(p.controls()) > 0 {
		hints = append(hints, hint{"tab", "options"})
	}
	if p.input() == nil && !p.asksName() {
		hints = append(hints, p.world.hint(keymap.Copy, "copy"))
	}
	return append(hints, hint{"esc", "back"})
}

func (p *Plan) drawBody(width int) []term.Line {
	page := pageFor(width)
	if p.err != nil {
		page.Text(failing.lead(), term.Failing, capital(p.err.Error()))
	}
	if len(p.changes) > 0 {
		page.Hang(warning.lead(), term.Warning.Bold().Span("Nothing was sent: things changed meanwhile. This is the new plan."))
		page.Text(indent, term.Warning, strings.Join(p.changes, "\n"))
	}
	if p.plan == nil {
		return page.Lines
	}
	page.Gap()
	if steps := p.plan.Steps; len(steps) == 1 {
		p.drawStep(page, steps[0])
	} else {
		p.drawSteps(page)
	}
	for len(page.Lines) > 0 && page.Lines[len(page.Lines)-1] == nil {
		page.Lines = page.Lines[:len(page.Lines)-1]
	}
	return page.Lines
}

func (p *Plan) drawStep(page *term.Page, step *ops.Step) {
	if pool := p.asked.Targets.Single(); pool == nil && p.asked.Undo == nil {
		page.Add(place(step.Ref.Address)...)
	}
	switch {
	case step.Skipped != "":
		page.Add(term.Plain.Span(capital(step.Skipped) + "."))
	case step.Summary != "" && step.Action == p.asked.Request.Action:
		page.Hang(term.Accent.Line("→ "), summaryLine(step.Summary)...)
	case step.Summary != "":
		page.Hang(term.Plain.Bold().Line(capital(string(step.Action))+"  "), summaryLine(step.Summary)...)
	}
	page.Gap()
	p.drawRefusals(page, nil, step)
	p.drawWarnings(page)
	p.drawImpact(page)
	if step.Goes(ops.Overrides()) {
		var facts backend.Section
		facts.Add("Calls", strings.Join(step.Calls, "\n"))
		facts.Add("Command", step.Command)
		for _, fact := range facts.Fields {
			page.Text(rubric(fact.Name), term.Muted, fact.Value)
		}
	}
}

func rubric(name string) term.Line { return term.Muted.Bold().Line(name).Fit(9) }

func (p *Plan) drawRefusals(page *term.Page, lead term.Line, step *ops.Step) {
	for _, refusal := range step.Refusals {
		if slices.Contains(p.force, refusal.Override) {
			page.Text(lead.With(warning.lead()...), term.Warning, "Overridden: "+refusal.Reason)
		} else {
			page.Text(lead.With(failing.lead()...), term.Failing, capital(refusal.Reason))
		}
	}
}

func shortName(step *ops.Step) string { return step.Ref.Cluster + "/" + step.Ref.Pool }

// drawSteps puts the steps that need a look first, and keeps the plan's order otherwise.
func (p *Plan) drawSteps(page *term.Page) {
	page.Add(term.Plain.Bold().Span(p.plan.Totals(p.force).String()))
	p.drawUnread(page)
	if count := len(p.warnings().texts); count > 0 && len(p.plan.Steps) > shortList {
		page.Hang(warning.lead(), term.Warning.Span("Scroll past the list for "+backend.Counted(count, "warning")+"."))
	}
	page.Gap()
	var refused, going, skipped []*ops.Step
	names := 0
	for _, step := range p.plan.Steps {
		names = max(names, term.Width(step.Ref.Source+" "+shortName(step)))
		switch {
		case step.Skipped != "":
			skipped = append(skipped, step)
		case len(step.Refusals) > 0:
			refused = append(refused, step)
		default:
			going = append(going, step)
		}
	}
	for _, step := range slices.Concat(refused, going, skipped) {
		name := term.Line{term.Muted.Span(step.Ref.Source + " " + step.Ref.Cluster + "/"), term.Plain.Bold().Span(step.Ref.Pool)}
		name = name.ClipStart(page.Width / 2).Fit(min(names, page.Width/2)).With(term.Space(2))
		switch {
		case step.Skipped != "":
			page.Hang(term.Muted.Line("– ").With(name.In(term.Muted)...), term.Muted.Span(step.Skipped))
		case step.Goes(p.force):
			page.Hang(term.Accent.Line("→ ").With(name...), summaryLine(step.Summary)...)
		default:
			page.Hang(failing.lead().With(name...), term.Failing.Span("refused"))
		}
		p.drawRefusals(page, indent, step)
	}
	page.Gap()
	p.drawWarnings(page)
	p.drawImpact(page)
}

func (p *Plan) drawUnread(page *term.Page) {
	if targets := p.asked.Targets; len(targets.Clusters) == 0 {
		page.Text(warning.lead(), term.Warning, targets.unlisted)
	}
	for _, failure := range p.plan.Unread {
		page.Text(failing.lead(), term.Failing, "Not read, and left as it is: "+failure.Error())
	}
}

// drawWarnings says each thing once, with the pools that it concerns.
func (p *Plan) drawWarnings(page *term.Page) {
	if len(p.plan.Steps) == 1 {
		p.drawUnread(page)
	}
	said := p.warnings()
	for _, text := range said.texts {
		page.Hang(warning.lead(), term.Plain.Span(text), p.whose(said.steps[text]))
	}
	page.Gap()
}

func (p *Plan) warnings() (said remarks) {
	for _, text := range p.plan.Warnings {
		said.add(text, nil)
	}
	for _, step := range p.plan.Going(ops.Overrides()) {
		for _, text := range step.Warnings {
			said.add(text, step)
		}
	}
	return said
}

func (p *Plan) drawImpact(page *term.Page) {
	if !p.plan.Disrupts() {
		return
	}
	lead := rubric("Impact")
	if !p.weighed {
		page.Hang(lead, term.Busy.Span("Not checked yet: looking at the pods…"))
	}
	var unchecked remarks
	for _, impact := range p.impacts {
		if !impact.Checked {
			unchecked.add(strings.Join(impact.Lines, " "), impact.Step)
			continue
		}
		for i, line := range impact.Lines {
			var name term.Span
			if i == 0 && len(p.plan.Steps) > 1 {
				name = term.Plain.Bold().Span(shortName(impact.Step) + ": ")
			}
			page.Hang(lead, name, term.Plain.Span(line))
			lead = rubric("")
		}
	}
	for _, text := range unchecked.texts {
		page.Hang(lead, term.Warning.Span(cmp.Or(capital(strings.TrimPrefix(text, "Impact ")), "Not checked.")), p.whose(unchecked.steps[text]))
		lead = rubric("")
	}
	page.Gap()
}

// remarks gathers the steps of which the same thing is said.
type remarks struct {
	texts []string
	steps map[string][]*ops.Step
}

func (r *remarks) add(text string, step *ops.Step) {
	if r.steps == nil {
		r.steps = map[string][]*ops.Step{}
	}
	if _, seen := r.steps[text]; !seen {
		r.texts, r.steps[text] = append(r.texts, text), nil
	}
	if step != nil {
		r.steps[text] = append(r.steps[text], step)
	}
}

func (p *Plan) whose(steps []*ops.Step) term.Span {
	switch {
	case len(steps) == 0 || len(p.plan.Steps) == 1:
		return term.Span{}
	case len(steps) > 3:
		return term.Muted.Spanf(" (each of %d pools)", len(steps))
	}
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = shortName(step)
	}
	return term.Muted.Span(" (" + strings.Join(names, ", ") + ")")
}
