package eks

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

// strike has fault meet the next so many reads or writes.
func (f *fixture) strike(fault sim.Fault, writes bool, times int) {
	f.front.Inject(func(call sim.Call) sim.Fault {
		if call.Write != writes || times == 0 {
			return sim.NoFault
		}
		times--
		return fault
	})
}

const always = -1

func eachFault(t *testing.T, k2 bool, test func(*testing.T, *fixture, sim.Fault)) {
	for _, fault := range sim.Faults {
		t.Run(string(fault), func(t *testing.T) {
			onCloud(t, k2, sim.Options{}, func(t *testing.T, f *fixture) { test(t, f, fault) })
		})
	}
}

func kindFor(fault sim.Fault, otherwise backend.Kind) backend.Kind {
	if fault == sim.Throttle {
		return backend.KindThrottled
	}
	return otherwise
}

func TestFaultsInCountsFailTheRead(t *testing.T) {
	eachFault(t, false, func(t *testing.T, f *fixture, fault sim.Fault) {
		f.front.Inject(func(call sim.Call) sim.Fault {
			if call.Path == "/" {
				return fault
			}
			return sim.NoFault
		})
		fails(t, errorOf(f.Pool(t.Context(), refTo(web))), kindFor(fault, backend.KindUnreachable))
	})
}

func TestAWriteThatMayHaveLandedIsLost(t *testing.T) {
	eachFault(t, false, func(t *testing.T, f *fixture, fault sim.Fault) {
		pool, want := f.pool(web), kindFor(fault, backend.KindLost)
		f.strike(fault, true, always)
		fails(t, f.Provider.(backend.RecordKeeper).KeepRecord(t.Context(), pool, "v=1"), want)
		for _, change := range []backend.Change{resize(backend.Scale, pool, sizes(2, 7, 20)), cloneOf(pool, "copy", nil), changeOf(backend.Delete, f.pool(batch), nil)} {
			fails(t, errorOf(f.Apply(t.Context(), change)), want)
		}
	})
}

func TestTheTokenRecoversALostAnswer(t *testing.T) {
	eachFault(t, false, func(t *testing.T, f *fixture, fault sim.Fault) {
		pool, before := f.pool(web), len(f.cloud.Pools())
		if fault == sim.Throttle {
			f.strike(fault, true, 1)
			fails(t, errorOf(f.Apply(t.Context(), cloneOf(pool, "copy", nil))), backend.KindThrottled)
			return
		}
		f.strike(fault, true, 1)
		equal(t, f.carryOut(cloneOf(pool, "copy", nil)).State, backend.TaskDone)
		equal(t, len(f.cloud.Pools()), before+1)

		f.strike(fault, true, 1)
		equal(t, f.carryOut(resize(backend.Scale, pool, sizes(2, 7, 20))).State, backend.TaskDone)
		updates := 0
		for _, event := range must(f.Provider.(backend.Historian).Events(t.Context(), pool)) {
			if event.Origin == "EKS" {
				updates++
			}
		}
		equal(t, updates, 1)
	})
}

func TestAWriteWithoutATrustedTokenIsSentOnce(t *testing.T) {
	eachFault(t, true, func(t *testing.T, f *fixture, fault sim.Fault) {
		f.strike(fault, true, 1)
		fails(t, errorOf(f.Apply(t.Context(), resize(backend.Scale, f.pool(general), sizes(2, 4, 6)))), kindFor(fault, backend.KindLost))
		equal(t, len(f.front.Writes()), 1)
	})
}

func TestARefusedRepeatLeavesAWriteLost(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		change := resize(backend.Scale, f.pool(web), sizes(2, 7, 20))
		f.strike(sim.LostAnswer, true, 1)
		time.AfterFunc(time.Millisecond, func() { f.cloud.SetLoginExpired(true) })
		fails(t, errorOf(f.Apply(t.Context(), change)), backend.KindLost)
	})
}

func TestEverySpellingOfThrottlingSlowsTheCalls(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		timed := func() time.Duration {
			started := time.Now()
			listAll(t.Context(), f)
			return time.Since(started)
		}
		equal(t, timed(), shortestGathering) // for the cluster that has one group
		change := changeOf(backend.Delete, f.pool(web), nil)
		f.strike(sim.Throttle, true, always)
		codes := map[string]bool{}
		for range 3 {
			failure, _ := errors.AsType[*backend.Error](errorOf(f.Apply(t.Context(), change)))
			equal(t, failure.Kind, backend.KindThrottled)
			codes[failure.Code] = failure.RequestID != ""
		}
		equal(t, codes, map[string]bool{"TooManyRequestsException": true, "InvalidRequestException": true, "ThrottlingException": true})
		equal(t, timed() > shortestGathering, true)
	})
}

func TestOnlyTheAPICanSayThatAPoolIsGone(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		for _, test := range []struct {
			status int
			body   string
			want   backend.Kind
		}{
			{http.StatusNotFound, "<html><body>Not here</body></html>", backend.KindUnsupported},
			{http.StatusNotFound, "404 page not found", backend.KindUnsupported},
			{http.StatusForbidden, "<html><body>Blocked</body></html>", backend.KindUnreachable},
			{http.StatusFound, "", backend.KindUnreachable},
			{http.StatusOK, "{}", backend.KindUnreachable},
			{http.StatusOK, `{"nodegroup":{"nodegroupName":"web","createdAt":"yesterday"}}`, backend.KindUnreachable},
		} {
			f.answer("/web", test.status, test.body)
			fails(t, errorOf(f.Pool(t.Context(), refTo(web))), test.want)
		}
	})
}
