package ops_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
	"pooldeck/internal/rig"
)

func scaleAll(name string, least, desired, most int) ops.Request {
	request := resumeTo(name, least, desired, most)
	request.Action = backend.Scale
	return request
}

func resumeCluster(name string) ops.Request {
	return ops.Request{Action: backend.Resume, ClusterName: name}
}

func stepFor(plan *ops.Plan, pool string) *ops.Step {
	return plan.Steps[slices.IndexFunc(plan.Steps, func(step *ops.Step) bool { return step.Ref.Pool == pool })]
}

func (b *bed) withSlowClock(machine string) *rig.Process {
	process := b.Start(machine)
	process.Ops.Clock = func() time.Time { return time.Now().Add(-4 * time.Hour) }
	return process
}

// atFirst runs meanwhile at the first call that fits, and then has that call meet a fault.
func (b *bed) atFirst(cloud string, fits func(*http.Request) bool, fault sim.Fault, meanwhile func()) {
	var once sync.Once
	b.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		if fits(request) {
			once.Do(func() {
				meanwhile()
				b.Fronts[cloud].Inject(func(call sim.Call) (met sim.Fault) {
					if call.Write {
						met, fault = fault, sim.NoFault
					}
					return met
				})
			})
		}
		return send()
	}
}

func tagging(method string) func(*http.Request) bool {
	return func(request *http.Request) bool {
		return request.Method == method && strings.HasPrefix(request.URL.Path, "/tags")
	}
}

func updating(request *http.Request) bool { return isUpdate(request.URL.Path) }

func modifying(request *http.Request) bool {
	return request.Method == http.MethodPut && strings.Contains(request.URL.Path, "/nodepools/")
}

func TestClocksDoNotDecideWhichRecordIsNewer(t *testing.T) {
	for _, denied := range [][]string{nil, {"eks:TagResource"}} {
		t.Run(strings.Join(denied, ""), func(t *testing.T) {
			inBed(t, func(b *bed) {
				b.AWS.Deny(denied...)
				b.Do(on(backend.Suspend, apps))
				b.AWS.Deny()
				desk := b.withSlowClock("desk")
				desk.Do(resumeTo(apps, 4, 5, 8))
				desk.Do(on(backend.Suspend, apps))
				b.Do(on(backend.Resume, apps))
				b.wantSizes(b.dev("apps"), "4/5/8")
			})
		})
	}
}

func TestALocalRecordOutranksTheTagThatItCouldNotReplace(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		b.AWS.Resize(appsKey, 4, 5, 8)
		b.AWS.Deny("eks:TagResource")
		b.wantOutcome(b.Start("runner").Apply(b.Start("runner").Plan(on(backend.Suspend, apps)), ops.Confirmation{})[0], store.Failed, "remove that tag")
		b.wantSizes(b.dev("apps"), "4/5/8")
		desk := b.withSlowClock("laptop")
		wantText(b.t, strings.Join(desk.Do(on(backend.Suspend, apps)).Warnings, " "), "an older one (min 1, desired 3, max 8) would mislead")
		desk.Do(on(backend.Resume, apps))
		b.wantSizes(b.dev("apps"), "4/5/8")
	})
}

func TestASuspendThatWasSeenToEndWakesNothing(t *testing.T) {
	for _, c := range []struct {
		cloud         string
		cluster, pool string
		skipped       bool
	}{{"eks", "dev", "apps", true}, {"k2", "billing", "invoices", false}} {
		t.Run(string(c.cloud), func(t *testing.T) {
			inBed(t, func(b *bed) {
				name, was := c.cluster+"/"+c.pool, b.Truth(c.cloud, c.cluster, c.pool)
				// An earlier write that was never answered has no bearing on this suspend.
				b.Fronts[c.cloud].Inject(func(call sim.Call) sim.Fault { return map[bool]sim.Fault{true: sim.ServerError}[call.Write] })
				b.wantOutcome(b.try(scaleTo(name, was.Max)), store.Failed, "never answered")
				b.Fronts[c.cloud].Inject(nil)
				b.Do(on(backend.Suspend, name))
				desk := b.Start("desk")
				desk.Do(resumeTo(name, 1, 3, was.Max))
				b.Fleet.Pools(b.t.Context(), filter.Filter{})
				desk.Do(scaleAll(name, 0, 0, was.Max))
				if step := stepFor(b.Plan(resumeCluster(c.cluster)), c.pool); step.Goes(nil) || (step.Skips()) != c.skipped {
					b.t.Errorf("%s, skipped %q, refused %v", step.Summary, step.Skipped, step.Refusals)
				}
				b.wantRefusal(b.Plan(on(backend.Resume, name)), "its last known sizes")
			}, "k2")
		})
	}
}

func TestAPoolThatRanWithMinZeroAndNoTagIsNeitherWokenNorPassedOver(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Do(on(backend.Suspend, apps))
		b.AWS.SetRecord(appsKey, "")
		b.AWS.Autoscale(appsKey, 1)
		b.Fleet.Pools(b.t.Context(), filter.Filter{})
		b.AWS.Autoscale(appsKey, 0)
		wantText(b.t, ops.Explain(stepFor(b.Plan(resumeCluster("dev")), "apps").Refusals), "--min 1 --desired 3 --max 8")
	})
}

func TestALostSuspendThatLandsLateHasItsRecord(t *testing.T) {
	inBed(t, func(b *bed) {
		was := b.Truth("k2", "billing", "invoices")
		b.atFirst("k2", updating, sim.ServerError, func() {})
		b.wantOutcome(b.try(on(backend.Suspend, "billing/invoices")), store.Failed, "never answered")
		b.Fleet.Pools(b.t.Context(), filter.Filter{})
		b.K2.Resize(was.Key, 0, 0, was.Max)
		b.Do(on(backend.Resume, "billing/invoices"))
		if now := b.Truth("k2", "billing", "invoices"); now.Min != was.Min || now.Desired != was.Desired {
			b.t.Errorf("%+v became %+v", was, now)
		}
	}, "k2")
}

func TestARecordThatCouldNotBeRemovedIsNotUsedTwice(t *testing.T) {
	inBed(t, func(b *bed) {
		b.AWS.Deny("eks:UntagResource")
		b.Do(on(backend.Suspend, apps))
		wantText(b.t, strings.Join(b.Do(on(backend.Resume, apps)).Warnings, " "), "Remove its tag")
		b.Do(scaleAll(apps, 0, 0, 8))
		wantText(b.t, ops.Explain(stepFor(b.Plan(resumeCluster("dev")), "apps").Refusals), "stale")

		b.Do(scaleAll(apps, 2, 4, 8))
		b.Do(on(backend.Suspend, apps))
		b.Do(on(backend.Resume, apps))
		b.wantSizes(b.dev("apps"), "2/4/8")
	})
}

func TestARecordThatStaysIsSpentOnceItsSizesReadBack(t *testing.T) {
	inBed(t, func(b *bed) {
		b.AWS.Deny("eks:UntagResource")
		b.Do(on(backend.Suspend, apps))
		b.Begin(b.Plan(on(backend.Resume, apps)), ops.Confirmation{}).WaitSent(b.t.Context())
		b.Close()
		time.Sleep(time.Minute)
		b.AWS.Resize(appsKey, 0, 0, 8)
		wantText(b.t, ops.Explain(stepFor(b.Start("laptop").Plan(resumeCluster("dev")), "apps").Refusals), "stale")
	})
}

func TestASuspendThatATeammateOvertookLeavesNoTag(t *testing.T) {
	inBed(t, func(b *bed) {
		b.atFirst("ack", modifying, sim.Throttle, func() { b.ACK.Resize(b.Truth("ack", "shop-cn", "api").Key, 0, 9, 0) })
		b.wantOutcome(b.try(on(backend.Suspend, "shop-cn/api")), store.Failed, "desired 4 → 9")
		if record := b.Truth("ack", "shop-cn", "api").Record; record != "" {
			b.t.Errorf("it keeps %q", record)
		}
	}, "ack")
}

func TestAThrottledDeleteDoesNotUndoATeammatesBounds(t *testing.T) {
	inBed(t, func(b *bed) {
		b.ACK.Deny("cs:DeleteClusterNodepool")
		b.atFirst("ack", modifying, sim.Throttle, func() { b.ACK.Resize(b.Truth("ack", "shop-cn", "search").Key, 4, 4, 12) })
		b.wantOutcome(b.try(on(backend.Delete, "shop-cn/search")), store.Failed, "")
		b.wantSizes(b.Truth("ack", "shop-cn", "search"), "4/-1/12")
	}, "ack")
}

func TestAnUnpinnedGroupIsSuspendedFromItsLiveSize(t *testing.T) {
	inBed(t, func(b *bed) {
		b.AWS.Autoscale(b.Truth("eks", "platform", "runners").Key, 4)
		wantText(b.t, b.Plan(on(backend.Suspend, runners)).Steps[0].Summary, "desired 4 → 0")
		b.Do(on(backend.Suspend, runners))
		b.Start("desk").Do(on(backend.Resume, runners))
		b.runnersStayAt("0/4/8", false)
	}, "crossplane")
}

func TestTwoMachinesOnOneNubesClusterBothHold(t *testing.T) {
	for later := time.Duration(0); later < time.Second; later += 130 * time.Millisecond {
		t.Run(later.String(), func(t *testing.T) {
			inBed(t, func(b *bed) {
				b.Fronts["nubes"].Latency = 50 * time.Millisecond
				desk := b.Start("desk")
				theirs := desk.Plan(ops.Request{Action: backend.Scale, Names: []string{"edge/burst"}, Resize: ops.Resize{Max: backend.Known(9)}})
				ours := b.Begin(b.Plan(scaleTo("edge/general", 6)), ops.Confirmation{Unattended: true})
				time.Sleep(later)
				b.wantOutcome(desk.Apply(theirs, ops.Confirmation{Unattended: true})[0], store.Succeeded, "")
				ours.Wait(b.t.Context())
				b.wantOutcome(ours.Operations()[0], store.Succeeded, "")
				b.wantSizes(b.Truth("nubes", "edge", "general"), "-1/6/-1")
				b.wantSizes(b.Truth("nubes", "edge", "burst"), "1/-1/9")
			}, "nubes")
		})
	}
}

func TestAListingWhileASuspendIsUnderWayKeepsItsRecord(t *testing.T) {
	inBed(t, func(b *bed) {
		was := b.Truth("k2", "billing", "invoices")
		atUpdate(b.Process, func() { b.Start("laptop").Fleet.Pools(b.t.Context(), filter.Filter{}) }, nil)
		b.Do(on(backend.Suspend, "billing/invoices"))
		b.Do(on(backend.Resume, "billing/invoices"))
		if now := b.Truth("k2", "billing", "invoices"); now.Min != was.Min || now.Desired != was.Desired {
			b.t.Errorf("%+v became %+v", was, now)
		}
	}, "k2")
}

func TestAResumeRemovesOnlyTheRecordThatItUsed(t *testing.T) {
	for _, fault := range []sim.Fault{sim.Throttle, sim.ServerError} {
		for cloud, name := range map[string]string{"eks": "dev/apps", "ack": "shop-cn/api"} {
			t.Run(cloud+" "+string(fault), func(t *testing.T) {
				inBed(t, func(b *bed) {
					b.Do(on(backend.Suspend, name))
					b.atFirst(cloud, tagging(http.MethodDelete), fault, func() {
						// All this is within the time that the call is given.
						time.Sleep(20 * time.Second)
						desk := b.Start("desk")
						desk.Begin(desk.Plan(on(backend.Suspend, name)), ops.Confirmation{}).WaitSent(b.t.Context())
						desk.Close()
					})
					b.try(on(backend.Resume, name))
					cluster, pool, _ := strings.Cut(name, "/")
					wantText(b.t, b.Truth(cloud, cluster, pool).Record, "by=desk")
				}, "ack")
			})
		}
	}
}

func TestAThrottledTagDoesNotReplaceALaterRecord(t *testing.T) {
	inBed(t, func(b *bed) {
		b.atFirst("eks", tagging(http.MethodPost), sim.Throttle, func() {
			b.AWS.Resize(appsKey, 4, 5, 8)
			b.Start("desk").Do(on(backend.Suspend, apps))
		})
		b.wantOutcome(b.try(on(backend.Suspend, apps)), store.Failed, "someone else")
		b.Do(on(backend.Resume, apps))
		b.wantSizes(b.dev("apps"), "4/5/8")
	})
}

func TestASuspendRemembersTheSizeThatItTookAway(t *testing.T) {
	for name, c := range map[string]struct {
		at    func(*http.Request) bool
		fault sim.Fault
	}{
		"throttled shrink": {updating, sim.Throttle}, "unanswered shrink": {updating, sim.ServerError},
		"throttled tag": {tagging(http.MethodPost), sim.Throttle}, "slow tag": {tagging(http.MethodPost), sim.NoFault},
	} {
		t.Run(name, func(t *testing.T) {
			inBed(t, func(b *bed) {
				b.atFirst("eks", c.at, c.fault, func() { b.AWS.Autoscale(appsKey, 5) })
				wantText(b.t, b.Do(on(backend.Suspend, apps)).Summary, "desired 5 → 0")
				b.Start("desk").Do(on(backend.Resume, apps))
				b.wantSizes(b.dev("apps"), "1/5/8")
			})
		})
	}
}

func TestASuspendThatRecordedTwiceAndFailedLeavesNoRecord(t *testing.T) {
	inBed(t, func(b *bed) {
		b.AWS.Autoscale(appsKey, 2)
		updates := 0
		atUpdate(b.Process, func() {
			if updates++; updates == 1 {
				b.AWS.Autoscale(appsKey, 5)
				b.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
					if call.Write && call.Method == http.MethodPost {
						return sim.Throttle
					}
					return sim.NoFault
				})
			}
		}, nil)
		b.wantOutcome(b.try(on(backend.Suspend, apps)), store.Failed, "not shrunk")
		if pool := b.Plan(on(backend.Resume, apps)).Steps[0].Pool; pool.Suspension != nil {
			b.t.Errorf("it keeps %+v", pool.Suspension)
		}
	})
}

func TestALostWriteIsNotRepeatedOverSomeoneElses(t *testing.T) {
	inBed(t, func(b *bed) {
		b.atFirst("eks", updating, sim.ServerError, func() { b.AWS.Resize(appsKey, 2, 7, 8) })
		b.wantOutcome(b.try(scaleTo(apps, 4)), store.Unknown, "may have been changed")
		b.wantSizes(b.dev("apps"), "2/7/8")
	})
}

func TestASuspendKeepsItsLocalRecordWhateverWasThere(t *testing.T) {
	inBed(t, func(b *bed) {
		b.AWS.Deny("eks:TagResource")
		key := store.KeyOf(b.Plan(on(backend.Suspend, apps)).Steps[0].Pool)
		// The clock is read between the look at the local record and its replacement.
		b.Ops.Clock = func() time.Time {
			_, _ = b.Store.SwapRecord(key, "", store.LocalRecord{Text: "another process's"})
			return time.Now()
		}
		b.Do(on(backend.Suspend, apps))
		b.Do(on(backend.Resume, apps))
		b.wantSizes(b.dev("apps"), "1/3/8")
	})
}

func TestAFreshRunnerDoesNotPassOverAnUntaggedSuspend(t *testing.T) {
	for _, c := range []struct {
		name, cluster, pool string
		denied              []string
	}{
		{"eks", "dev", "apps", []string{"eks:TagResource"}},
		{"eks without updates", "dev", "apps", []string{"eks:TagResource", "eks:ListUpdates"}},
		{"ack", "shop-cn", "api", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			inBed(t, func(b *bed) {
				// Someone with the right to tag suspended another pool last week.
				b.Do(on(backend.Suspend, "dev/ci"))
				time.Sleep(7 * 24 * time.Hour)
				b.AWS.Deny(c.denied...)
				b.ACK.Deny("cs:TagResources")
				b.Start("friday").Do(on(backend.Suspend, c.cluster+"/"+c.pool))
				wantText(b.t, ops.Explain(stepFor(b.Start("monday").Plan(resumeCluster(c.cluster)), c.pool).Refusals), "denied tags")
			}, "ack")
		})
	}
}

func TestARecordWhoseSuspendNeverLandedExplainsNoZero(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Ops.Clock = func() time.Time { return time.Now().Add(time.Hour) }
		b.failUpdates(sim.ServerError, 100)
		b.wantOutcome(b.try(on(backend.Suspend, "dev/ci")), store.Failed, "never answered")
		b.failUpdates(sim.NoFault, 0)
		b.AWS.Deny("eks:TagResource")
		b.Start("friday").Do(on(backend.Suspend, apps))
		wantText(b.t, ops.Explain(stepFor(b.Start("monday").Plan(resumeCluster("dev")), "apps").Refusals), "denied tags")
	})
}

func TestABulkResumeSkipsAZeroThatItCanExplain(t *testing.T) {
	wantSkipped := func(b *bed, process *rig.Process) {
		b.t.Helper()
		wantText(b.t, stepFor(process.Plan(resumeCluster("dev")), "ci").Skipped.String(), "at zero")
	}
	t.Run("an autoscaler emptied it", func(t *testing.T) {
		inBed(t, func(b *bed) {
			b.Do(scaleTo("dev/ci", 3))
			b.AWS.Autoscale(b.dev("ci").Key, 0)
			wantSkipped(b, b.Start("fresh"))
		})
	})
	t.Run("the cluster's suspend found it so", func(t *testing.T) {
		inBed(t, func(b *bed) {
			b.Start("desk").Do(scaleTo("dev/ci", 0))
			b.Do(ops.Request{Action: backend.Suspend, ClusterName: "dev"})
			wantSkipped(b, b.Start("fresh"))
			b.Do(resumeCluster("dev"))
			wantSkipped(b, b.Process)
		})
	})
}

func TestTwoCommandsOnOneNubesClusterBothHold(t *testing.T) {
	for name, later := range map[string]time.Duration{"at once": 0, "planned while the first runs": 3 * time.Second} {
		t.Run(name, func(t *testing.T) {
			inBed(t, func(b *bed) {
				b.Fronts["nubes"].Latency = 50 * time.Millisecond
				var commands sync.WaitGroup
				commands.Go(func() { b.wantOutcome(b.try(scaleTo("edge/general", 6)), store.Succeeded, "") })
				time.Sleep(later)
				second := b.Start("laptop")
				second.Do(ops.Request{Action: backend.Scale, Names: []string{"edge/burst"}, Resize: ops.Resize{Max: backend.Known(9)}})
				commands.Wait()
				if general, burst := b.Truth("nubes", "edge", "general"), b.Truth("nubes", "edge", "burst"); general.Desired != 6 || burst.Max != 9 {
					b.t.Errorf("%+v\n%+v", general, burst)
				}
			}, "nubes")
		})
	}
}
