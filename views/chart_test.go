package views

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

// chartOf draws pairs of desired and ready, 20 minutes apart. A negative count is unknown.
func chartOf(env Env, height int, pairs ...[2]int) string {
	count := func(n int) backend.Count { return backend.Count{N: max(n, 0), Known: n >= 0} }
	pools, pool := &Pools{samples: SamplesRead{}}, &backend.Pool{}
	pools.Env = env
	for i, pair := range pairs {
		at := now.Add(time.Duration(i-len(pairs)) * 20 * time.Minute)
		pools.samples[pool.Ref] = append(pools.samples[pool.Ref], fleet.Sample{At: at, Desired: count(pair[0]), Ready: count(pair[1]), ReadyFrom: backend.ByCluster})
	}
	page := Page{Width: 40}
	pools.drawChart(&page, pool, height)
	return env.Frame(page.Lines)
}

func TestChartsWithoutColour(t *testing.T) {
	env, plain := newEnv(80, 24, colorprofile.ASCII), newEnv(80, 24, colorprofile.ASCII)
	plain.Theme = widgets.NewTheme(themes.Choice{}.Styles(true, colorprofile.ASCII), true)
	var charts []string
	for _, chart := range []struct {
		name  string
		pairs [][2]int
	}{
		{"steady", [][2]int{{6, 6}}},
		{"short", [][2]int{{2, 2}, {4, 2}, {4, 1}}},
		{"one short of many", [][2]int{{300, 300}, {299, 298}}},
		{"over", [][2]int{{8, 8}, {3, 8}, {3, 5}}},
		{"suspended and woken", [][2]int{{5, 5}, {0, 0}, {5, 0}, {5, 5}}},
		{"asleep", [][2]int{{0, 0}}},
		{"ready unknown", [][2]int{{3, 3}, {3, -1}}},
		{"desired unknown", [][2]int{{-1, 2}, {-1, 3}}},
	} {
		charts = append(charts, chart.name, chartOf(env, 8, chart.pairs...), "")
	}
	charts = append(charts, "in ASCII, at the least height", chartOf(plain, leastChart, [2]int{2, 2}, [2]int{9, 0}, [2]int{9, 4}))
	checkGolden(t, "charts", ansi.Strip(strings.Join(charts, "\n")))
}

func TestAChartKeepsTheOrderOfItsCounts(t *testing.T) {
	for rows := leastChart - 2; rows <= 10; rows++ {
		for most := 1; most <= 24; most++ {
			scale := scaleFor([]fleet.Sample{{Desired: backend.Known(most)}}, rows)
			for pair := range (most + 1) * (most + 1) {
				desired, ready := pair/(most+1), pair%(most+1)
				at := scale.place(fleet.Sample{Desired: backend.Known(desired), Ready: backend.Known(ready)})
				if cmp.Compare(at.ready, at.desired) != cmp.Compare(ready, desired) || (at.ready == 0) != (ready == 0) || max(at.ready, at.desired) > scale.top || scale.top >= rows {
					t.Fatalf("%d of %d is at %+v on %+v, in %d rows", ready, desired, at, scale, rows)
				}
			}
		}
	}
}
