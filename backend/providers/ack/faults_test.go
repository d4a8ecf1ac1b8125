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

func TestFaults(t *testing.T) {
	for _, fault := range sim.Faults {
		onWrite := backend.KindLost
		if fault == sim.Throttle {
			onWrite = backend.KindThrottled
		}
		demoCase(t, string(fault)+" on a write", func(b *bed) {
			change := b.resize("api", fixed(5))
			b.faultOnWrites(fault)
			for try := 1; try <= 3; try++ {
				_, err := b.Apply(b.Context(), change)
				b.fails(err, onWrite)
				b.equal(len(b.front.Writes()), try)
			}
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
