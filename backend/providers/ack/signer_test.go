package ack

import (
	"testing"
	"time"

	"pooldeck/backend"
	acksim "pooldeck/backend/providers/ack/sim"
)

func (f *fixture) identifiedAs(want string, calls int) {
	f.Helper()
	arn, err := f.Identity(f.Context())
	f.must(err)
	f.equal([]any{arn, len(f.sent("GetCallerIdentity"))}, []any{want, calls})
}

func TestTheCloudsNameForTheLogin(t *testing.T) {
	demoCase(t, "is asked once, with no permission", func(f *fixture) {
		f.cloud.Deny("*")
		f.identifiedAs(acksim.UserARN, 1)
		time.Sleep(24 * time.Hour)
		f.identifiedAs(acksim.UserARN, 1)
	})
	demoCase(t, "is asked again after a failure", func(f *fixture) {
		f.can("GetCallerIdentity", 200, `{"RequestId":"1"}`)
		_, err := f.Identity(f.Context())
		f.fails(err, backend.KindUnreachable)
		clear(f.canned)
		f.identifiedAs(acksim.UserARN, 2)
	})
	atHome(t, "follows a new login", func(f *fixture) {
		f.saveProfiles(`"name":"p","mode":"AK",` + goodKeys)
		f.identifiedAs(acksim.UserARN, 1)
		f.cloud.SetLoginExpired(true)
		f.fails(f.tryLogin(), backend.KindLogin)
		f.cloud.SetLoginExpired(false)
		f.saveProfiles(`"name":"p","mode":"RamRoleArn",` + opsRole + `,` + goodKeys)
		f.identifiedAs("acs:ram::1:assumed-role/ops/pooldeck", 2)
	})
}
