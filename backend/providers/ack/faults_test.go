package ack

import (
	"errors"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

func (b *bed) faultOnWrites(fault sim.Fault) {
	b.front.Inject(func(call sim.Call) sim.Fault {
		if call.Write {
			return fault
		}
		return sim.NoFault
	})
}

func (b *bed) faultTimes(fault sim.Fault, times int) {
	b.front.Inject(func(sim.Call) sim.Fault {
		if times--; times >= 0 {
			return fault
		}
		return sim.NoFault
	})
}

func TestFaults(t *testing.T) {
	for _, fault := range sim.Faults {
		onRead, onWrite := backend.KindUnreachable, backend.KindLost
		if fault == sim.Throttle {
			onRead, onWrite = backend.KindThrottled, backend.KindThrottled
		}
		passing := 3
		if fault == sim.Hang {
			passing = 0 // a call that hung is not tried again
		}
		demoCase(t, string(fault)+" on a read", func(b *bed) {
			ref := b.pool("api").Ref
			b.faultTimes(fault, passing)
			_, err := b.Pool(b.Context(), ref)
			b.must(err)
			b.faultTimes(fault, 100)
			_, err = b.Pool(b.Context(), ref)
			b.fails(err, onRead)
		})
		demoCase(t, string(fault)+" on a write", func(b *bed) {
			change := b.resize("api", fixed(5))
			b.faultOnWrites(fault)
			for try := 1; try <= 3; try++ {
				_, err := b.Apply(b.Context(), change)
				b.fails(err, onWrite)
				b.equal(len(b.front.Writes()), try)
			}
		})
		demoCase(t, string(fault)+" on a record", func(b *bed) {
			pool := b.pool("api")
			b.must(b.KeepRecord(b.Context(), pool, "kept"))
			b.equal(b.truth("api").Record, "kept")
			b.faultOnWrites(fault)
			b.fails(b.KeepRecord(b.Context(), pool, ""), onWrite)
			b.equal(len(b.front.Writes()), 2)
		})
	}
}

func TestRepliesToAWrite(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kind   backend.Kind
	}{
		{400, `{"code":40001,"message":"a numeric code"}`, backend.KindRejected},
		{400, `{"Code":"MissingAuth.AliyunOOSLifecycleHook4CSRole"}`, backend.KindRejected},
		{400, `{"Code":"InvalidTimeStamp.Expired"}`, backend.KindLogin},
		{403, `{"code":"NoPermission"}`, backend.KindDenied},
		{404, `{"code":"ErrorNodePoolNotFound"}`, backend.KindNotFound},
		{404, `<html>not here</html>`, backend.KindLost},
		{500, `{"code":"ErrorNodePoolNotFound"}`, backend.KindLost},
		{503, `{"Code":"ServiceUnavailable"}`, backend.KindLost},
		{503, `{"Code":"Throttling.System"}`, backend.KindThrottled},
		{302, ``, backend.KindLost},
		{200, `{}`, backend.KindLost},
		{200, `{"task_id":7}`, backend.KindLost},
	} {
		demoCase(t, c.body, func(b *bed) {
			b.can(modify, c.status, c.body)
			_, err := b.Apply(b.Context(), b.resize("api", fixed(5)))
			b.fails(err, c.kind)
		})
	}
}

func TestAnExpiredLoginRecovers(t *testing.T) {
	inDemo(t, func(b *bed) {
		change := b.resize("api", fixed(5))
		sent := b.start(change)
		b.cloud.SetLoginExpired(true)
		_, err := b.Task(b.Context(), sent)
		b.fails(err, backend.KindLogin)
		_, err = b.Apply(b.Context(), change)
		b.fails(err, backend.KindLogin, "mend profile sandbox")
		failure, _ := errors.AsType[*backend.Error](err)
		b.equal(failure.RequestID != "", true)
		b.cloud.SetLoginExpired(false)
		b.equal(b.task(sent).State, backend.TaskRunning)
	})
}
