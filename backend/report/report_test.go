package report

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/store"
)

var now = time.Date(2026, 3, 30, 8, 30, 0, 0, time.FixedZone("CEST", 2*60*60))

func poolNamed(name string, health backend.Health) *backend.Pool {
	return &backend.Pool{Ref: backend.Ref{Address: backend.Address{Source: "aws", Cluster: "shop", Pool: name}}, Health: health}
}

func shiftOf(pools ...*backend.Pool) fleet.Shift {
	return fleet.Shift{
		Now: now, Window: fleet.Window{Since: now.Add(-fleet.DefaultSpan)},
		Pools: backend.Map(pools, func(pool *backend.Pool) []*backend.Pool { return []*backend.Pool{pool} }),
	}
}

func wantInOrder(t *testing.T, got string, parts ...string) {
	t.Helper()
	rest := got
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is not in its place in:\n%s", part, got)
		}
	}
}

func TestAHandoverSaysWhoWhyAndWhenInOneZone(t *testing.T) {
	sick, due, late := poolNamed("gpu", backend.HealthFailing), poolNamed("due", backend.HealthOK), poolNamed("late", backend.HealthOK)
	sick.Issues = []backend.Issue{{Brief: "pods pending", Since: now.Add(-time.Hour)}, {Brief: "no capacity", Since: now.Add(-3 * time.Hour).UTC(), OrEarlier: true}}
	for pool, until := range map[*backend.Pool]time.Duration{due: time.Hour, late: -time.Hour} {
		kept := backend.Record{At: now.Add(-48 * time.Hour).UTC(), Until: now.Add(until).UTC(), Actor: "dana@laptop", Note: "weekend"}
		kept.Sizes.Desired, pool.Suspension = backend.Known(5), &backend.Suspension{Holds: true, Record: &kept}
	}
	wantInOrder(t, Handover(shiftOf(due, sick, late)),
		"# Handover, Mon 30 Mar 2026 08:30 CEST", "3 pools read · 1 failing · 2 suspended · 1 overdue",
		"| aws/-/shop/gpu | failing | – | Mon 30 Mar 05:30 CEST or earlier | pods pending · no capacity |",
		"| aws/-/shop/late | dana@laptop | Sat 28 Mar 08:30 CEST | Mon 30 Mar 07:30 CEST, **overdue** | 5 | weekend |",
		"| aws/-/shop/due | dana@laptop | Sat 28 Mar 08:30 CEST | Mon 30 Mar 09:30 CEST | 5 |", "`pooldeck resume --due`",
		"## What changed\n\nNone.", "Every source and cluster answered.")
}

func TestNothingIsSaidOfWhatWasNotRead(t *testing.T) {
	for _, minor := range []bool{false, true} {
		shift := shiftOf(poolNamed("web", backend.HealthOK))
		expired := backend.Errorf(backend.KindLogin, "the login has expired").WithRemedy("run `aws sso login`")
		for _, source := range []string{"a", "b"} {
			shift.Gaps = append(shift.Gaps, fleet.Gap{What: "the pools", Place: backend.Address{Source: source}, Err: expired, Minor: minor})
		}
		for _, got := range []string{Handover(shift), Incident(shift)} {
			wantInOrder(t, got, "None in what could be read.", "| the pools of a, b | the login has expired; run `aws sso login` |")
			if strings.Contains(got, "None.") || strings.Contains(got, "Every source") || strings.Contains(got, "incomplete") == minor {
				t.Errorf("with a gap, minor %v:\n%s", minor, got)
			}
		}
	}
}

func TestLongSectionsAreCutAndRepeatsFolded(t *testing.T) {
	shift := shiftOf()
	shift.Match, _ = filter.Parse("env=prod", nil)
	gpu := poolNamed("gpu", backend.HealthOK)
	for i := range rowsShown + 5 {
		at := now.Add(-time.Duration(i) * time.Minute)
		shift.Pools = append(shift.Pools, []*backend.Pool{poolNamed(fmt.Sprint("pool-", i), backend.HealthWarning)})
		shift.Entries = append(shift.Entries,
			fleet.Entry{From: fleet.FromCloud, Pool: gpu, Event: backend.Event{At: at, Summary: fmt.Sprintf("Launching i-0abcdef%d", i), By: "an autoscaler"}},
			fleet.Entry{From: fleet.FromJournal, Operation: &store.Operation{}, Pool: gpu, Event: backend.Event{At: at, Summary: "scale"}})
	}
	wantInOrder(t, Handover(shift),
		"pool-24", "5 more not shown: `pooldeck pools health:failing,warning,unknown env=prod`",
		ours, "5 more not shown: `pooldeck events --filter env=prod --since 2026-03-29T20:30:00+02:00`",
		theirs, "| an autoscaler | Launching i-0abcdef0 (and 29 more like it since Mon 30 Mar 08:01 CEST) |")
}

// shiftSaying has the same words in every place that a person or a cloud can write to.
func shiftSaying(words string) fleet.Shift {
	pool := poolNamed("p"+words, backend.HealthFailing)
	pool.Issues = []backend.Issue{{Cause: words, Message: words + ".", Hint: words}}
	pool.InstanceTypes, pool.Suspension = []string{words}, &backend.Suspension{Holds: true, Record: &backend.Record{Actor: words, Note: words}}
	write := &store.Operation{Actor: words, Reason: words, Error: words, Command: words, Warnings: []string{words}}
	event := backend.Event{Origin: words, Status: words, Summary: words, Detail: words, By: words}
	shift := shiftOf(pool)
	shift.Entries = []fleet.Entry{{From: fleet.FromJournal, Pool: pool, Operation: write, Event: event}, {From: fleet.FromCloud, Pool: pool, Event: event}}
	shift.Unfinished, shift.Cordoned = shift.Entries[:1], []fleet.CordonedNode{{Pool: pool, Name: words, By: write}}
	shift.Gaps = fleet.Gaps{{What: "the nodes", Place: pool.Address, Err: backend.Errorf(backend.KindDenied, "%s", words)}}
	return shift
}

func TestForeignTextStaysText(t *testing.T) {
	pieces := []string{
		"|", `\`, `\|`, "\n", "\r\n# h", "`", " `a` ", "```", "<b>", "<!channel>", "<@U1>", "@here", "@dana", "[a](b)", "![a](b)", "https://a.test", "www.a.test",
		"www.@dana", "://@dana", "\u212a@dana", "a@here_@dana",
		"\x1b[2J", "\u009b", "\u202e", "**", "_", "~~", "&lt;", " ", "a",
	}
	// inertly is an escaped character or a code span, as a renderer meets them from the left.
	inertly := regexp.MustCompile("\\\\.|`[^`|\n]+`")
	anywhere := regexp.MustCompile(`<|@here(\b|_)|\W@dana|://|\bwww\.|[\x00-\x09\x0b-\x1f\x{80}-\x{9f}\x{202e}]`)
	markup := func(page string) string {
		return regexp.MustCompile("[^\n|`*_~\\[\\]]").ReplaceAllString(inertly.ReplaceAllString(page, ""), "")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var words string
		for range 1 + random.IntN(5) {
			words += pieces[random.IntN(len(pieces))]
		}
		for _, write := range []func(fleet.Shift) string{Handover, Incident} {
			got := write(shiftSaying(words))
			if found := anywhere.FindString(got); found != "" || markup(got) != markup(write(shiftSaying("plain"))) {
				t.Fatalf("%q acts, as %q or as markup, in:\n%s", words, found, got)
			}
		}
	}
}

func TestNodesThatOutliveASuspendAreNoFractionOfNone(t *testing.T) {
	pool := poolNamed("archive", backend.HealthWarning)
	pool.Ready, pool.ReadyFrom, pool.Sizes = backend.Known(2), backend.ByCluster, backend.Sizes{Mode: backend.Fixed, Desired: backend.Known(0)}
	wantInOrder(t, Handover(shiftOf(pool)), "| warning | 2, none wanted |")
}
