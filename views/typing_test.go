package views

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"pooldeck/backend"
	"pooldeck/backend/ops"
)

func TestASignCountsFromThePoolsSizeHoweverItIsTyped(t *testing.T) {
	backspace := Key{KeyPressMsg: tea.KeyPressMsg{Code: tea.KeyBackspace}}
	for name, keys := range map[string][]tea.Msg{
		"at once":        {"+50%"},
		"as a count":     {"+3"},
		"with a space":   {"+ 3"},
		"after clearing": {backspace, "+50%"},
		"corrected":      {"+5", backspace, "3"},
		"pasted":         {tea.PasteMsg{Content: " +50% "}},
	} {
		f := newFixture(newEnv(80, 24, colorprofile.TrueColor), "")
		form := f.tell(NewScaleForm(f.targets(f.pool("api", 2, 6, 20)), nil), keys...)
		if asked, _ := f.answer(form, '\r').(Propose); asked.Request.Resize.Desired != ops.Exactly(9) {
			t.Errorf("%s asks for %s:\n%s", name, asked.Request.Resize.Desired, f.frame(form))
		}
	}
}

func TestAWordMeantForAFieldDoesNotAnswerThePlan(t *testing.T) {
	for word, last := range map[string]rune{"frida": 'y', "mo": 'n', "\tfri": ' '} {
		f := newFixture(newEnv(80, 24, colorprofile.TrueColor), "")
		dialog := f.tell(f.plan(ops.Request{Action: backend.Suspend}, f.web), word)
		if got := f.answer(dialog, last); got != nil || !strings.Contains(f.frame(dialog), "went nowhere") {
			t.Errorf("%s%c gives %T:\n%s", word, last, got, f.frame(dialog))
		}
		f.env.Now = f.env.Now.Add(withinAWord)
		if _, applied := f.answer(f.tell(dialog), 'y').(Apply); !applied {
			t.Errorf("a y by itself does not apply:\n%s", f.frame(dialog))
		}
	}
}
