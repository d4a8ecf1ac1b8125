package fleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/providers"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

// night is a sandbox, a laptop, and the time at which its user went to bed.
type night struct {
	*testing.T
	*rig.Rig
	laptop *rig.Process
	began  time.Time
}

func overnight(t *testing.T, options sandbox.Options, test func(night)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		clouds := rig.New(t, options)
		time.Sleep(time.Minute)
		test(night{t, clouds, clouds.Start("laptop"), time.Now()})
	})
}

// wake is what a new run on the laptop makes of the night.
func (n night) wake(words string, adjust ...func(*fleet.Window)) fleet.Shift {
	match, err := filter.Parse(words, providers.Types())
	if err != nil {
		n.Fatal(err)
	}
	window, f := fleet.Window{Match: match, Since: n.began}, n.Start("laptop").Fleet
	for _, change := range adjust {
		change(&window)
	}
	shift := f.Shift(n.Context(), f.Pools(n.Context(), match), window)
	if !slices.IsSortedFunc(shift.Entries, func(a, b fleet.Entry) int { return b.At.Compare(a.At) }) {
		n.Error("the entries are not newest first")
	}
	return shift
}

// want counts the entries that have all the words.
func (n night) want(entries []fleet.Entry, count int, words ...string) {
	n.Helper()
	lines := backend.Map(entries, func(e fleet.Entry) string {
		return fmt.Sprintf("[%s] %s by=%s %s: %s: %s", e.From, e.Pool.Address, e.By, e.Status, e.Summary, e.Detail)
	})
	found := slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) })
	})
	if len(found) != count {
		n.Errorf("%d entries have %q, want %d:\n%s", len(found), words, count, strings.Join(lines, "\n"))
	}
}

func (n night) wantGap(gaps fleet.Gaps, incomplete bool, says string) {
	n.Helper()
	if said := fmt.Sprint(gaps.Causes()); gaps.Incomplete() != incomplete || !strings.Contains(said, says) {
		n.Errorf("the gaps are %s; want %q, and incomplete %v", said, says, incomplete)
	}
}

func scaling(name string, desired int) ops.Request {
	return ops.Request{Action: backend.Scale, Names: []string{name}, Resize: backend.Resize{Desired: ops.Exactly(desired)}}
}

func TestATimelineTellsEachChangeOnceWithItsAuthor(t *testing.T) {
	overnight(t, onlyEKS, func(n night) {
		dana := n.Start("dana")
		dana.Apply(dana.Plan(ops.Request{Action: backend.Suspend, Names: []string{"dev/apps"}}), ops.Confirmation{Reason: "weekend"})
		time.Sleep(time.Hour)
		shift := n.wake("cluster:dev")
		n.want(shift.Entries, 1, "[record]", "dev/apps", "by=dana", "was 3", "weekend")
		n.want(shift.Entries, 1, "[cloud]", "DesiredSize=0")
		n.want(shift.Entries, 0, "[journal]")

		n.laptop.Do(ops.Request{Action: backend.Resume, Names: []string{"dev/apps"}})
		shift = n.wake("cluster:dev")
		n.want(shift.Entries, 3, "[node]", "joined")
		node := shift.Entries[slices.IndexFunc(shift.Entries, func(e fleet.Entry) bool { return e.Node != "" })].Node
		n.laptop.Do(ops.Request{Action: backend.Cordon, Names: []string{"dev/apps"}, Nodes: []string{node}})
		shift = n.wake("cluster:dev")
		n.want(shift.Entries, 1, "cordon")
		if len(shift.Cordoned) != 1 || shift.Cordoned[0].Name != node || shift.Cordoned[0].By == nil {
			n.Errorf("cordoned: %+v", shift.Cordoned)
		}

		time.Sleep(time.Hour)
		n.began = time.Now()
		suspended := n.laptop.Do(ops.Request{Action: backend.Suspend, Names: []string{"dev/apps"}})
		time.Sleep(5 * time.Minute)
		n.laptop.Do(ops.Request{Action: backend.Suspend, Names: []string{"dev/apps"}, Until: time.Now().Add(8 * time.Hour).Truncate(time.Minute)})
		shift = n.wake("cluster:dev")
		n.want(shift.Entries, 1, "[journal]", "by=laptop as arn:", "suspend: ")
		n.want(shift.Entries, 1, "[journal]", "reschedule: ", "until")
		n.want(shift.Entries, 0, "[record]")
		n.want(shift.Entries, 0, "DesiredSize")
		n.want(shift.Entries, 0, "Resized")
		n.want(shift.Entries, 3, "[cloud]", "Terminating", "by=laptop")
		pool, _ := n.laptop.Fleet.ReadPool(n.Context(), suspended.Ref)
		n.want(n.laptop.Fleet.PoolTimeline(n.Context(), pool, n.began).Entries, 1, "[cloud]", "DesiredSize=0", "by=laptop")
	})
}

func TestOurEditOfAResourceIsToldOnceAndATeammatesStays(t *testing.T) {
	overnight(t, onlyEKS, func(n night) {
		label := ops.Request{Action: backend.SetLabels, Names: []string{"studio/karpenter:compilers"}, Pairs: []ops.PairEdit{{Key: "shift", Value: "night"}}}
		n.laptop.Apply(n.laptop.Plan(label), ops.Confirmation{})
		n.want(n.wake("name:compilers").Entries, 0, "by=pooldeck")
		time.Sleep(time.Hour)
		dana := n.Start("dana")
		label.Pairs[0].Value = "day"
		dana.Apply(dana.Plan(label), ops.Confirmation{})
		n.want(n.wake("name:compilers").Entries, 1, "by=pooldeck")
	})
}

func TestATimelineTellsOfNodesThatOthersCordonOrLose(t *testing.T) {
	overnight(t, onlyEKS, func(n night) {
		key := n.Truth("eks", "dev", "apps").Key
		machines := n.AWS.Machines(key)
		n.AWS.KillNode(key, machines[0].ID, time.Now())
		n.Start("dana").Do(ops.Request{Action: backend.Cordon, Names: []string{"dev/apps"}, Nodes: []string{machines[1].ID}})
		time.Sleep(time.Hour)
		shift := n.wake("cluster:dev")
		n.want(shift.Entries, 1, "[node]", "became NotReady", "Kubelet stopped")
		n.want(shift.Entries, 1, "[node]", "was cordoned")
		n.want(shift.Entries, 0, "joined")

		n.AWS.Kube("dev").Deny("list nodes")
		n.wantGap(n.wake("cluster:dev").Gaps, false, "the nodes of aws-dev/eu-central-1/dev")
	})
}

func TestATwinIsOnePool(t *testing.T) {
	overnight(t, sandbox.Options{Clouds: []string{"eks", "crossplane"}}, func(n night) {
		runners := n.Truth("eks", "platform", "runners")
		n.AWS.KillNode(runners.Key, n.AWS.Machines(runners.Key)[0].ID, time.Now())
		listed := n.wake("name:*runners").Pools
		if len(listed) != 1 || len(listed[0]) != 2 {
			n.Fatalf("the pools are %v", listed)
		}
		definer := listed[0][slices.IndexFunc(listed[0], func(pool *backend.Pool) bool { return pool.Manages != "" })]
		write := store.Operation{Pool: store.KeyOf(definer), Ref: definer.Ref, At: time.Now(), Action: backend.Scale}
		n.journal(write)
		time.Sleep(time.Hour)
		for _, words := range []string{"name:*runners", "provider:crossplane name:*runners"} {
			entries := n.wake(words).Entries
			n.want(entries, 1, "NotReady", "[node]")
			n.want(entries, 1, "[journal]")
		}
	})
}

// journal adds writes that have ended, unless they say that they are running.
func (n night) journal(writes ...store.Operation) {
	if err := n.laptop.Store.Begin(writes); err != nil {
		n.Fatal(err)
	}
	for _, write := range writes {
		write.Finished = write.Outcome != store.Running
		if err := n.laptop.Store.Save(write); err != nil {
			n.Fatal(err)
		}
	}
}

func TestATimelineOutlivesPoolsAndLogins(t *testing.T) {
	overnight(t, sandbox.Options{Clouds: []string{"eks", "ack"}}, func(n night) {
		n.laptop.Do(scaling("dev/apps", 4))
		n.Fronts["eks"].Cloud.Remove(n.Truth("eks", "dev", "apps").Key)
		n.want(n.wake("cluster:dev").Entries, 1, "[journal]", "dev/apps")
		n.want(n.wake("cluster:shop-cn").Entries, 0, "[journal]")

		n.Fronts["eks"].Cloud.SetLoginExpired(true)
		shift := n.wake("", func(w *fleet.Window) { w.Since = w.Since.Add(-fleet.DefaultSpan) })
		n.want(shift.Entries, 1, "[journal]", "dev/apps")
		n.want(shift.Entries, 1, "[record]", "shop-cn/render")
		n.wantGap(shift.Gaps, true, "the pools of aws-")

		n.Fronts["ack"].Inject(func(call sim.Call) sim.Fault {
			if strings.HasSuffix(call.Path, "/events") {
				return sim.Hang
			}
			return sim.NoFault
		})
		n.wantGap(n.wake("cluster:shop-sg").Gaps, true, "the cloud's events of ali-prod")
	})
}

func TestAJournalThatCannotBeReadIsAGap(t *testing.T) {
	overnight(t, onlyEKS, func(n night) {
		dir := n.StateDir("laptop")
		if err := os.MkdirAll(filepath.Join(dir, "pooldeck.db"), 0o700); err != nil {
			n.Fatal(err)
		}
		shift := n.wake("cluster:shop", func(w *fleet.Window) { w.Since = w.Since.Add(-fleet.DefaultSpan) })
		n.wantGap(shift.Gaps, true, "this machine's writes")
		n.want(shift.Entries, 1, "[record]", "shop/batch")
	})
}

func TestWritesStayUnfinishedWhileTheyAreOpen(t *testing.T) {
	overnight(t, onlyEKS, func(n night) {
		pools := n.wake("cluster:orders").Pools
		write := func(i int, ago time.Duration, outcome store.Outcome, summary string) store.Operation {
			pool := pools[i][0]
			return store.Operation{Pool: store.KeyOf(pool), Ref: pool.Ref, At: n.began.Add(-ago), Action: backend.Scale, Outcome: outcome, Summary: summary}
		}
		const old = 100 * time.Hour
		half := write(4, old, store.Failed, "open: half done")
		half.Replacements = []store.Replacement{{Machine: "i-1", Stage: store.Emptying}}
		n.journal(
			write(0, old, store.Running, "open: running"), write(0, 0, store.Failed, "open: failed tonight"), write(0, 0, store.Succeeded, "done"),
			write(1, old, store.Unknown, "open: unknown"), write(2, old, store.Failed, "failed long ago"),
			write(3, old, store.Unknown, "overtaken"), write(3, old, store.Succeeded, "done"), half)
		unfinished := n.wake("cluster:orders").Unfinished
		n.want(unfinished, 4)
		n.want(unfinished, 4, "open: ")
		n.want(n.wake("cluster:dev").Unfinished, 0)
	})
}

func TestALargeFleetIsNotAskedPoolByPool(t *testing.T) {
	overnight(t, sandbox.Options{Clouds: []string{"eks"}, Pools: 120}, func(n night) {
		front := n.Fronts["eks"]
		pools := slices.DeleteFunc(front.Cloud.Pools(), func(pool sim.Pool) bool { return pool.Desired <= pool.Min })
		shrunk, edited, widened := pools[len(pools)-1], pools[len(pools)-2], pools[len(pools)-3]
		n.Start("dana").Do(ops.Request{Action: backend.Scale, Names: []string{widened.Name}, Resize: backend.Resize{Max: ops.Exactly(66)}})
		if !n.AWS.Autoscale(shrunk.Key, shrunk.Desired-1) || !front.Cloud.Resize(edited.Key, edited.Min, edited.Desired, 77) {
			n.Fatal("the cloud refused")
		}
		time.Sleep(time.Hour)
		f := n.laptop.Fleet
		listing := f.Pools(n.Context(), filter.Filter{})
		before := front.Calls()
		timeline := f.Timeline(n.Context(), listing, fleet.Window{Since: n.began})
		n.want(timeline.Entries, 1, shrunk.Cluster+"/"+shrunk.Name, "Terminating")
		n.want(timeline.Entries, 1, edited.Cluster+"/"+edited.Name)
		n.want(timeline.Entries, 1, widened.Cluster+"/"+widened.Name)
		n.want(timeline.Entries, 1, "MaxSize=66")
		if calls := front.Calls() - before; calls > 12 || len(timeline.Gaps) > 0 {
			n.Errorf("%d calls, and gaps %v", calls, timeline.Gaps.Causes())
		}
	})
}

func TestPoolsThatWereNotAskedAboutAreNamed(t *testing.T) {
	overnight(t, sandbox.Options{Clouds: []string{"nubes"}, Pools: 110}, func(n night) {
		n.wantGap(n.wake("").Gaps, true, "(40 pools): not asked")
		n.wantGap(n.wake("", func(w *fleet.Window) { w.AskAll = true }).Gaps, false, "")
	})
}
