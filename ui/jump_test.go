package ui

import "testing"

func (c *console) command(text string) {
	c.keys(":")
	c.write(text)
	c.keys("enter")
}

func TestThePaletteJumpsToClustersAndPools(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("cluster:dev")
		c.command("shop/web")
		c.see("Cleared the filter")
		c.seeRow(`▸ web +shop`)

		c.keys("n 4")
		c.command("ci")
		c.seeRow(`▸ ci +dev`)
		if subject := c.screen().Subject(); c.dialog() != nil || subject.NodesTab != nil {
			t.Errorf("the pool is not simply under the cursor:\n%s", c.text())
		}

		c.keys("2")
		c.find("name:dev")
		c.command("shop")
		c.see("in shop")
		c.keys("esc")
		c.seeRow(`▸ shop +aws-prod`)
		c.wantNoWrite()
	})
}

func TestUndoCanLeaveTheRestOfItsBatch(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("cluster:dev !name:system")
		c.keys("ctrl+a s")
		c.write("+1")
		c.keys("enter")
		c.confirm()
		c.see("of 2 pools succeeded")
		ci := c.truth("dev", "ci")
		c.command("dev/apps")
		c.keys("U")
		c.see("This undoes the whole batch b1: 2 pools", "[ ] Undo only dev/apps")
		c.keys("tab space")
		c.see("The rest of batch b1 stays as it is")
		c.confirm()
		c.see("Scale of dev/apps succeeded")
		c.wantSizes("dev", "apps", 1, 3, 8)
		c.wantSizes("dev", "ci", ci.Min, ci.Desired, ci.Max)
	})
}
