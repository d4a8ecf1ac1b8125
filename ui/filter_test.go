package ui

import (
	"testing"

	"pooldeck/internal/sandbox"
)

func TestASlipInTheFilterIsSaidAndNotKept(t *testing.T) {
	drive(t, setup{Options: sandbox.Options{Clouds: []string{"eks", "crossplane"}}}, func(c *console) {
		c.resize(80, 24)
		for _, slip := range [][3]string{
			{"1", "helth:failing", "did you mean health:failing?"}, {"1", "!source:aws-prd", "did you mean aws-prod?"},
			{"1", "provider:ekz", "did you mean eks?"}, {"2", "taint:gpu", "have no taint"}, {"3", "state:failed", "have no state"}, {"4", "source:no-such", "no source named no-such"},
		} {
			c.keys(slip[0])
			c.find(slip[1])
			c.see(slip[2])
			if !c.screen().Typing() {
				t.Fatalf("%s was kept", slip[1])
			}
			c.keys("esc")
		}
		c.keys("1")
		c.find("team-ml:")
		c.see("1 of ")
		if c.screen().Typing() {
			t.Fatalf("a name with a colon was not kept:\n%s", c.text())
		}
	})
}
