package views

import (
	"reflect"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"pooldeck/backend"
	"pooldeck/backend/ops"
)

// answer is what a view asks for at a key, or nil.
func (f *fixture) answer(v view, code rune) tea.Msg {
	press := tea.KeyPressMsg{Code: code, Text: strings.Trim(string(code), "\t\r")}
	if cmd := v.Update(Key{press, f.env.Keys.Pressed(press)}); cmd != nil {
		return cmd()
	}
	return nil
}

func TestThePlanBeforeATickCannotBeConfirmed(t *testing.T) {
	f := newFixture(newEnv(80, 24, colorprofile.TrueColor), "")
	dynamic, _, _ := f.otherKinds()
	dialog := f.plan(ops.Request{Action: backend.Suspend}, f.web)
	dialog.plan.OptIn = []backend.Ref{dynamic.Ref}
	if left := (Apply{Plan: dialog.plan}).LeftOut(); left != "1 pool left alone" {
		t.Errorf("its report would leave out %q", left)
	}
	again := f.answer(f.tell(dialog, "\t"), ' ').(Propose)
	if !again.Request.AllKinds {
		t.Error("the box does not ask for every kind")
	}
	for _, meanwhile := range []tea.Msg{again, Planned{Err: f.failure()}} {
		if got := f.answer(f.tell(dialog, meanwhile), 'y'); got != nil {
			t.Errorf("after %T, y asks for %T", meanwhile, got)
		}
	}
}

func TestACloneIsNotNarrowedToWhatRuns(t *testing.T) {
	f := newFixture(newEnv(80, 24, colorprofile.TrueColor), "")
	dynamic, _, _ := f.otherKinds()
	request := f.answer(f.tell(NewCloneForm(f.targets(dynamic), f.snapshot.Pools)), '\r').(Propose).Request
	if !reflect.DeepEqual(request.Copy, ops.Copy{Name: "general-2"}) || !request.Resize.Empty() {
		t.Errorf("the form asks for %+v and %+v", request.Copy, request.Resize)
	}
}

func TestResumingToLastKnownSizesKeepsTheOtherLimits(t *testing.T) {
	f := newFixture(newEnv(80, 24, colorprofile.TrueColor), "")
	dynamic, _, _ := f.otherKinds()
	offer := dynamic.ToRemember()
	dynamic.Sizes = dynamic.Rules.Sizes.Suspended(dynamic.Sizes)
	form := NewResumeForm(f.targets(dynamic), &ops.Step{Pool: dynamic, Offer: &offer})
	if flags := strings.Join(f.answer(f.tell(form), '\r').(Propose).Request.Resize.Flags(), " "); flags != "--limit cpu=64" {
		t.Errorf("the form asks for %s", flags)
	}
}

func TestABadLimitStopsTheForm(t *testing.T) {
	for typed, want := range map[string]string{
		"lots": "is not a quantity", "\tnvidia.com/gpu=-1": "never negative", "\tmemroy=1Gi": "did you mean memory?", "\tcpu=8": "has a field of its own",
	} {
		f := newFixture(newEnv(160, 45, colorprofile.TrueColor), "")
		dynamic, _, _ := f.otherKinds()
		form := f.tell(NewScaleForm(f.targets(dynamic), nil), typed)
		if got := f.answer(form, '\r'); got != nil || !strings.Contains(f.frame(form), want) {
			t.Errorf("%q asks for %T:\n%s", typed, got, f.frame(form))
		}
	}
}

func TestAnImpactIsNotShownForOtherOverrides(t *testing.T) {
	f := newFixture(newEnv(120, 50, colorprofile.TrueColor), "")
	dialog := f.plan(ops.Request{Action: backend.Suspend}, f.web)
	dialog.overrideBox(backend.OverrideOwner).press()
	frame := f.frame(f.tell(dialog, ImpactRead{ReadImpact: ReadImpact{Plan: dialog.plan}}))
	if !strings.Contains(frame, "Not checked yet") || strings.Contains(frame, "lose their nodes") {
		t.Errorf("after a tick, the plan reads\n%s", frame)
	}
}
