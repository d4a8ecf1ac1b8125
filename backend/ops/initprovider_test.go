package ops_test

import (
	"fmt"
	"hash/crc32"
	"testing"
	"time"

	"pooldeck/backend"
)

// withInitProvider runs a test on runners at 1/4/8, whose initProvider has smaller sizes, with a
// controller that enforces those and with one that does not.
func withInitProvider(t *testing.T, test func(*fixture)) {
	for name, initial := range map[string]string{"desired": `{"desiredSize":1}`, "min and desired": `{"minSize":1,"desiredSize":1}`} {
		for _, enforces := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " enforced ", enforces), func(t *testing.T) {
				withFixture(t, func(f *fixture) {
					f.editRunners(`{"spec":{"forProvider":{"scalingConfig":{"minSize":1}},"initProvider":{"scalingConfig":` + initial + `}}}`)
					f.Crossplane.Autoscale(runnersInCrossplane, 4)
					f.runnersStayAt("1/4/8", false)
					if enforces {
						f.Crossplane.UpgradeProvider()
					}
					test(f)
				}, "crossplane")
			})
		}
	}
}

func (f *fixture) editRunners(mergePatch string) {
	if err := f.Crossplane.Edit(runnersInCrossplane, mergePatch); err != nil {
		f.t.Fatal(err)
	}
	f.outlastPolls()
}

func (f *fixture) outlastPolls() {
	for range 3 {
		time.Sleep(11 * time.Minute)
		f.Crossplane.Pools()
	}
}

func (f *fixture) runnersStayAt(sizes string, pinned bool) {
	f.t.Helper()
	f.outlastPolls()
	f.wantRunners(sizes, pinned)
}

func TestATeammateResumesAGroupWithAnInitProvider(t *testing.T) {
	withInitProvider(t, func(f *fixture) {
		f.Do(on(backend.Suspend, runners))
		f.runnersStayAt("0/0/8", true)
		f.Start("desk").Do(on(backend.Resume, runners))
		f.runnersStayAt("1/4/8", false)
	})
}

// The first release zeroed forProvider alone, which left one node running.
func TestASuspendThatLostToInitProvider(t *testing.T) {
	for _, again := range []bool{false, true} {
		withInitProvider(t, func(f *fixture) {
			uid := f.Plan(on(backend.Suspend, runners)).Steps[0].Pool.UID
			body := fmt.Sprintf("min=1 desired=4 max=8 pin=no at=%d id=%08x by=cron", time.Now().Unix(), crc32.ChecksumIEEE([]byte(uid)))
			f.editRunners(fmt.Sprintf(`{"metadata":{"annotations":{"pooldeck/suspended":"v=1 sum=%08x %s"}},
				"spec":{"forProvider":{"scalingConfig":{"minSize":0,"desiredSize":0}}}}`, crc32.ChecksumIEEE([]byte(body)), body))
			if nodes := f.Truth("eks", "platform", "runners").Nodes; nodes != 1 {
				f.t.Fatalf("%d nodes are left", nodes)
			}
			if again {
				f.Do(on(backend.Suspend, runners))
				f.runnersStayAt("0/0/8", true)
			}
			f.Start("desk").Do(on(backend.Resume, runners))
			f.runnersStayAt("1/4/8", false)
		})
	}
}
