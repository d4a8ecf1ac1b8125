package ui

import (
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"pooldeck/backend/sim"
	"pooldeck/internal/sandbox"
)

var slowly = setup{Options: sandbox.Options{Step: 10 * time.Second, Latency: 50 * time.Millisecond}}

func (c *console) confirm() {
	c.t.Helper()
	c.see("Apply?")
	c.pass(time.Second)
	c.keys("y")
}

func (c *console) confirmAs(name string) {
	c.t.Helper()
	c.see("Type " + name + " to confirm")
	c.write(name)
	c.keys("enter")
}

func TestScaleThenUndo(t *testing.T) {
	drive(t, slowly, func(c *console) {
		c.find("name:apps")
		c.keys("s 5")
		c.see("desired 3 → 5")
		c.keys("enter")
		c.see("UpdateNodegroupConfig", "pooldeck scale")
		c.keys("enter enter")
		c.wantNoWrite()
		c.confirm()
		c.see("◐ scaling", "1 running", "Scale of dev/apps succeeded")
		c.wantSizes("dev", "apps", 1, 5, 8)
		if c.truth("dev", "apps").Nodes != 5 || !c.told("RawMsg", "\a") {
			t.Error("success was reported before the nodes were there, or without the bell")
		}
		c.keys("3")
		c.see("Scale succeeded", "By tester", "Request")
		c.keys("U")
		c.confirm()
		c.see("Undoes operation 1", "Scale succeeded")
		c.wantSizes("dev", "apps", 1, 3, 8)
	})
}

func TestTheScaleFormChecksAsOneTypes(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:apps")
		c.keys("s")
		for typed, want := range map[string]string{"2.5": "not a whole number", "99999999999": "too large", "": "Fill in desired", "12": "Max 12 was 8; moved to fit", "4": "Max 8 "} {
			c.keys("ctrl+u")
			c.write(typed)
			c.see(want)
		}
		c.keys("ctrl+u 6 tab tab 4 enter")
		c.see("Desired 6 is above max 4; raise max or lower desired")
		c.keys("esc s tab 5")
		c.see("Desired 5 was 3; moved to fit", "min 1 → 5, desired 3 → 5")
		c.keys("esc s - 1")
		c.see("desired 3 → 2")
		c.keys("+ 1 0")
		c.see("desired 3 → 12")
		c.keys("esc s - - - -")
		c.see("min 1 → 0, desired 3 → 0")
		c.wantNoWrite()
	})
}

func TestAFormLeavesAloneWhatWasNotTyped(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:apps")
		c.keys("s tab tab 9")
		c.cloud.AWS.Resize(c.truth("dev", "apps").Key, 2, 7, 8)
		c.keys("enter")
		c.confirm()
		c.see("succeeded")
		c.wantSizes("dev", "apps", 2, 7, 9)
	})
}

func TestAProtectedSourceNeedsTheName(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:web")
		c.keys("s + enter")
		c.see("Type web to confirm")
		c.keys("y enter")
		c.see("not that name")
		c.wantNoWrite()
		c.keys("backspace")
		c.confirmAs("web")
		c.see("succeeded")
		c.wantSizes("shop", "web", 2, 7, 20)
	})
}

func TestReadOnlyRefusesEveryPlan(t *testing.T) {
	drive(t, setup{readOnly: true}, func(c *console) {
		c.find("name:apps")
		for _, keys := range []string{"s + enter", "Z", "D", "C enter", "l a = b enter", "n X"} {
			for key := range strings.FieldsSeq(keys) {
				c.keys(key)
				c.pass(time.Second)
			}
			c.see("is read-only", "Nothing will be sent")
			c.keys("y enter y esc esc")
			c.find("name:apps")
		}
		c.wantNoWrite()
	})
}

func TestAChangedPlanIsShownAgain(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:apps")
		c.keys("Z")
		c.see("desired 3 → 0")
		c.cloud.AWS.Resize(c.truth("dev", "apps").Key, 2, 4, 9)
		c.keys("y")
		c.see("This is the new plan", "desired 4 → 0")
		c.keys("y y")
		c.wantNoWrite()
		c.confirm()
		c.see("succeeded", "A resume restores min 2, desired 4, max 9")
	})
}

func TestSuspendAClusterAndResumeMarkedPools(t *testing.T) {
	drive(t, slowly, func(c *console) {
		c.keys("2")
		c.find("name:dev")
		c.keys("Z")
		c.see("3 pools to change (7 → 0 nodes)", "Drain first")
		c.keys("shift+tab")
		c.write("friday rota")
		c.keys("enter")
		c.confirm()
		c.see("Suspend of 3 pools succeeded")
		c.wantSizes("dev", "ci", 0, 0, 10)

		c.keys("enter")
		c.see("friday rota")
		c.keys("space space W")
		c.see("2 pools to change")
		c.confirm()
		c.see("of 2 pools succeeded")
		c.seeNo("marked")
		c.wantSizes("dev", "apps", 1, 3, 8)
		c.wantSizes("dev", "system", 0, 0, 3)

		c.keys("3 U")
		c.see("This undoes the whole batch b4: 2 pools, changed by tester", "[ ] Undo only dev/", "2 pools to change")
		c.confirm()
		c.see("of 2 pools succeeded")
		c.wantSizes("dev", "apps", 0, 0, 8)
		c.wantSizes("dev", "ci", 0, 0, 10)
	})
}

func TestBulkScaleListsWhatItLeavesOut(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("cluster:shop !name:gpu")
		c.keys("ctrl+a s")
		c.see("3 pools", "no change")
		c.write("+2")
		c.keys("enter")
		c.see("1 pool to change (6 → 8 nodes), 1 refused, 1 with nothing to do", "above max 4", "it is suspended")
		c.confirmAs("aws-prod")
		c.see("succeeded")
		c.wantSizes("shop", "web", 2, 8, 20)
		c.wantSizes("shop", "system", 2, 3, 4)
	})
}

func TestResumeWithoutARecordAsksForSizes(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.cloud.AWS.Resize(c.truth("dev", "ci").Key, 0, 0, 10)
		c.find("name:ci")
		c.keys("W")
		c.see("no suspend record")
		c.keys("4 enter")
		c.confirm()
		c.see("succeeded")
		c.wantSizes("dev", "ci", 0, 4, 10)
	})
}

func TestTaintsAndLabels(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:ci")
		c.keys("t")
		c.write("a=b:Never")
		c.see(`"Never" is not an effect`)
		c.keys("ctrl+u")
		c.write("night:noschedule")
		c.keys("up ctrl+u")
		c.write("ci=false:NoSchedule")
		c.keys("enter")
		c.confirm()
		c.see("succeeded")
		c.keys("l")
		c.write("team=infra")
		c.keys("up ctrl+u enter")
		c.confirm()
		c.see("Label of dev/ci succeeded")
		pool := c.truth("dev", "ci")
		if !slices.Equal(pool.Taints, []string{"ci=false:NoSchedule", "night:NoSchedule"}) || len(pool.Labels) != 1 || pool.Labels["team"] != "infra" {
			t.Errorf("the pool has %v and %v", pool.Taints, pool.Labels)
		}
	})
}

func TestAnOwnerIsOverriddenOnlyByItsTickBox(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:runners")
		c.keys("s + enter")
		c.see("Crossplane", "Refused", "[ ] Change it anyway")
		c.keys("enter y")
		c.wantNoWrite()
		c.keys("tab space")
		c.see("Overridden")
		c.confirmAs("runners")
		c.see("succeeded")
	})
}

func TestImpactFillsInAndNeverDelays(t *testing.T) {
	drive(t, slowly, func(c *console) {
		c.find("name:apps")
		c.keys("Z")
		c.see("Not checked yet", "Deployment")
		c.keys("esc")
		c.cloud.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
			if strings.HasSuffix(call.Path, "/pods") {
				return sim.Hang
			}
			return sim.NoFault
		})
		c.keys("Z")
		c.see("Not checked yet")
		c.keys("y")
		c.see("◐ suspending")
	})
}

func TestAFailureStaysWholeAndCanBeCopied(t *testing.T) {
	drive(t, slowly, func(c *console) {
		reason := strings.Repeat("the quota is spent, ", 12) + "ask for more"
		c.cloud.AWS.FailNextUpdate(c.truth("dev", "apps").Key, "InstanceLimitExceeded", reason)
		c.find("name:apps")
		c.keys("s + enter")
		c.confirm()
		c.see("dev/apps failed", "1 to see")
		c.keys("3 c")
		c.see(reason)
		c.seeNo("to see")
		if !c.told("setClipboardMsg", reason) {
			t.Error("the failure was not copied")
		}
		c.stop()
		c.start()
		c.keys("3")
		c.see("Scale failed", reason)
	})
}

func TestTheHintLeadsToAClone(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("gpu")
		c.keys("f")
		c.see("Clone", "gpu-2", "g5.xlarge", "eu-west-1b")
		c.keys("tab")
		c.write("g6.xlarge, g4dn.xlarge")
		c.keys("tab right enter")
		c.see("g6.xlarge g4dn.xlarge spot")
		c.confirmAs("gpu-2")
		c.see("succeeded", "2 of 40 pools")
		c.wantSizes("shop", "gpu-2", 1, 4, 8)
	})
}

func TestDeleteNeedsTheNameAndOffersSuspend(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("cluster:dev")
		c.keys("space space D")
		c.see("takes one pool")
		c.keys("esc")
		c.find("name:ci")
		c.keys("D")
		c.see("Suspend it instead")
		c.keys("tab enter")
		c.confirm()
		c.see("succeeded")
		c.wantSizes("dev", "ci", 0, 0, 10)
		c.keys("D")
		c.confirmAs("ci")
		c.see("No pool matches")
		if c.truth("dev", "ci").UID != "" {
			t.Error("the pool is still there")
		}
		c.keys("3 y")
		c.see("Definition", "capacityType")
	})
}

func TestSettings(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		before := c.truth("dev", "apps").Rest
		c.find("name:apps")
		c.keys("e 0")
		c.see("is a whole number from 1")
		c.keys("backspace 2 enter")
		c.confirm()
		c.see("succeeded")
		if c.truth("dev", "apps").Rest == before {
			t.Error("no setting changed")
		}
	})
}

func TestCordonAndDrainChosenNodes(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:apps")
		c.keys("-")
		c.see("Choose the nodes", "● ready")
		c.keys("space space -")
		c.confirm()
		c.see("succeeded")
		c.pass(time.Second)
		if strings.Count(c.text(), "cordoned") != 2 {
			t.Fatalf("two nodes should be cordoned:\n%s", c.text())
		}
		c.keys("g + ")
		c.confirm()
		c.see("Uncordon of dev/apps succeeded")
		c.keys("j X")
		c.see("Impact")
		c.confirm()
		c.see("Drain of dev/apps succeeded")
	})
}

func TestQuittingAsksWhileAWriteIsBeingSent(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.cloud.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
			if call.Write {
				return sim.Hang
			}
			return sim.NoFault
		})
		c.find("name:apps")
		c.keys("s + enter")
		c.confirm()
		c.see("under way")
		for _, key := range []string{"q", "ctrl+c"} {
			c.keys(key)
			c.see("Still sending 1 write")
			c.keys("esc")
		}
		if c.told("QuitMsg", "") {
			t.Fatal("it quit without asking")
		}
		c.keys("q y")
		if !c.told("QuitMsg", "") {
			t.Error("it did not quit")
		}
	})
}

func TestPastedTextIsNeverKeys(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:apps")
		c.keys("Z")
		c.see("Apply?")
		c.send(tea.PasteMsg{Content: "y\n"})
		c.send(tea.WindowSizeMsg{Width: 20, Height: 5})
		c.keys("y")
		c.wantNoWrite()
	})
}

func TestALongPlanPointsToItsWarningsAndItsUndoShowsEveryGuard(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("health:ok !cluster:platform !cluster:orders !cluster:studio !cluster:labs")
		c.keys("ctrl+a Z")
		c.see("Scroll past the list for", "Type aws-prod")
		c.write("aws-prod")
		c.keys("enter")
		c.see("pools succeeded")
		c.keys("3")
		c.find("source:aws-dev")
		c.keys("U")
		c.see("undoes the whole batch", "Type aws-prod", "PROTECTED")
		c.keys("tab space")
		c.see("[x] Undo only", "This undoes one pool")
		c.seeNo("PROTECTED")
	})
}

// typeAhead gives the model keys before any command has run, as a fast typist or a paste without brackets does.
func (c *console) typeAhead(names string) {
	var cmds []tea.Cmd
	for name := range strings.FieldsSeq(names) {
		_, cmd := c.Update(keyNamed(name))
		cmds = append(cmds, cmd)
	}
	c.send(tea.BatchMsg(cmds))
}

func TestKeysTypedAheadKeepTheirOrder(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("name:apps")
		c.typeAhead("s esc s 4 enter y")
		c.see("desired 3 → 4", "Apply?")
		c.wantNoWrite()
		c.typeAhead("y y y")
		c.see("Scale of dev/apps succeeded")
		if writes := c.cloud.Writes(); len(writes) != 1 || c.current != "pools" {
			t.Errorf("sent %v, and ended on %s", writes, c.current)
		}
	})
}
