package views

import (
	"errors"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
	"pooldeck/internal/term"
	"pooldeck/keymap"
)

// A y that comes sooner than this after a plan was replaced was meant for the old one.
const timeToNotice = 700 * time.Millisecond

// Propose asks for a plan: of Request or, if Undo is set, of that operation's inverse.
type Propose struct {
	Targets Targets
	Request ops.Request
	Undo    *store.Operation
	// WholeBatch widens Undo to all that was confirmed with it.
	WholeBatch bool
}

// Apply starts a plan.
type Apply struct {
	Plan *ops.Plan
	Said ops.Confirmation
}

func (Propose) intent() {}
func (Apply) intent()   {}

// Plan is the dialog that shows what a write would do, and takes the answer.
type Plan struct {
	frame
	world   *World
	asked   Propose
	heading heading
	badge   term.Line

	plan *ops.Plan // nil until the first is made
	// waiting says what is under way. Meanwhile nothing can be confirmed.
	waiting  string
	err      error
	changes  []string // since the plan that was confirmed
	replaced time.Time
	impacts  []*ops.Impact
	weighed  bool

	force             []backend.Override
	name, reason      term.Input
	wrongName, unsure bool
	focus             string // a control's label; "" is the answer itself

	body      []term.Line
	bodyWidth int // 0 when body is out of date
}

// NewPlan opens the dialog, which waits for [Plan.Ask].
func NewPlan(w *World) *Plan { return &Plan{world: w, reason: term.Input{Placeholder: "optional"}} }

// Ask shows that a plan is being made.
func (p *Plan) Ask(asked Propose) {
	verb := capital(string(asked.Request.Action))
	switch {
	case asked.Undo != nil:
		verb = "Undo " + string(asked.Undo.Action)
	case asked.Request.Action == backend.Tune:
		verb = "Settings of"
	case asked.Request.Action == backend.Create:
		verb = "New pool in"
	case asked.Request.Action.OnNodes():
		verb += " " + backend.Counted(len(asked.Request.Nodes), "node") + " of"
	}
	p.asked, p.heading, p.badge = asked, heading{verb, asked.Targets.line()}, p.world.badgesOf(asked.Targets)
	p.waiting, p.bodyWidth = "Reading the cloud…", 0
}

// Show puts a new plan on screen, or why there is none. What was said to an earlier one does not carry over.
func (p *Plan) Show(plan *ops.Plan, err error) {
	p.plan, p.err, p.waiting, p.changes, p.impacts, p.weighed, p.force = plan, err, "", nil, nil, false, nil
	p.name.Set("")
	if p.scroll, p.bodyWidth = (term.Scroll{}), 0; err != nil {
		p.plan, p.focus = nil, ""
		return
	}
	p.nameTargets()
	if p.focused() == nil {
		p.focus = ""
	}
	if controls := p.controls(); len(plan.Going(nil)) == 0 && len(plan.Overrides()) > 0 {
		p.focus = controls[0].label
	}
}

// nameTargets goes by the plan where that knows better: an undo has no targets
// until it is planned, and a pool marked in two sources is one.
func (p *Plan) nameTargets() {
	steps := p.plan.Steps
	if p.asked.Undo != nil || len(p.asked.Targets.Clusters) == 0 && len(steps) > 1 {
		if p.heading.subject = title(backend.Counted(len(steps), "pool")); len(steps) == 1 {
			p.heading.subject = place(steps[0].Ref.Address)
		}
	}
	for i := 0; p.badge == nil && i < len(steps); i++ {
		p.badge = p.world.badges(steps[i].Ref.Source)
	}
}

// Refuse shows why a confirmed plan was not started, and returns the plan that took its place, if one did.
func (p *Plan) Refuse(err error) *ops.Plan {
	if changed, ok := errors.AsType[*ops.ChangedError](err); ok {
		p.Show(changed.Plan, nil)
		p.changes, p.replaced = changed.Changes, p.world.Now
		return changed.Plan
	}
	p.err, p.waiting, p.scroll, p.bodyWidth = err, "", term.Scroll{}, 0
	return nil
}

// Weigh adds what a plan would do to pods, if it is still the one shown.
func (p *Plan) Weigh(plan *ops.Plan, impacts []*ops.Impact) {
	if plan == p.plan {
		p.impacts, p.weighed, p.bodyWidth = impacts, true, 0
	}
}

// SizesForm is the form to show in the plan's place if it is a resume that lacks sizes, else nil.
func (p *Plan) SizesForm() *Form {
	if p.plan == nil || p.asked.Undo != nil || p.asked.Targets.Single() == nil || !p.plan.Steps[0].NeedsSizes {
		return nil
	}
	return newResumeForm(p.world, p.plan.Steps[0])
}

func (p *Plan) said() ops.Confirmation {
	return ops.Confirmation{Name: p.name.Value(), Force: slices.Clone(p.force), Reason: p.reason.Value()}
}

func (p *Plan) goes() bool { return p.plan != nil && len(p.plan.Going(p.force)) > 0 }

func (p *Plan) asksName() bool {
	return p.waiting == "" && p.goes() && p.plan.ConfirmName(p.force) != ""
}

// input is the text that keys go to, or nil.
func (p *Plan) input() *term.Input {
	switch {
	case p.waiting != "" || !p.goes():
		return nil
	case p.focus != "":
		return p.focused().input
	case p.asksName():
		return &p.name
	}
	return nil
}

// Paste implements [Dialog].
func (p *Plan) Paste(text string) {
	if input := p.input(); input != nil {
		input.Paste(text)
	}
}

// Key implements [Dialog].
func (p *Plan) Key(key tea.KeyPressMsg) Intent {
	p.wrongName, p.unsure = false, false
	if p.asksName() && p.input() == nil && key.Text != "" && key.Text != " " {
		p.focus = "" // the name can be typed straight after a box is ticked
	}
	if input := p.input(); input != nil && input.Key(key) {
		return nil
	}
	action := p.world.Keys.Pressed(key)
	switch name, unsure := answerName(key); {
	// A letter closes only a plain question, so that a name typed early never spills onto the screen as commands.
	case name == "esc", name == "n" && p.waiting == "" && p.goes():
		return Close{}
	case name == "up", name == "down":
		p.scroll.Move(keymap.Action(name))
	case p.waiting != "":
	case name == "tab":
		p.moveFocus(1)
	case name == "shift+tab":
		p.moveFocus(-1)
	case unsure:
		p.unsure = true
	case name == "y", name == "Y":
		return p.yes()
	case name == "enter":
		return p.enter()
	case name == "space":
		return p.press(p.focused())
	case action == keymap.Copy:
		return p.copy()
	default:
		p.scroll.Move(action)
	}
	return nil
}

func (p *Plan) yes() Intent {
	if p.world.Now.Sub(p.replaced) < timeToNotice {
		p.replaced = p.world.Now // a key that is held down never gets through
		return nil
	}
	if !p.goes() || p.asksName() {
		return nil
	}
	return p.apply()
}

func (p *Plan) press(control *control) Intent {
	if control == nil || control.press == nil {
		return nil
	}
	p.bodyWidth = 0
	return control.press()
}

// enter neither ticks a box nor answers a plain question: it is the key that led here.
func (p *Plan) enter() Intent {
	switch control := p.focused(); {
	case control != nil && control.press != nil && !control.isBox:
		return p.press(control)
	case control != nil:
		p.focus = ""
	case p.input() != nil:
		if p.wrongName = !p.plan.Confirms(p.said()); !p.wrongName {
			return p.apply()
		}
	}
	return nil
}

func (p *Plan) apply() Intent {
	p.waiting, p.err, p.bodyWidth = "Checking that nothing has changed…", nil, 0
	return Apply{p.plan, p.said()}
}

func (p *Plan) copy() Intent {
	text := ""
	for _, line := range p.drawBody(1 << 16) {
		text += line.String() + "\n"
	}
	return Copy{"the plan", p.heading.line(1<<16).String() + "\n" + text}
}
