package ui

import (
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
)

func TestASuspendDrainsFirst(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("dev/apps")
		c.keys("Z")
		c.see("Drain first")
		c.keys("tab space")
		c.see("drain 3 nodes")
		c.keys("y")
		c.see("Suspend of dev/apps succeeded")
		c.wantSizes("dev", "apps", 0, 0, 8)
	})
}

func TestUncordoningCallsOffASuspendThatABudgetBlocks(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("shop/web")
		c.keys("Z")
		c.see("Drain first")
		c.keys("tab space")
		c.see("would stall the drain")
		c.write("web")
		c.keys("enter")
		c.send(tea.WindowSizeMsg{Width: 100, Height: 40})
		c.see("blocked by disruption budget shop/checkout", "uncordon to call the drain off")
		c.keys("n")
		c.see("cordoned")
		c.keys("ctrl+a +")
		c.see("Type web")
		c.write("web")
		c.keys("enter")
		c.see("was not suspended", "called off")
		c.pass(time.Minute)
		c.wantSizes("shop", "web", 2, 6, 20)
	})
}
