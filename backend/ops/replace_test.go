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

func (b *bed) machines(cloud string, name string) (ids []string) {
	cluster, pool, _ := strings.Cut(name, "/")
	host := b.Fronts[cloud].Cloud.(interface{ Machines(sim.Key) []sim.Instance })
	for _, machine := range host.Machines(b.Truth(cloud, cluster, pool).Key) {
		ids = append(ids, machine.ID)
	}
	return ids
}

// wantReplaced checks that a pool has lost exactly these machines, and has the given number now.
func (b *bed) wantReplaced(cloud string, name string, before, gone []string, size int) {
	b.t.Helper()
	now := b.machines(cloud, name)
	lost := slices.DeleteFunc(slices.Clone(before), func(id string) bool { return slices.Contains(now, id) })
	cluster, pool, _ := strings.Cut(name, "/")
	if desired := b.Truth(cloud, cluster, pool).Desired; !slices.Equal(lost, gone) || len(now) != size || desired != size {
		b.t.Errorf("%s lost %v and has %d of %d machines; want %v and %d", name, lost, len(now), desired, gone, size)
	}
}

func isRemoval(call sim.Call) bool {
	return call.Write && (call.Path == "/" || call.Method == http.MethodDelete)
}

func (b *bed) removals() int {
	return len(slices.DeleteFunc(b.Writes(), func(call sim.Call) bool { return !isRemoval(call) }))
}

var replaceable = map[string]string{"eks": "dev/apps", "k2": "billing/general", "ack": "shop-cn/api"}

func onEachCloud(t *testing.T, test func(b *bed, cloud string, name string, before []string)) {
	for cloud, name := range replaceable {
		t.Run(cloud, func(t *testing.T) {
			inBed(t, func(b *bed) { test(b, cloud, name, b.machines(cloud, name)) }, cloud)
		})
	}
}

func TestReplaceTakesTheNamedMachinesOneAtATime(t *testing.T) {
	onEachCloud(t, func(b *bed, cloud string, name string, before []string) {
		batch := b.Begin(b.Plan(replace(name, " "+strings.ToUpper(before[1]), before[2], before[1])), ops.Confirmation{})
		for batch.Operations()[0].Outcome == store.Running {
			if open := slices.DeleteFunc(b.nodes(name), func(node kube.Node) bool { return !node.Ready() || node.Live.Cordoned }); len(open) < len(before)-1 {
				b.t.Fatalf("only %d nodes take pods", len(open))
			}
			time.Sleep(time.Second)
		}
		b.wantVerified(batch.Operations()[0], backend.ByCluster, "is Ready")
		b.wantReplaced(cloud, name, before, before[1:3], len(before))
		wantText(b.t, b.Plan(replace(name, before[1])).Steps[0].Skipped.String(), "already replaced")
		if _, err := b.Ops.PlanUndo(b.t.Context(), "1"); err == nil {
			b.t.Error("it can be undone")
		}
	})
}

func TestReplaceCanShrink(t *testing.T) {
	onEachCloud(t, func(b *bed, cloud string, name string, before []string) {
		done := b.try(shrinking(replace(name, before[0])))
		b.wantVerified(done, backend.ByCluster, "is gone")
		b.wantReplaced(cloud, name, before, before[:1], len(before)-1)
		if !done.After.Sizes.Desired.Is(len(before) - 1) {
			b.t.Errorf("the journal has %s", done.After.Sizes)
		}
	})
}

func TestADeadOrUnjoinedMachineIsReplaced(t *testing.T) {
	inBed(t, func(b *bed) {
		plan := b.Plan(replace("orders/packers", deadPacker))
		wantWarning(b.t, plan, "is dead")
		if plan.ConfirmName(nil) != "packers" {
			b.t.Error("a protected source asks for no name")
		}
		replaced := b.Apply(plan, ops.Confirmation{Timeout: time.Minute})[0]
		b.wantVerified(replaced, backend.ByCluster, deadPacker)
		wantText(b.t, strings.Join(replaced.Warnings, " "), "without waiting for the pods of 1 dead node")

		mailers := b.machines("eks", "orders/mailer")
		b.wantVerified(b.try(replace("orders/mailer", mailers[2])), backend.ByCluster, mailers[2]+" is gone")

		feed := b.Truth("ack", "shop-cn", "feed").Key
		dead := b.ACK.Machines(feed)[slices.IndexFunc(b.ACK.Machines(feed), func(machine sim.Instance) bool { return machine.Dead })]
		b.wantVerified(b.try(replace("shop-cn/feed", dead.Node)), backend.ByCluster, "is Ready")
		if left := b.ACK.Unreleased(feed); len(left) > 0 {
			b.t.Errorf("still billed: %v", left)
		}
	}, "ack")
}

func TestWhatReplaceRefuses(t *testing.T) {
	inBed(t, func(b *bed) {
		apps, runners := b.machines("eks", "dev/apps"), b.machines("eks", "platform/runners")
		for _, c := range []struct {
			request ops.Request
			says    string
		}{
			{replace("dev/apps", "ip-10"), "is ambiguous"},
			{replace("dev/apps", ""), "not one of the pool's nodes"},
			{replace("dev/apps", apps[0][:len(apps[0])-1]), "not one of the pool's nodes"},
			{replace("dev/ci", apps[0]), "not one of the pool's nodes"},
			{shrinking(replace("dev/apps", apps...)), "min is 1"},
			{replace("orders/archive", b.machines("eks", "orders/archive")[0]), "asks for no nodes"},
			{shrinking(replace("platform/runners", runners[0])), "Crossplane platform-runners owns this pool"},
			{replace("platform-runners", runners[0]), "through an EKS source"},
			{replace("edge/general", "any"), "Nubes has no call"},
			{replace("shop-cn/workers", b.machines("ack", "shop-cn/workers")[0]), "refills only to its min"},
			{replace("shop-cn/db", b.machines("ack", "shop-cn/db")[0]), "--force=billing"},
		} {
			b.wantRefusal(b.Plan(c.request), c.says)
		}
		for says, adjust := range map[string]func(*fleet.Source){
			"read-only":                 func(source *fleet.Source) { source.ReadOnly = true },
			"stays out of its clusters": func(source *fleet.Source) { source.CloudOnly = true },
		} {
			b.wantRefusal(b.Start("desk", adjust).Plan(replace("dev/apps", apps[0])), says)
		}
		b.wantNoWrites()
	}, "ack", "crossplane", "nubes")
}

func TestReplaceStopsAtTheFirstFailure(t *testing.T) {
	inBed(t, func(b *bed) {
		edge := b.machines("eks", "orders/edge")
		stuck := b.try(replace("orders/edge", edge[0], edge[1]))
		b.wantOutcome(stuck, store.Unknown, "has no Ready successor: 3 machines, 2 Ready nodes")
		wantText(b.t, stuck.Error, "not touched: ")
		b.wantReplaced("eks", "orders/edge", edge, edge[:1], 3)

		// Repeating it waits for the same successor, and takes no second node.
		b.wantOutcome(b.try(replace("orders/edge", edge[1], edge[0])), store.Unknown, "has no Ready successor")
		b.wantReplaced("eks", "orders/edge", edge, edge[:1], 3)

		web := b.machines("eks", "shop/web")
		blocked := b.Apply(b.Plan(replace("shop/web", web...)), ops.Confirmation{Timeout: 5 * time.Minute})[0]
		b.wantOutcome(blocked, store.Failed, "blocked by disruption budget")
		wantText(b.t, blocked.Error, "may be left cordoned")
		if stopped := slices.IndexFunc(blocked.Replacements, func(turn store.Replacement) bool { return turn.Stage != store.Replaced }); stopped >= 0 {
			b.wantReplaced("eks", "shop/web", web, web[:stopped], 6)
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
			onEachCloud(t, func(b *bed, cloud string, name string, before []string) {
				next := fault
				b.Fronts[cloud].Inject(func(call sim.Call) (met sim.Fault) {
					if isRemoval(call) {
						met, next = next, sim.NoFault
					}
					return met
				})
				b.wantOutcome(b.try(shrinking(replace(name, before[0]))), want.outcome, "")
				b.wantReplaced(cloud, name, before, before[:want.taken], len(before)-want.taken)
				if b.removals() != want.calls {
					b.t.Errorf("%d removals were sent, want %d", b.removals(), want.calls)
				}
			})
		})
	}
}

// The process dies just after each of its writes in turn: cordon, eviction, growth and removal.
func TestTheSameCommandFinishesAReplaceAfterAnyCrash(t *testing.T) {
	for survived := range 14 {
		t.Run(strconv.Itoa(survived), func(t *testing.T) {
			onEachCloud(t, func(b *bed, cloud string, name string, before []string) {
				request, doomed := replace(name, before[0], before[1]), b.Start("laptop")
				var writes atomic.Int32
				doomed.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
					response, err := send()
					if len(b.Writes()) > survived && writes.Add(1) == 1 {
						doomed.Kill()
					}
					return response, err
				}
				doomed.Apply(doomed.Plan(request), ops.Confirmation{})
				b.Ops.Settle(b.t.Context())
				plan := b.Plan(request)
				// A cloud takes no other change while it is removing a machine.
				for tries := 0; len(plan.Steps[0].Refusals) > 0 && tries < 10; tries++ {
					time.Sleep(5 * time.Second)
					plan = b.Plan(request)
				}
				if !plan.Steps[0].Skips() {
					b.wantVerified(b.Apply(plan, ops.Confirmation{})[0], backend.ByCluster, "is Ready")
				}
				b.wantReplaced(cloud, name, before, before[:2], len(before))
				if b.removals() != 2 {
					b.t.Errorf("%d removals were sent", b.removals())
				}
			})
		})
	}
}

func TestRecoveryOnlyReadsAndNamesWhatIsLeft(t *testing.T) {
	inBed(t, func(b *bed) {
		before, doomed := b.machines("eks", "dev/apps"), b.Start("laptop")
		doomed.Around = func(_ *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			response, err := send()
			if b.removals() > 0 {
				doomed.Kill()
			}
			return response, err
		}
		doomed.Apply(doomed.Plan(replace("dev/apps", before[0], before[1])), ops.Confirmation{})
		writes := len(b.Writes())
		settled, err := b.Ops.Wait(b.t.Context(), "1", 0)
		if err != nil || len(b.Writes()) != writes {
			b.t.Fatalf("%v, with writes %v", err, b.Writes()[writes:])
		}
		b.wantOutcome(settled[0], store.Failed, "is Ready; `pooldeck replace "+apps+" "+before[1]+"` finishes it")
	})
}

func TestOneReplaceAtATimeInAPool(t *testing.T) {
	inBed(t, func(b *bed) {
		before, other := b.machines("eks", "dev/apps"), b.Start("laptop")
		second := other.Plan(replace("dev/apps", before[1]))
		first := b.Begin(b.Plan(replace("dev/apps", before[0])), ops.Confirmation{})
		time.Sleep(time.Second)
		b.wantOutcome(other.Apply(second, ops.Confirmation{})[0], store.Failed, "another replace is under way")
		first.Wait(b.t.Context())
		b.wantReplaced("eks", "dev/apps", before, before[:1], 3)
	})
}

func TestADeniedRemovalLeavesTheMachineAndSaysSo(t *testing.T) {
	inBed(t, func(b *bed) {
		before := b.machines("eks", "dev/apps")
		b.AWS.Deny("autoscaling:TerminateInstanceInAutoScalingGroup")
		denied := b.try(replace("dev/apps", before[0]))
		b.wantOutcome(denied, store.Failed, "TerminateInstanceInAutoScalingGroup")
		wantText(b.t, denied.Error, "may be left cordoned")
		b.wantReplaced("eks", "dev/apps", before, nil, 3)
	})
}

func TestReplaceNeedsTheRightClusterAndItsPods(t *testing.T) {
	inBed(t, func(b *bed) {
		request := shrinking(replace("dev/apps", b.machines("eks", "dev/apps")[0]))
		k2 := b.Config.Sources[slices.IndexFunc(b.Config.Sources, func(source config.Source) bool { return source.Type == "k2" })]
		misled := b.Start("desk", func(source *fleet.Source) {
			source.Kube.Kubeconfig, source.Kube.Contexts = k2.Kubeconfig, map[string]string{"dev": k2.Contexts["billing"]}
		})
		b.wantRefusal(misled.Plan(request), "check that the context is this cluster's")
		b.AWS.Kube("dev").Deny("list pods")
		b.wantRefusal(b.Plan(request), "cannot list pods")
		b.wantNoWrites()
	}, "k2")
}
