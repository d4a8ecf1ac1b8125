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
func withInitProvider(t *testing.T, test func(*bed)) {
	for name, initial := range map[string]string{"desired": `{"desiredSize":1}`, "min and desired": `{"minSize":1,"desiredSize":1}`} {
		for _, enforces := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " enforced ", enforces), func(t *testing.T) {
				inBed(t, func(b *bed) {
					b.editRunners(`{"spec":{"forProvider":{"scalingConfig":{"minSize":1}},"initProvider":{"scalingConfig":` + initial + `}}}`)
					b.Crossplane.Autoscale(runnersInCrossplane, 4)
					if b.runnersStayAt("1/4/8", false); enforces {
						b.Crossplane.UpgradeProvider()
					}
					test(b)
				}, "crossplane")
			})
		}
	}
}

func (b *bed) editRunners(mergePatch string) {
	if err := b.Crossplane.Edit(runnersInCrossplane, mergePatch); err != nil {
		b.t.Fatal(err)
	}
	b.outlastPolls()
}

func (b *bed) outlastPolls() {
	for range 3 {
		time.Sleep(11 * time.Minute)
		b.Crossplane.Pools()
	}
}

func (b *bed) runnersStayAt(sizes string, pinned bool) {
	b.t.Helper()
	b.outlastPolls()
	b.wantRunners(sizes, pinned)
}

func TestATeammateResumesAGroupWithAnInitProvider(t *testing.T) {
	withInitProvider(t, func(b *bed) {
		b.Do(on(backend.Suspend, runners))
		b.runnersStayAt("0/0/8", true)
		b.Start("desk").Do(on(backend.Resume, runners))
		b.runnersStayAt("1/4/8", false)
	})
}

// The first release zeroed forProvider alone, which left one node running.
func TestASuspendThatLostToInitProvider(t *testing.T) {
	for _, again := range []bool{false, true} {
		withInitProvider(t, func(b *bed) {
			uid := b.Plan(on(backend.Suspend, runners)).Steps[0].Pool.UID
			body := fmt.Sprintf("min=1 desired=4 max=8 pin=no at=%d id=%08x by=cron", time.Now().Unix(), crc32.ChecksumIEEE([]byte(uid)))
			b.editRunners(fmt.Sprintf(`{"metadata":{"annotations":{"pooldeck/suspended":"v=1 sum=%08x %s"}},
				"spec":{"forProvider":{"scalingConfig":{"minSize":0,"desiredSize":0}}}}`, crc32.ChecksumIEEE([]byte(body)), body))
			if nodes := b.Truth("eks", "platform", "runners").Nodes; nodes != 1 {
				b.t.Fatalf("%d nodes are left", nodes)
			}
			if again {
				b.Do(on(backend.Suspend, runners))
				b.runnersStayAt("0/0/8", true)
			}
			b.Start("desk").Do(on(backend.Resume, runners))
			b.runnersStayAt("1/4/8", false)
		})
	}
}
