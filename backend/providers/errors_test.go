package providers_test

import (
	"slices"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/ops"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
)

// wantFailures has each kind of read, and a write, fail alike and change nothing.
func (f *fixture) wantFailures(api backend.PoolAPI, pool backend.Pool, kind backend.Kind) {
	f.Helper()
	before := f.truth()
	f.wantKind("reading a pool", errorOf(api.Pool(f.Context(), pool.Ref)), kind)
	f.wantKind("reading its document", errorOf(api.Document(f.Context(), pool.Ref)), kind)
	f.wantKind("listing", f.listingError(pool), kind)
	// A write that gets no answer is TestALostAnswer's.
	if kind != backend.KindUnreachable {
		f.wantKind("writing", errorOf(api.Apply(f.Context(), scaling(pool, 5))), kind)
	}
	time.Sleep(time.Minute)
	f.wantTruth(before)
}

// listingError is that of the call that lists a pool's kind.
func (f *fixture) listingError(pool backend.Pool) error {
	provider := f.providerOf(pool.Ref)
	switch pool.Kind {
	case backend.SelfManaged:
		return errorOf(provider.(backend.GroupOwner).Groups().GroupsOf(f.Context(), []backend.Cluster{{Ref: pool.ClusterRef()}}))
	case backend.InCluster:
		listing := f.laptop.Fleet.Pools(f.Context(), filter.Filter{})
		if failures := slices.Concat(listing.Failures, listing.Unseen, listing.Unentered); len(failures) > 0 {
			return failures[0].Err
		}
		return nil
	}
	return errorOf(provider.Clusters(f.Context(), must(provider.Regions(f.Context()))[0]))
}

func TestEachKindOfError(t *testing.T) {
	eachKind(t, func(t *testing.T, cloud subject) {
		run(t, "login", cloud, smallFleet, func(f *fixture) {
			pool, api := f.first()
			f.cloud.SetLoginExpired(true)
			f.wantFailures(api, pool, backend.KindLogin)
			f.cloud.SetLoginExpired(false)
			f.wantKind("after logging in again", errorOf(api.Pool(f.Context(), pool.Ref)), "")
		})
		run(t, "denied", cloud, smallFleet, func(f *fixture) {
			pool, api := f.first()
			f.denyAll(pool)
			f.wantFailures(api, pool, backend.KindDenied)
		})
		run(t, "not found", cloud, smallFleet, func(f *fixture) {
			pool, api := f.first()
			f.cloud.Remove(keyOf(pool.Ref))
			before := f.truth()
			f.wantKind("reading", errorOf(api.Pool(f.Context(), pool.Ref)), backend.KindNotFound)
			// A cloud that goes on showing a deleted pool says only that it takes no change.
			f.wantKind("writing", errorOf(api.Apply(f.Context(), scaling(pool, 5))), backend.KindNotFound, backend.KindBusy)
			f.wantTruth(before)
		})
		run(t, "busy", cloud, smallFleet, func(f *fixture) {
			pool, api := f.first()
			theirs := scaling(pool, 0)
			theirs.After.Sizes = pool.Rules.Sizes.Suspended(pool.Sizes)
			must(api.Apply(f.Context(), theirs))
			refusal := backend.KindBusy
			if pool.Rules.Sizes.ZeroesMax {
				refusal = backend.KindRejected // such a cloud is never busy, and its max of 0 is what keeps the write out
			}
			f.wantKind("a write behind another", errorOf(api.Apply(f.Context(), scaling(pool, 5))), refusal)
			time.Sleep(time.Minute)
			f.equal("size", sizeOf(f.truth()[keyOf(pool.Ref)]), 0)
		})
		run(t, "rejected", cloud, smallFleet, func(f *fixture) {
			pool, api := f.first()
			before := f.truth()
			impossible := scaling(pool, -1)
			// A definition may hold any size, but no API takes this name.
			if pool.Rules.WhyNot(backend.Clone) == "" {
				impossible.Action, impossible.After = backend.Clone, pool.Spec
				impossible.New = &backend.NewPool{Name: "-not a name", InstanceTypes: pool.InstanceTypes, Subnets: pool.Subnets, Sizes: pool.Sizes}
			}
			f.wantKind("writing", errorOf(api.Apply(f.Context(), impossible)), backend.KindRejected)
			time.Sleep(time.Minute)
			f.wantTruth(before)
		})
		run(t, "unsupported", cloud, smallFleet, func(f *fixture) {
			pool, api := f.first()
			for action := range pool.Rules.Unsupported {
				if slices.Contains(pool.Rules.Actions, action) || action.OnNodes() {
					continue
				}
				change := scaling(pool, pool.Sizes.Desired.N)
				change.Action = action
				f.wantKind(string(action), errorOf(api.Apply(f.Context(), change)), backend.KindUnsupported, backend.KindRejected)
			}
			f.equal("writes", f.front.Writes(), "[]")
		})
		run(t, "throttled and unreachable", cloud, smallFleet, func(f *fixture) {
			pool, api := f.first()
			for _, fault := range sim.Faults {
				f.Log(fault)
				f.front.Inject(func(sim.Call) sim.Fault { return fault })
				f.wantFailures(api, pool, kindOf(fault, backend.KindUnreachable))
				// A read is tried again, unless it hung.
				left := 3
				f.front.Inject(func(sim.Call) sim.Fault {
					left--
					if left < 0 || fault == sim.Hang {
						return sim.NoFault
					}
					return fault
				})
				f.wantKind("reading as the fault passes", errorOf(api.Pool(f.Context(), pool.Ref)), "")
			}
		})
	})
}

func kindOf(fault sim.Fault, otherwise backend.Kind) backend.Kind {
	if fault == sim.Throttle {
		return backend.KindThrottled
	}
	return otherwise
}

// lastWrite learns how many writes a scale takes. The last is the one that takes effect.
func lastWrite(t *testing.T, cloud subject) (writes int) {
	run(t, "no fault", cloud, smallFleet, func(f *fixture) {
		pool, api := f.first()
		must(api.Apply(f.Context(), scaling(pool, 5)))
		writes = len(f.front.Writes())
	})
	return writes
}

// strikeFrom spoils the nth write, and all that follow.
func (f *fixture) strikeFrom(n int, fault sim.Fault) {
	f.front.Inject(func(call sim.Call) sim.Fault {
		if call.Write {
			n--
		}
		if call.Write && n <= 0 {
			return fault
		}
		return sim.NoFault
	})
}

func TestALostAnswer(t *testing.T) {
	eachKind(t, func(t *testing.T, cloud subject) {
		last := lastWrite(t, cloud)
		for _, fault := range sim.Faults {
			lands := slices.Contains([]sim.Fault{sim.LostAnswer, sim.LateError, sim.Truncated, sim.HTML}, fault)
			run(t, string(fault)+" is said so, and not repeated", cloud, smallFleet, func(f *fixture) {
				pool, api := f.first()
				f.strikeFrom(last, fault)
				_, err := api.Apply(f.Context(), scaling(pool, 5))
				// A provider may find out for itself that the write has landed.
				if err != nil || !lands {
					f.wantKind("writing", err, kindOf(fault, backend.KindLost))
				}
				f.equal("writes", len(f.front.Writes()), last)
				time.Sleep(time.Minute)
				f.equal("landed", sizeOf(f.truth()[keyOf(pool.Ref)]) == 5, lands)

				if pool.Rules.Memory == backend.MemoryTag || pool.Rules.Memory == backend.MemoryInline {
					err := api.(backend.RecordKeeper).KeepRecord(f.Context(), must(api.Pool(f.Context(), pool.Ref)), "kept")
					f.wantKind("keeping a record", err, kindOf(fault, backend.KindLost))
					f.equal("writes, and the record landed", []any{len(f.front.Writes()), f.truth()[keyOf(pool.Ref)].Record == "kept"}, []any{last + 1, lands})
				}
			})
		}
		for fault, lands := range map[sim.Fault]bool{sim.Throttle: false, sim.Reset: false, sim.LostAnswer: true, sim.Truncated: true} {
			run(t, string(fault)+" ends in a true outcome", cloud, smallFleet, func(f *fixture) {
				pool, _ := f.first()
				request, want := on(backend.Scale, pool.Ref), f.truth()
				request.Resize = resizeTo(want[keyOf(pool.Ref)], 5)
				f.strikeFrom(last, fault)
				operation := f.laptop.Apply(f.laptop.Plan(request), ops.Confirmation{})[0]
				f.equal("succeeded ("+operation.Error+")", operation.Outcome == store.Succeeded, lands)
				if lands {
					edit(want, pool.Ref, func(p *sim.Pool) { setSize(p, 5) })
				}
				f.wantTruth(want)
			})
		}
		run(t, "makes one clone", cloud, smallFleet, func(f *fixture) {
			pool, _ := f.first()
			if pool.Rules.WhyNot(backend.Clone) != "" {
				f.Skip("it makes no pools")
			}
			request, before := on(backend.Clone, pool.Ref), len(f.truth())
			request.Copy.Name = "copy"
			f.strikeFrom(1, sim.LostAnswer)
			f.laptop.Do(request)
			f.equal("pools", len(f.cloud.Pools()), before+1)
		})
	})
}

func edit(pools truth, ref backend.Ref, change func(*sim.Pool)) {
	pool := pools[keyOf(ref)]
	change(&pool)
	pools[keyOf(ref)] = pool
}
