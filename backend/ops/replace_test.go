package ops_test

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/kube"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
	"pooldeck/internal/config"
)

const deadPacker = "ip-10-0-1-15"

func replace(pool string, nodes ...string) ops.Request {
	return ops.Request{Action: backend.Replace, Names: []string{pool}, Nodes: nodes}
}

func shrinking(request ops.Request) ops.Request {
	request.Shrink = true
	return request
}

func wantWarning(t *testing.T, plan *ops.Plan, says string) {
	t.Helper()
	wantText(t, strings.Join(ops.Sentences(plan.Steps[0].Warnings), "\n"), says)
}

func (f *fixture) machines(cloud string, name string) (ids []string) {
	cluster, pool, _ := strings.Cut(name, "/")
	host := f.Fronts[cloud].Cloud.(interface{ Machines(sim.Key) []sim.Instance })
	for _, machine := range host.Machines(f.Truth(cloud, cluster, pool).Key) {
		ids = append(ids, machine.ID)
	}
	return ids
}

// wantReplaced checks that a pool has lost exactly these machines, and has the given number now.
func (f *fixture) wantReplaced(cloud string, name string, before, gone []string, size int) {
	f.t.Helper()
	now := f.machines(cloud, name)
	lost := slices.DeleteFunc(slices.Clone(before), func(id string) bool { return slices.Contains(now, id) })
	cluster, pool, _ := strings.Cut(name, "/")
	if desired := f.Truth(cloud, cluster, pool).Desired; !slices.Equal(lost, gone) || len(now) != size || desired != size {
		f.t.Errorf("%s lost %v and has %d of %d machines; want %v and %d", name, lost, len(now), desired, gone, size)
	}
}

func isRemoval(call sim.Call) bool {
	return call.Write && (call.Path == "/" || call.Method == http.MethodDelete)
}

func (f *fixture) removals() int {
	return len(slices.DeleteFunc(f.Writes(), func(call sim.Call) bool { return !isRemoval(call) }))
}

var replaceable = map[string]string{"eks": "dev/apps", "k2": "billing/general", "ack": "shop-cn/api"}

func onEachCloud(t *testing.T, test func(f *fixture, cloud string, name string, before []string)) {
	for cloud, name := range replaceable {
		t.Run(cloud, func(t *testing.T) {
			withFixture(t, func(f *fixture) { test(f, cloud, name, f.machines(cloud, name)) }, cloud)
		})
	}
}

func TestReplaceTakesTheNamedMachinesOneAtATime(t *testing.T) {
	onEachCloud(t, func(f *fixture, cloud string, name string, before []string) {
		batch := f.Begin(f.Plan(replace(name, " "+strings.ToUpper(before[1]), before[2], before[1])), ops.Confirmation{})
		for batch.Operations()[0].Outcome == store.Running {
			if open := slices.DeleteFunc(f.nodes(name), func(node kube.Node) bool { return !node.Ready() || node.Live.Cordoned }); len(open) < len(before)-1 {
				f.t.Fatalf("only %d nodes take pods", len(open))
			}
			time.Sleep(time.Second)
		}
		f.wantVerified(batch.Operations()[0], backend.ByCluster, "is Ready")
		f.wantReplaced(cloud, name, before, before[1:3], len(before))
		wantText(f.t, f.Plan(replace(name, before[1])).Steps[0].Skipped.String(), "already replaced")
		if _, err := f.Ops.PlanUndo(f.t.Context(), "1"); err == nil {
			f.t.Error("it can be undone")
		}
	})
}

func TestReplaceCanShrink(t *testing.T) {
	onEachCloud(t, func(f *fixture, cloud string, name string, before []string) {
		done := f.try(shrinking(replace(name, before[0])))
		f.wantVerified(done, backend.ByCluster, "is gone")
		f.wantReplaced(cloud, name, before, before[:1], len(before)-1)
		if !done.After.Sizes.Desired.Is(len(before) - 1) {
			f.t.Errorf("the journal has %s", done.After.Sizes)
		}
	})
}

func TestADeadOrUnjoinedMachineIsReplaced(t *testing.T) {
	withFixture(t, func(f *fixture) {
		plan := f.Plan(replace("orders/packers", deadPacker))
		wantWarning(f.t, plan, "is unreachable")
		if plan.ConfirmName(nil) != "packers" {
			f.t.Error("a protected source asks for no name")
		}
		replaced := f.Apply(plan, ops.Confirmation{Timeout: time.Minute})[0]
		f.wantVerified(replaced, backend.ByCluster, deadPacker)
		wantText(f.t, strings.Join(replaced.Warnings, " "), "without waiting for the pods of 1 dead node")

		mailers := f.machines("eks", "orders/mailer")
		f.wantVerified(f.try(replace("orders/mailer", mailers[2])), backend.ByCluster, mailers[2]+" is gone")

		feed := f.Truth("ack", "shop-cn", "feed").Key
		dead := f.ACK.Machines(feed)[slices.IndexFunc(f.ACK.Machines(feed), func(machine sim.Instance) bool { return machine.Dead })]
		f.wantVerified(f.try(replace("shop-cn/feed", dead.Node)), backend.ByCluster, "is Ready")
		if left := f.ACK.Unreleased(feed); len(left) > 0 {
			f.t.Errorf("still billed: %v", left)
		}
	}, "ack")
}

func TestWhatReplaceRefuses(t *testing.T) {
	withFixture(t, func(f *fixture) {
		apps, runners := f.machines("eks", "dev/apps"), f.machines("eks", "platform/runners")
		for _, c := range []struct {
			request ops.Request
			says    string
		}{
			{replace("dev/apps", "ip-10"), "is ambiguous"},
			{replace("dev/apps", ""), "not one of the pool's nodes"},
			{replace("dev/apps", apps[0][:len(apps[0])-1]), "not one of the pool's nodes"},
			{replace("dev/ci", apps[0]), "not one of the pool's nodes"},
			{shrinking(replace("dev/apps", apps...)), "min is 1"},
			{replace("orders/archive", f.machines("eks", "orders/archive")[0]), "is scaled to zero"},
			{shrinking(replace("platform/runners", runners[0])), "Crossplane platform-runners owns this pool"},
			{replace("platform-runners", runners[0]), "through an EKS source"},
			{replace("edge/general", "any"), "Nubes has no call"},
			{replace("shop-cn/workers", f.machines("ack", "shop-cn/workers")[0]), "refills only to its min"},
			{replace("shop-cn/db", f.machines("ack", "shop-cn/db")[0]), "--force=billing"},
		} {
			f.wantRefusal(f.Plan(c.request), c.says)
		}
		for says, adjust := range map[string]func(*fleet.Source){
			"read-only":     func(source *fleet.Source) { source.ReadOnly = true },
			"is cloud-only": func(source *fleet.Source) { source.CloudOnly = true },
		} {
			f.wantRefusal(f.Start("desk", adjust).Plan(replace("dev/apps", apps[0])), says)
		}
		f.wantNoWrites()
	}, "ack", "crossplane", "nubes")
}

func TestReplaceStopsAtTheFirstFailure(t *testing.T) {
	withFixture(t, func(f *fixture) {
		edge := f.machines("eks", "orders/edge")
		stuck := f.try(replace("orders/edge", edge[0], edge[1]))
		f.wantOutcome(stuck, store.Unknown, "has no Ready replacement: 3 machines, 2 Ready nodes")
		wantText(f.t, stuck.Error, "not touched: ")
		f.wantReplaced("eks", "orders/edge", edge, edge[:1], 3)

		// Repeating it waits for the same successor, and takes no second node.
		f.wantOutcome(f.try(replace("orders/edge", edge[1], edge[0])), store.Unknown, "has no Ready replacement")
		f.wantReplaced("eks", "orders/edge", edge, edge[:1], 3)

		web := f.machines("eks", "shop/web")
		blocked := f.Apply(f.Plan(replace("shop/web", web...)), ops.Confirmation{Timeout: 5 * time.Minute})[0]
		f.wantOutcome(blocked, store.Failed, "blocked by disruption budget")
		wantText(f.t, blocked.Error, "may be left cordoned")
		if stopped := slices.IndexFunc(blocked.Replacements, func(turn store.Replacement) bool { return turn.Stage != store.Replaced }); stopped >= 0 {
			f.wantReplaced("eks", "shop/web", web, web[:stopped], 6)
		}
	})
}

func TestARemovalIsNeverRepeatedBlindly(t *testing.T) {
	for fault, want := range map[sim.Fault]struct {
		outcome      store.Outcome
		calls, taken int
	}{
		sim.LostAnswer: {store.Succeeded, 1, 1}, sim.LateError: {store.Succeeded, 1, 1},
		sim.Throttle: {store.Succeeded, 2, 1}, sim.Reset: {store.Failed, 1, 0},
	} {
		t.Run(string(fault), func(t *testing.T) {
			onEachCloud(t, func(f *fixture, cloud string, name string, before []string) {
				next := fault
				f.Fronts[cloud].Inject(func(call sim.Call) (met sim.Fault) {
					if isRemoval(call) {
						met, next = next, sim.NoFault
					}
					return met
				})
				f.wantOutcome(f.try(shrinking(replace(name, before[0]))), want.outcome, "")
				f.wantReplaced(cloud, name, before, before[:want.taken], len(before)-want.taken)
				if f.removals() != want.calls {
					f.t.Errorf("%d removals were sent, want %d", f.removals(), want.calls)
				}
			})
		})
	}
}

// The process dies just after each of its writes in turn: cordon, eviction, growth and removal.
func TestTheSameCommandFinishesAReplaceAfterAnyCrash(t *testing.T) {
	for survived := range 14 {
		t.Run(strconv.Itoa(survived), func(t *testing.T) {
			onEachCloud(t, func(f *fixture, cloud string, name string, before []string) {
				request, doomed := replace(name, before[0], before[1]), f.Start("laptop")
				var writes atomic.Int32
				doomed.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
					response, err := send()
					if len(f.Writes()) > survived && writes.Add(1) == 1 {
						doomed.Kill()
					}
					return response, err
				}
				doomed.Apply(doomed.Plan(request), ops.Confirmation{})
				f.Ops.Settle(f.t.Context())
				plan := f.Plan(request)
				// A cloud takes no other change while it is removing a machine.
				for tries := 0; len(plan.Steps[0].Refusals) > 0 && tries < 10; tries++ {
					time.Sleep(5 * time.Second)
					plan = f.Plan(request)
				}
				if !plan.Steps[0].Skips() {
					f.wantVerified(f.Apply(plan, ops.Confirmation{})[0], backend.ByCluster, "is Ready")
				}
				f.wantReplaced(cloud, name, before, before[:2], len(before))
				if f.removals() != 2 {
					f.t.Errorf("%d removals were sent", f.removals())
				}
			})
		})
	}
}

func TestRecoveryOnlyReadsAndNamesWhatIsLeft(t *testing.T) {
	withFixture(t, func(f *fixture) {
		before, doomed := f.machines("eks", "dev/apps"), f.Start("laptop")
		doomed.Around = func(_ *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			response, err := send()
			if f.removals() > 0 {
				doomed.Kill()
			}
			return response, err
		}
		doomed.Apply(doomed.Plan(replace("dev/apps", before[0], before[1])), ops.Confirmation{})
		writes := len(f.Writes())
		settled, err := f.Ops.Wait(f.t.Context(), "1", 0)
		if err != nil || len(f.Writes()) != writes {
			f.t.Fatalf("%v, with writes %v", err, f.Writes()[writes:])
		}
		f.wantOutcome(settled[0], store.Failed, "is Ready; `pooldeck replace "+apps+" "+before[1]+"` finishes it")
	})
}

func TestOneReplaceAtATimeInAPool(t *testing.T) {
	withFixture(t, func(f *fixture) {
		before, other := f.machines("eks", "dev/apps"), f.Start("laptop")
		second := other.Plan(replace("dev/apps", before[1]))
		first := f.Begin(f.Plan(replace("dev/apps", before[0])), ops.Confirmation{})
		time.Sleep(time.Second)
		f.wantOutcome(other.Apply(second, ops.Confirmation{})[0], store.Failed, "another replace is under way")
		first.Wait(f.t.Context())
		f.wantReplaced("eks", "dev/apps", before, before[:1], 3)
	})
}

func TestADeniedRemovalLeavesTheMachineAndSaysSo(t *testing.T) {
	withFixture(t, func(f *fixture) {
		before := f.machines("eks", "dev/apps")
		f.AWS.Deny("autoscaling:TerminateInstanceInAutoScalingGroup")
		denied := f.try(replace("dev/apps", before[0]))
		f.wantOutcome(denied, store.Failed, "TerminateInstanceInAutoScalingGroup")
		wantText(f.t, denied.Error, "may be left cordoned")
		f.wantReplaced("eks", "dev/apps", before, nil, 3)
	})
}

func TestReplaceNeedsTheRightClusterAndItsPods(t *testing.T) {
	withFixture(t, func(f *fixture) {
		request := shrinking(replace("dev/apps", f.machines("eks", "dev/apps")[0]))
		k2 := f.Config.Sources[slices.IndexFunc(f.Config.Sources, func(source config.Source) bool { return source.Type == "k2" })]
		misled := f.Start("desk", func(source *fleet.Source) {
			source.Kube.Kubeconfig, source.Kube.Contexts = k2.Kubeconfig, map[string]string{"dev": k2.Contexts["billing"]}
		})
		f.wantRefusal(misled.Plan(request), "check that the context is this cluster's")
		f.AWS.Kube("dev").Deny("list pods")
		f.wantRefusal(f.Plan(request), "cannot list pods")
		f.wantNoWrites()
	}, "k2")
}
