package views

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

// sizeFields edit one pool's sizes. Those that have not been typed in make way for those that have.
type sizeFields struct {
	from                              backend.Sizes
	desired, least, most, autoscaling *field
}

func newSizeFields(from backend.Sizes, rules backend.SizeRules) *sizeFields {
	s := &sizeFields{from: from, desired: sizeField("Desired", from.Desired, rules.Only), least: sizeField("Min", from.Min, nil), most: sizeField("Max", from.Max, nil)}
	s.autoscaling = choiceField("Autoscaling", string(switchAt(from.Mode == backend.Autoscaled)), "", string(ops.On), string(ops.Off))
	s.autoscaling.hidden = func() bool { return from.Mode == backend.Bounded || !rules.CanSwitch }
	s.desired.hidden = func() bool { return s.mode() == backend.Autoscaled }
	s.least.hidden = func() bool { return s.mode() == backend.Fixed }
	s.most.hidden = s.least.hidden
	return s
}

func switchAt(on bool) ops.Switch {
	if on {
		return ops.On
	}
	return ops.Off
}

func countText(count backend.Count) string {
	if !count.Known {
		return ""
	}
	return count.String()
}

// sizeField steps by one or, where only some sizes are allowed, through those.
func sizeField(label string, value backend.Count, only []int) *field {
	f := textField(label, countText(value), "")
	f.replaces = true
	f.step = func(by int) {
		size, err := ops.ParseSize(cmp.Or(f.value(), "0"))
		if err != nil {
			return
		}
		next := max(size.N+by, 0)
		for by != 0 && len(only) > 0 && next > slices.Min(only) && next < slices.Max(only) && !slices.Contains(only, next) {
			next += cmp.Compare(by, 0)
		}
		if len(only) > 0 {
			next = max(min(next, slices.Max(only)), slices.Min(only))
		}
		f.input.Set(strconv.Itoa(next))
	}
	return f
}

func (s *sizeFields) fields() []*field { return []*field{s.desired, s.least, s.most, s.autoscaling} }

func (s *sizeFields) mode() backend.Mode {
	switch {
	case s.from.Mode == backend.Bounded:
		return backend.Bounded
	case s.autoscaling.value() == string(ops.On):
		return backend.Autoscaled
	}
	return backend.Fixed
}

// read gives the sizes that were typed and the bounds that had to move, and all of them as shown.
func (s *sizeFields) read() (changed ops.Resize, all backend.Sizes, err error) {
	var typed backend.Sizes
	for i, into := range []*backend.Count{&typed.Desired, &typed.Min, &typed.Max} {
		field := s.fields()[i]
		field.note = note{}
		if field.edited && !field.hidden() && err == nil {
			if err = field.required(); err == nil {
				*into, err = ops.ParseSize(field.value())
			}
		}
	}
	all = backend.Sizes{Mode: s.mode()}
	if all.Mode != backend.Fixed {
		all.Min = s.least.settle(typed.Min, s.from.Min, backend.Count{}, typed.Desired.Or(typed.Max))
		all.Max = s.most.settle(typed.Max, s.from.Max, typed.Desired.Or(typed.Min), backend.Count{})
	}
	if all.Mode != backend.Autoscaled {
		all.Desired = s.desired.settle(typed.Desired, s.from.Desired, typed.Min, typed.Max)
	}
	// A size that is left alone is left out, since the row that it came from may be old.
	typed.Mode = all.Mode
	if all.Min != s.from.Min {
		typed.Min = all.Min
	}
	if all.Max != s.from.Max {
		typed.Max = all.Max
	}
	return backend.ResizeTo(typed, s.from), all, err
}

// settle shows the size that a field stands for: what was typed, or else what it was, kept within two others.
func (f *field) settle(typed, was, least, most backend.Count) backend.Count {
	if f.edited {
		if was.Known && typed != was {
			f.note = note{themes.Muted, "was " + was.String()}
		}
		return typed
	}
	size := was
	if was.Known && least.Known {
		size.N = max(size.N, least.N)
	}
	if was.Known && most.Known {
		size.N = min(size.N, most.N)
	}
	if size != was {
		f.note = note{themes.Warning, "was " + was.String() + "; moved to fit"}
	}
	if f.value() != countText(size) {
		f.input.Set(countText(size))
	}
	return size
}

var stepHint = saying(keymap.Step, "step")

// NewScaleForm opens on the desired size or, where the pool has none, on its min;
// but on max where that is what holds it back.
// The finding is the one that led here, or nil.
func NewScaleForm(targets Targets, finding *backend.Issue, journal *Journal) *Form {
	pool := targets.Single()
	if pool == nil {
		return newBulkScaleForm(targets)
	}
	action := backend.Scale
	if pool.Suspended() {
		action = backend.Resume
	}
	sizes := newSizeFields(ops.CloneSizes(pool), pool.Rules.Sizes)
	form := changeForm("Scale", targets, sizes.fields(), func() (ops.Request, error) {
		resize, _, err := sizes.read()
		return ops.Request{Action: action, Resize: resize}, err
	})
	form.hints = []key.Binding{stepHint}
	atMax := !pool.Suspended() && pool.Sizes.Max.Known && target(pool).N >= pool.Sizes.Max.N
	heldAtMax := atMax && finding != nil && !finding.PreventsGrowth()
	switch {
	case heldAtMax && len(finding.Pods) > 0 && !sizes.desired.hidden() && !pool.Unpinned:
		sizes.desired.help = "Type a larger size, and max rises with it."
		sizes.most.help = "Max alone is enough only if an autoscaler runs."
	case (heldAtMax || atMax && sizes.desired.hidden()) && !sizes.most.hidden():
		form.focusOn(sizes.most)
	}
	form.above = func(e *Env, page *Page) {
		page.Add(widgets.Join(widgets.Space(2), e.state(journal.poolState(pool)), e.nodesCell(pool, journal, nodesWidth), e.Muted.Text(machines(pool))))
		if finding != nil {
			page.Add(e.Of(severity(*finding).role).Text(finding.Headline()))
		}
		if pool.Suspended() {
			page.Add(e.Muted.Text("It is suspended, so this resumes it to the sizes below."))
		} else if pool.Sizes.Mode != backend.Bounded {
			page.Add(e.Muted.Text(scalingMode(pool)))
		}
	}
	return form
}

// NewResumeForm asks for the sizes of a pool that has no record to go by.
func NewResumeForm(targets Targets, step *ops.Step, now time.Time) *Form {
	pool, from := step.Pool, step.Pool.Sizes
	offer := "Give the sizes to resume to."
	if record := step.Offer; record != nil {
		from, offer = record.Sizes, fmt.Sprintf("These are its last known sizes, from %s, by %s.", ago(now, record.At), record.Actor)
	}
	sizes := newSizeFields(from, pool.Rules.Sizes)
	form := changeForm("Resume", targets.only(pool), sizes.fields(), func() (ops.Request, error) {
		_, all, err := sizes.read()
		return ops.Request{Action: backend.Resume, Resize: backend.ResizeTo(all, pool.Sizes)}, err
	})
	form.hints = []key.Binding{stepHint}
	form.above = func(e *Env, page *Page) {
		page.Hang(e.lead(warning), e.Plain.Text("The pool has no suspend record to go by. "+offer))
	}
	return form
}

func newBulkScaleForm(targets Targets) *Form {
	desired := textField("Desired", "", "A size for every pool, or +2 or -1 to count from each pool's own.")
	least := textField("Min", "", "A bound that passes a pool's desired size carries it along.")
	most := textField("Max", "", least.help)
	fields := []*field{desired, least, most}
	for _, field := range fields {
		field.input.Placeholder = "no change"
	}
	return changeForm("Scale", targets, fields, func() (ops.Request, error) {
		var resize ops.Resize
		var faults [3]error
		if desired.value() != "" {
			resize.Desired, faults[0] = ops.ParseAmount(desired.value())
		}
		if least.value() != "" {
			resize.Min, faults[1] = ops.ParseSize(least.value())
		}
		if most.value() != "" {
			resize.Max, faults[2] = ops.ParseSize(most.value())
		}
		err := cmp.Or(cmp.Or(faults[:]...), resize.Check())
		if err == nil && resize.Empty() {
			err = noChange
		}
		return ops.Request{Action: backend.Scale, Resize: resize}, err
	})
}

// asFields words a refusal for a form, which has fields where a command has flags.
var asFields = strings.NewReplacer("add --", "set ", " --", " ")
