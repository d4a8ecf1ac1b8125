package views

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"pooldeck/backend"
	"pooldeck/keymap"
)

func chosenIn(palette view) tea.Msg {
	return palette.Update(Key{KeyPressMsg: tea.KeyPressMsg{Code: tea.KeyEnter}})()
}

func TestThePaletteWeighsPlacesAgainstCommands(t *testing.T) {
	f := newFixture(newEnv(80, 24, colorprofile.ASCII), "")
	general, _, _ := f.otherKinds()
	named := map[string]backend.Ref{}
	for _, name := range []string{"shop-front", "shop", "scale", "sus", "ci", "sspnd-1", "Web-2"} {
		pool := f.pool(name, 0, 1, 1)
		named[name], f.snapshot.Pools = pool.Ref, append([]*backend.Pool{pool}, f.snapshot.Pools...)
	}
	for typed, want := range map[string]tea.Msg{
		"shop": Jump{f.web.ClusterRef()}, " WEB ": Jump{f.web.Ref}, "web-": Jump{named["Web-2"]}, "front": Jump{named["shop-front"]},
		"shop/shop": Jump{named["shop"]}, "prod/eu-west-1/shop/web": Jump{f.web.Ref}, "prod front": Jump{named["shop-front"]},
		"general": Jump{general.Ref}, "karpenter:general": Jump{general.Ref}, "shop/general": Jump{general.Ref},
		// Its letters are in "reconcile", whose plan would be a surprise.
		"ci":    Jump{named["ci"]},
		"scale": Run{keymap.Scale}, "sus": Run{keymap.Suspend}, "sspnd": Run{keymap.Suspend}, "s": Run{keymap.Scale},
	} {
		if got := chosenIn(f.tell(NewPalette(f.env.Keys.Bindings(), nil), FleetChanged{f.snapshot}, typed)); got != want {
			t.Errorf("%q asks for %v, want %v", typed, got, want)
		}
	}
}

func TestThePalettesCursorStaysOnItsEntryAsPoolsArrive(t *testing.T) {
	f := newFixture(newEnv(80, 24, colorprofile.ASCII), "")
	later := *f.snapshot
	later.Pools = append([]*backend.Pool{f.pool("api", 0, 1, 1)}, later.Pools...)
	palette := f.tell(NewPalette(f.env.Keys.Bindings(), nil), FleetChanged{f.snapshot}, "shop/\t\t", FleetChanged{&later})
	if got := chosenIn(palette); got != (Jump{f.web.Ref}) {
		t.Errorf("it asks for %v:\n%s", got, f.frame(palette))
	}
}

func TestOperationsKeepsTheClusterAt80Columns(t *testing.T) {
	f := newFixture(newEnv(80, 24, colorprofile.ASCII), "")
	first := f.journal.operations[0]
	first.ID, first.Action, first.Outcome, first.Ref.Cluster, first.Ref.Pool = 123456, backend.Reconcile, "succeeded", "payments-staging", "karpenter:general-purpose"
	if row := f.screen(NewOperations(f.setup())).View()[2].String(); !strings.Contains(row, "payments-staging") || !strings.Contains(row, "succeeded") {
		t.Error(row)
	}
}
