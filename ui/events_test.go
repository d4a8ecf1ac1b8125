package ui

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pooldeck/views"
)

func TestEventsTellOfTheFleetAndLeadToAPool(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.resize(80, 24)
		c.find("name:apps")
		c.keys("s 5 enter")
		c.confirm()
		c.see("succeeded")
		c.keys("5")
		c.see("Reading the last 12 h", "as of")
		c.find("tester")
		c.seeRow(`\d\d:\d\d apps +dev +tester +✔ scale: desired 3 → 5`)
		if strings.Contains(c.text(), "Launching") {
			t.Errorf("our scale's launches have a row of their own:\n%s", c.text())
		}
		c.find("name:gpu capacity")
		c.seeRow(`▸ +\S+ gpu +shop .* ✖ Launching .* ×\d+`)
		c.keys("enter")
		c.seeRow(`▸ gpu +shop +✖ failing`)
		c.keys("esc")
		c.see("name:gpu capacity", "more like it")
		c.keys("s")
		c.see("Choose a pool first")
		c.keys(">")
		c.see("last 1 day", "reading", "as of")
	})
}

func TestEventsAreReadOnlyInViewAndLateAnswersDropped(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.keys("5")
		first := c.reading.id
		c.keys(">")
		c.send(paneRead{first, views.TimelineRead{TimelineNeed: views.TimelineNeed{Span: 1000 * time.Hour}, At: time.Now()}})
		c.see("Reading the last 1 day", "as of")
		c.pass(30 * time.Second)
		settled := c.reading.id
		c.keys("j j tab < >")
		c.pass(time.Second)
		if c.reading.id > settled+2 || c.screen().Waiting() {
			t.Errorf("moving about began %d reads", c.reading.id-settled)
		}
		c.keys("1")
		if c.reading.What != views.NoReading {
			t.Errorf("out of view, it still reads %+v", c.reading)
		}
	})
}

func TestTheHandoverIsOfThePoolsShown(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.command("shop")
		c.keys("! H")
		c.see("# Handover", "source:aws-prod region:eu-west-1 cluster:shop !health:ok")
		if !c.told("lipboard", "shop/gpu") || c.told("lipboard", "orders/gateway") || c.told("lipboard", "shop/system") {
			t.Errorf("the clipboard got %v", c.sent)
		}
		c.keys("s")
		c.see("handover.md")
		path := filepath.Join(t.TempDir(), "monday.md")
		c.keys("ctrl+u")
		c.write(path)
		c.keys("enter")
		if saved := string(must(os.ReadFile(path))); !strings.HasPrefix(saved, "# Handover") || !c.told("lipboard", saved) {
			t.Errorf("the file has\n%s", saved)
		}
	})
}

func TestAnIncidentNoteIsOfTheRowsPool(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.keys("4 I")
		c.see("Choose a pool first")
		c.command("shop/gpu")
		c.command("incident")
		c.see("## Findings")
		if !c.told("lipboard", "# aws-prod/eu-west-1/shop/gpu: failing") || !strings.Contains(c.text(), "Copied the incident note") {
			t.Errorf("the clipboard got %v:\n%s", c.sent, c.text())
		}
	})
}
