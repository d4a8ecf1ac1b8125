package ui

import (
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend"
	"pooldeck/backend/ops"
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
		c.see("blocked by disruption budget shop/checkout", "uncordon to cancel the drain")
		c.keys("n")
		c.see("cordoned")
		c.keys("ctrl+a +")
		c.see("Type web")
		c.write("web")
		c.keys("enter")
		c.see("was not suspended", "cancelled, because someone uncordoned")
		c.pass(time.Minute)
		c.wantSizes("shop", "web", 2, 6, 20)
	})
}

func TestABlockedDrainStaysOnThePoolsRow(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.resize(80, 24)
		c.find("shop/web")
		web := c.screen().Subject().Ref
		start := func(request ops.Request, timeout time.Duration) {
			request.Refs = []backend.Ref{web}
			must(c.options.Ops.Start(c.ctx, must(c.options.Ops.Plan(c.ctx, request)), ops.Confirmation{Name: "web", Timeout: timeout}))
		}
		var nodes []string
		for _, machine := range c.cloud.AWS.Machines(c.truth("shop", "web").Key) {
			nodes = append(nodes, machine.ID)
		}
		start(ops.Request{Action: backend.Drain, Nodes: nodes[:1]}, time.Minute)
		c.seeRow(`▸ web .* draining .* blocked by budget sho`)

		// A later write on the pool does not take its place.
		start(ops.Request{Action: backend.Cordon, Nodes: nodes[1:2]}, 0)
		c.see("2 cordoned")
		c.seeRow(`▸ web .* draining .* blocked by budget sho`)

		// Nor, once it has run out of time, does the pool's own warning.
		c.seeRow(`▸ web .* warning .* drain blocked by budget sho`)
		start(ops.Request{Action: backend.Uncordon, Nodes: nodes}, 0)
		c.seeRow(`▸ web .* MemoryPressure`)
	})
}
