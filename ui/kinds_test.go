package ui

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
)

func TestAPoolAtItsLimitLeadsToAHigherOne(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:compilers")
		c.see("karpenter:compilers", "at limit")
		c.take("scale")
		c.write("lots")
		c.see("is not a quantity")
		c.keys("ctrl+u")
		c.write("16")
		c.keys("enter")
		c.see("cpu limit 8 → 16", "--limit cpu=16", "Apply?")
		c.keys("y")
		c.see("succeeded", "16 of 16 cpu")
	})
}

func TestAStaticPoolTakesASizeAndALimitOnNodes(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:licensed")
		c.keys("s + tab 5 enter")
		c.see("desired 2 → 3", "nodes limit none → 5", "Apply?")
		c.keys("y")
		c.see("succeeded", "3 of 5 nodes")
	})
}

func TestAWeightedGroupIsScaledInItsUnits(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:transcode")
		c.see("2/2", "8 units wanted")
		c.keys("s")
		c.see("in units, not nodes")
		c.keys("1 2 enter")
		c.see("Apply?")
		c.keys("y")
		c.see("succeeded", "3/3", "12 units wanted")
	})
}

func TestAClustersOtherKindsAreOneTickBox(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.keys("2")
		c.find("labs")
		c.keys("Z")
		c.see("[ ] Include Karpenter NodePools (3)", "karpenter:notebooks", "Nothing to do unless the box is ticked")
		c.seeNo("--all-kinds")
		c.keys("space")
		c.see("[x] Include", "1 pool to change", "2 refused")
		c.seeNo("Drain first")
		c.keys("space")
		c.see("[ ] Include", "Nothing to do unless")
		c.keys("y")
		c.wantNoWrite()
		c.keys("space")
		c.see("Apply?")
		c.keys("y")
		c.see("succeeded")
		c.keys("1")
		c.find("cluster:labs")
		c.seeRow(`karpenter:notebooks.*suspended`)
	})
}

func TestTickingAnOverrideBringsThePlanUpToDate(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.send(tea.WindowSizeMsg{Width: 160, Height: 150})
		c.find("cluster:studio")
		c.keys("ctrl+a Z")
		c.see("telemetry cannot be suspended", "still running")
		c.keys("tab space")
		c.see("[x] Change it anyway", "9 pools to change")
		c.pass(time.Second)
		c.seeNo("cannot be suspended")
		c.seeNo("still running")
		c.wantNoWrite()
	})
}

func TestAMarkedPoolOfAnyKindNeedsNoTick(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("cluster:studio kind:self-managed")
		c.keys("ctrl+a Z")
		c.see("3 pools to change")
		c.seeNo("Include")
	})
}

func TestACloneOfANodePoolKeepsItsTypesOpen(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:encoders")
		c.keys("C")
		c.see("encoders-2", "any that fits")
		c.seeNo("Subnets")
		c.keys("enter")
		c.see("Apply?")
		c.keys("y")
		c.see("succeeded")
		if made := string(c.cloud.AWS.Karpenter("studio").Manifest("encoders-2")); !strings.Contains(made, "on-demand") || strings.Contains(made, "m6i.xlarge") {
			t.Errorf("the copy is %s", made)
		}
	})
}

func TestNodePoolsThatCannotBeSeenAreSaid(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.stop()
		c.cloud.AWS.Kube("studio").Deny("list nodepools", "watch nodepools")
		c.start()
		c.keys("2")
		c.find("studio")
		c.see("see its Karpenter NodePools")
		c.keys("4")
		c.find("aws-dev")
		c.see("Cannot see the Karpenter NodePools of studio")
	})
}
