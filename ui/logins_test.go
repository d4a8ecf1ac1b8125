package ui

import (
	"strings"
	"testing"
)

func TestOneExpiredLoginIsOneMessage(t *testing.T) {
	drive(t, only("eks"), func(c *console) {
		once := func() {
			t.Helper()
			if count := strings.Count(c.words(), "renew the keys"); count != 1 {
				t.Errorf("the remedy is given %d times:\n%s", count, c.text())
			}
		}
		c.find("source:aws-dev cluster:dev")
		c.keys("ctrl+a Z")
		c.see("to change")
		c.cloud.AWS.SetLoginExpired(true)
		c.keys("y")
		c.see("can no longer be read", "The pools could not be read")
		once()

		c.keys("esc esc esc r")
		c.see("aws-dev, aws-prod: login needed")
		c.keys("4")
		c.see("The same login is used by")
		once()
	})
}
