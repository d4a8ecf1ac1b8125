package ui

import (
	"testing"
	"time"

	awssim "pooldeck/backend/providers/eks/sim"
)

func TestTheConsoleAsksForAnMFACodeOnce(t *testing.T) {
	const prompt = "MFA code for profile sandbox-mfa"
	drive(t, setup{profile: awssim.MFAProfile}, func(c *console) {
		c.resize(80, 24)
		c.see(prompt, "mfa/sandbox")
		c.keys("esc")
		c.pass(5 * time.Minute)
		c.seeNo(prompt)
		c.see("login needed", "L log in")

		c.keys("L")
		stale := awssim.MFACode(time.Now())
		c.write(stale)
		c.pass(20 * time.Minute)
		c.seeNo(stale)
		c.keys("enter")
		c.see(prompt, "AWS refused the code")
		c.write(awssim.MFACode(time.Now()))
		c.keys("enter")
		c.pass(10 * time.Second)
		c.seeNo(prompt)
		c.seeNo("login needed")
		for _, source := range c.snapshot.Sources {
			if source.Regions[0].Pools == 0 || source.Regions[0].Failure != nil {
				t.Errorf("%s was not listed: %+v", source.Name, source.Regions[0])
			}
		}

		// The session ends while a filter is being typed.
		c.keys("/")
		c.pass(65 * time.Minute)
		c.seeNo(prompt)
		c.keys("esc")
		c.see(prompt)
	})
}
