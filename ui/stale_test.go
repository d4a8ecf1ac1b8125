package ui

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/sim"
	"pooldeck/internal/sandbox"
)

var distant = setup{Options: sandbox.Options{Latency: 100 * time.Millisecond}}

func TestAFormIsFilledInFromThePoolAsItIsNow(t *testing.T) {
	for keys, want := range map[string]string{
		"s":         "Desired 6 Min 2 Max 9",
		"s + +":     "desired 6 → 8",
		"s - 2":     "desired 6 → 4",
		"s 3":       "desired 6 → 3",
		"s tab 4":   "min 2 → 4",
		"C tab tab": "Desired 6 Min 2 Max 9",
	} {
		drive(t, distant, func(c *console) {
			c.find("dev/apps")
			c.cloud.AWS.Resize(c.truth("dev", "apps").Key, 2, 6, 9)
			c.keys(keys)
			c.see("reading…", want)
			c.pass(time.Second)
			c.seeNo("reading…")
			c.see(want)
		})
	}
}

func TestAnOpenFormFollowsItsPool(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("dev/apps")
		c.keys("s +")
		c.pass(time.Second)
		c.see("desired 3 → 4")
		c.cloud.AWS.Resize(c.truth("dev", "apps").Key, 2, 6, 9)
		c.pass(time.Minute)
		c.see("desired 6 → 7")
	})
}

func TestAStepGoesOnAcrossTheRead(t *testing.T) {
	drive(t, distant, func(c *console) {
		c.find("dev/apps")
		c.cloud.AWS.Resize(c.truth("dev", "apps").Key, 2, 6, 9)
		c.keys("s +")
		c.see("desired 6 → 7")
		c.keys("3")
		c.see("desired 6 → 9")
	})
}

func TestTheLabelsFormShowsThoseThatThePoolHasNow(t *testing.T) {
	drive(t, distant, func(c *console) {
		c.find("dev/apps")
		c.imagine(func(s *fleet.Snapshot) {
			for i, pool := range s.Pools {
				old := *pool
				old.Labels, s.Pools[i] = map[string]string{"gone": "since"}, &old
			}
		})
		c.keys("l")
		c.write("a=")
		c.see("gone=since")
		c.pass(time.Second)
		c.write("b")
		c.seeNo("gone")
		c.see("▸ Add a=b")
	})
}

func TestAFormSaysWhenItsPoolCannotBeRead(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("dev/apps")
		c.cloud.AWS.SetLoginExpired(true)
		c.keys("s")
		c.see("This is as it was read", "could not be read again", "expired")
	})
}

func TestAnAutoscaledPoolAtItsMaxOpensOnMaxWhateverTheKey(t *testing.T) {
	for _, key := range []string{"f", "s"} {
		drive(t, only("ack"), func(c *console) {
			c.find("name:search")
			c.keys(key)
			c.pass(time.Second)
			c.see("▸ Max")
		})
	}
}

// unlist takes all but the system pools off the screen, as if they were still being listed.
func (c *console) unlist() {
	c.imagine(func(s *fleet.Snapshot) {
		s.Pools = slices.DeleteFunc(s.Pools, func(pool *backend.Pool) bool { return pool.Pool != "system" })
		for i, cluster := range s.Clusters {
			partial := *cluster
			partial.Partial, s.Clusters[i] = true, &partial
		}
	})
}

func TestEveryBulkWriteOnClustersTakesThePoolsThatAreNotListedYet(t *testing.T) {
	for keys, want := range map[string]string{
		"W": "dev/apps", "s + 1 enter": "dev/apps", "l a = b enter": "5 pools to change", "t a : N o S c h e d u l e enter": "5 pools to change",
	} {
		drive(t, setup{}, func(c *console) {
			c.keys("2")
			c.find("source:aws-dev !cluster:studio !cluster:labs")
			c.unlist()
			c.keys("space space " + strings.TrimSuffix(keys, " enter"))
			if keys != "W" {
				c.see("Not every pool has been listed yet")
				c.seeNo("pools to change")
				c.keys("enter")
			}
			c.see("2 clusters", want)
		})
	}
}

func TestMarkingEveryRowOfAPartialListingIsSaid(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("source:aws-dev")
		c.unlist()
		c.keys("ctrl+a Z")
		c.see("3 pools to change", "Not every pool of aws-dev had been listed")
	})
}

func TestABatchThatLeftAClusterOutIsNotCalledDone(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.keys("2")
		c.find("source:aws-dev !cluster:studio !cluster:labs")
		c.cloud.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
			if strings.Contains(call.Path, "/staging/") {
				return sim.ServerError
			}
			return sim.NoFault
		})
		c.keys("space space Z")
		c.see("Not read, and left as it is")
		c.keys("y")
		c.see("succeeded", "▲ Only a part (aws-dev/eu-central-1/staging not read)")
	})
}

func TestAnOpenFormSeesAWriteEnd(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("dev/apps")
		c.keys("s + enter")
		c.confirm()
		c.see("◐ scaling")
		c.keys("s")
		c.see("◐ scaling")
		c.pass(10 * time.Minute)
		c.seeNo("scaling")
	})
}

func TestKeysTypedAheadReachTheFormThatTheyWereMeantFor(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("dev/apps")
		for _, name := range []string{"s", "4"} { // on the table, 4 goes to Sources
			_, cmd := c.Update(keyNamed(name))
			defer c.run(cmd)
		}
		c.see("desired 3 → 4")
	})
}
