package ui

import "testing"

func TestAWriteOnACyrillicLayout(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("dev/apps")
		c.keys("Я")
		c.see("Apply?")
		c.keys("т")
		c.seeNo("Apply?")
		c.keys("Я")
		c.see("Apply?")
		c.keys("shift+tab")
		c.write("на выходные, до пн!")
		c.keys("enter д")
		c.see("succeeded", "“на выходные, до пн!”")
	})
}

func TestALetterThatMayBeNoDoesNotApply(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("dev/apps")
		c.keys("Я")
		c.see("Apply?")
		c.keys("н")
		c.see("Press д or")
		c.wantNoWrite()
	})
}
