package fleet_test

import (
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/providers"
	"pooldeck/backend/store"
	"pooldeck/internal/sandbox"
)

// write is a row of the journal about the one pool that a filter matches, sent now.
func (n night) write(words string, action backend.Action, phase store.Phase, outcome store.Outcome) store.Operation {
	pool, now := n.wake(words).Pools[0][0], time.Now()
	return store.Operation{
		Pool: store.KeyOf(pool), Ref: pool.Ref, At: now, SentAt: now, Actor: "laptop", Action: action, Phase: phase, Outcome: outcome, Before: pool.Spec, After: pool.Spec,
	}
}

func TestATeammatesResizeIsNotTakenForOurs(t *testing.T) {
	for name, ours := range map[string]struct {
		action  backend.Action
		phase   store.Phase
		outcome store.Outcome
		ago     time.Duration
	}{
		"lost, and never applied":       {backend.Scale, store.Sending, store.Failed, 0},
		"never seen to end":             {backend.Scale, store.Sending, store.Running, time.Hour},
		"a resume that was only second": {backend.Resume, store.Accepted, store.Succeeded, 0},
	} {
		t.Run(name, func(t *testing.T) {
			overnight(t, onlyEKS, func(n night) {
				write := n.write("cluster:dev name:apps", ours.action, ours.phase, ours.outcome)
				write.After.Sizes.Desired = backend.Known(5)
				n.journal(write)
				time.Sleep(ours.ago)
				n.Start("dana").Do(scaling("dev/apps", 5))
				entries := n.wake("cluster:dev").Entries
				n.want(entries, 1, "desired 3 → 5", "by=a user request")
				n.want(entries, 0, "[cloud]", "by=laptop")
			})
		})
	}
}

func TestAWriteExplainsOnlyOneResize(t *testing.T) {
	overnight(t, onlyEKS, func(n night) {
		n.laptop.Do(scaling("dev/apps", 4))
		for _, desired := range []int{5, 4} {
			time.Sleep(10 * time.Second)
			n.AWS.Autoscale(n.Truth("eks", "dev", "apps").Key, desired)
		}
		time.Sleep(time.Hour)
		entries := n.wake("cluster:dev").Entries
		n.want(entries, 1, "[cloud]", "desired 5 → 4", "by=an autoscaler")
		n.want(entries, 0, "[cloud]", "desired 3 → 4")
	})
}

func TestATeammatesEditIsNoEchoOfAnOpenWriteOrADrain(t *testing.T) {
	for action, later := range map[backend.Action]time.Duration{backend.SetLabels: time.Hour, backend.Drain: 0} {
		t.Run(string(action), func(t *testing.T) {
			overnight(t, onlyEKS, func(n night) {
				n.journal(n.write("name:compilers", action, store.Accepted, store.Running))
				time.Sleep(later)
				dana := n.Start("dana")
				label := ops.Request{Action: backend.SetLabels, Names: []string{"studio/karpenter:compilers"}, Pairs: []ops.PairEdit{{Key: "shift", Value: "day"}}}
				dana.Apply(dana.Plan(label), ops.Confirmation{})
				n.want(n.wake("name:compilers").Entries, 1, "by=pooldeck")
			})
		})
	}
}

func TestAFilterThatAnUnaskedClusterMightChangeIsAGap(t *testing.T) {
	overnight(t, onlyEKS, func(n night) {
		n.AWS.Kube("dev").Deny("list nodes")
		n.wantGap(n.wake("cluster:dev health:failing").Gaps, false, "the nodes of aws-dev/eu-central-1/dev")
		if gaps := n.wake("cluster:shop health:failing").Gaps; len(gaps) > 0 {
			n.Errorf("another cluster has the gaps %v", gaps.Causes())
		}
	})
}

func TestAnACKPoolsEventsBehindItsClustersLatestAreAGap(t *testing.T) {
	overnight(t, sandbox.Options{Clouds: []string{"ack"}}, func(n night) {
		dana := n.Start("dana")
		label := func(pool string, value rune) {
			request := ops.Request{Action: backend.SetLabels, Names: []string{pool}, Pairs: []ops.PairEdit{{Key: "turn", Value: string(value)}}}
			dana.Apply(dana.Plan(request), ops.Confirmation{})
		}
		label("shop-cn/db", 'a')
		for turn := 'a'; turn <= 'z'; turn++ {
			label("shop-cn/api", turn)
		}
		shift := n.wake("cluster:shop-cn name:db")
		n.wantGap(shift.Gaps, true, "only ACK's latest were read")
		n.want(shift.Entries, 0, "[cloud]", "by= : :")

		time.Sleep(time.Hour)
		n.began = time.Now()
		for turn := 'b'; turn <= 'c'; turn++ {
			label("shop-cn/db", turn)
		}
		n.wantGap(n.wake("cluster:shop-cn name:db", func(w *fleet.Window) { w.Since = w.Since.Add(-time.Minute) }).Gaps, false, "")
	})
}

func TestAnEntryPassesAFilterThroughItsTwin(t *testing.T) {
	overnight(t, sandbox.Options{Clouds: []string{"eks", "crossplane"}}, func(n night) {
		runners := n.Truth("eks", "platform", "runners")
		n.AWS.KillNode(runners.Key, n.AWS.Machines(runners.Key)[0].ID, time.Now())
		time.Sleep(time.Hour)
		entry := n.wake("name:*runners").Entries[0]
		for words, want := range map[string]bool{"provider:eks": true, "provider:crossplane": true, "provider:ack": false} {
			if match, _ := filter.Parse(words, providers.Types()); entry.Matches(match) != want {
				n.Errorf("%s: want %v", words, want)
			}
		}
	})
}

func TestTheDemosSuspendsAreDatedAsTheirRecords(t *testing.T) {
	overnight(t, sandbox.Options{Clouds: []string{"eks", "ack"}}, func(n night) {
		n.began = n.began.Add(-time.Hour)
		n.want(n.wake("name:batch,render").Entries, 0)
	})
}

func TestATeammatesQuickChangesEachHaveAnEntry(t *testing.T) {
	overnight(t, onlyEKS, func(n night) {
		dana := n.Start("dana")
		dana.Do(scaling("dev/apps", 4))
		dana.Do(ops.Request{Action: backend.SetLabels, Names: []string{"dev/apps"}, Pairs: []ops.PairEdit{{Key: "team", Value: "x"}}})
		dana.Do(scaling("dev/apps", 3))
		dana.Do(scaling("dev/apps", 4))
		entries := fleet.Brief(n.wake("cluster:dev").Entries)
		n.want(entries, 4, "[cloud]")
		n.want(entries, 2, "desired 3 → 4: ConfigUpdate DesiredSize=4")
		n.want(entries, 1, "desired 4 → 3: ConfigUpdate DesiredSize=3")
		n.want(entries, 1, "by= Successful: ConfigUpdate LabelsToAdd")
	})
}

func TestAClustersOperationIsToldOnceAndOfNoOnePool(t *testing.T) {
	overnight(t, sandbox.Options{Clouds: []string{"nubes"}}, func(n night) {
		n.laptop.Do(scaling("edge/general", 5))
		n.want(n.wake("cluster:edge").Entries, 0, "[cloud]")
		time.Sleep(time.Hour)
		n.Start("dana").Do(scaling("edge/general", 6))
		entries := fleet.Brief(n.wake("cluster:edge").Entries)
		n.want(entries, 1, "[cloud]")
		n.want(entries, 1, "[cloud] nubes/-/edge by= succeeded: modify: ")
	})
}

func TestATeammatesACKTaskIsOneEntryWithThePoolsSizes(t *testing.T) {
	overnight(t, sandbox.Options{Clouds: []string{"ack"}}, func(n night) {
		n.Start("dana").Do(ops.Request{Action: backend.Scale, Names: []string{"shop-cn/workers"}, Resize: backend.Resize{Min: ops.Exactly(5)}})
		entries := fleet.Brief(n.wake("cluster:shop-cn name:workers").Entries)
		n.want(entries, 1, "[cloud]")
		n.want(entries, 1, "nodepool_", "sizes now: ", "5")
	})
}
