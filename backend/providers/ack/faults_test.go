package ack

import (
	"errors"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

func (f *fixture) faultOnWrites(fault sim.Fault) {
	f.front.Inject(func(call sim.Call) sim.Fault {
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
		demoCase(t, string(fault)+" on a write", func(f *fixture) {
			change := f.resize("api", fixed(5))
			f.faultOnWrites(fault)
			for try := 1; try <= 3; try++ {
				_, err := f.Apply(f.Context(), change)
				f.fails(err, onWrite)
				f.equal(len(f.front.Writes()), try)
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
		demoCase(t, c.body, func(f *fixture) {
			f.can(modify, c.status, c.body)
			_, err := f.Apply(f.Context(), f.resize("api", fixed(5)))
			f.fails(err, c.kind)
		})
	}
}

func TestAnExpiredLoginRecovers(t *testing.T) {
	inDemo(t, func(f *fixture) {
		change := f.resize("api", fixed(5))
		sent := f.start(change)
		f.cloud.SetLoginExpired(true)
		_, err := f.Task(f.Context(), sent)
		f.fails(err, backend.KindLogin)
		_, err = f.Apply(f.Context(), change)
		f.fails(err, backend.KindLogin, "renew or correct profile sandbox")
		failure, _ := errors.AsType[*backend.Error](err)
		f.equal(failure.RequestID != "", true)
		f.cloud.SetLoginExpired(false)
		f.equal(f.task(sent).State, backend.TaskRunning)
	})
}
