package views

import (
	"testing"

	"github.com/charmbracelet/colorprofile"
)

func TestTheDefaultKeysFitAColumnOfTheHelp(t *testing.T) {
	env := newEnv(200, 50, colorprofile.ASCII)
	for _, group := range env.Keys.Groups() {
		for _, line := range env.KeyList(group.Bindings) {
			if line.Width() > helpColumn-2 {
				t.Errorf("%q would run into the next column", line)
			}
		}
	}
}
