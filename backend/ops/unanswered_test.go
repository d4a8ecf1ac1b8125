package ops_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
	"pooldeck/internal/rig"
)

// dieWriting kills the process just before or after the cloud takes a write, and starts the next one.
func (f *fixture) dieWriting(write ops.Request, landed bool) *rig.Process {
	f.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
		creates := request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/node-groups")
		edits := request.Method == http.MethodPatch || request.Method == http.MethodDelete
		switch {
		case !isUpdate(request.URL.Path) && !creates && !edits, request.URL.Query().Has("dryRun"):
		case landed:
			defer f.Kill()
		default:
			f.Kill()
		}
		return send()
	}
	f.try(write)
	next := f.Start("laptop")
	next.Ops.Settle(f.t.Context())
	time.Sleep(time.Minute)
	return next
}

// wantFirstSettled settles the first operation alone, at a later start.
func (f *fixture) wantFirstSettled(outcome store.Outcome) {
	time.Sleep(5 * time.Minute)
	settled, err := f.Start("laptop").Ops.Wait(f.t.Context(), "1", 0)
	if err != nil || len(settled) != 1 {
		f.t.Fatal(settled, err)
	}
	f.wantOutcome(settled[0], outcome, "")
}

func TestAnUnansweredWriteIsNotCreditedWithALaterOnesEffect(t *testing.T) {
	label := func(key string) ops.Request {
		return ops.Request{Action: backend.SetLabels, Names: []string{apps}, Pairs: []ops.PairEdit{{Key: key, Value: "1"}}}
	}
	for name, test := range map[string]struct {
		first, second ops.Request
		landed        bool
		outcome       store.Outcome
	}{
		"a scale on EKS":         {scaleTo(apps, 5), scaleTo(apps, 5), false, store.Unknown},
		"a scale on Crossplane":  {scaleTo(runners, 5), scaleTo(runners, 5), false, store.Unknown},
		"a delete":               {on(backend.Delete, runners), on(backend.Delete, runners), false, store.Unknown},
		"a label that did land":  {label("a"), label("b"), true, store.Succeeded},
		"a scale that did land":  {scaleTo(apps, 4), label("b"), true, store.Succeeded},
		"a label that never did": {label("a"), label("a"), false, store.Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				f.dieWriting(test.first, test.landed).Do(test.second)
				f.wantFirstSettled(test.outcome)
			}, "crossplane")
		})
	}
}

func TestAnUnansweredShrinkIsNotCreditedWithAReplacesEffect(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.dieWriting(scaleTo(apps, 2), false).Do(shrinking(replace(apps, f.machines("eks", "dev/apps")[0])))
		f.wantFirstSettled(store.Unknown)
	})
}

func TestAnUnansweredCloneIsNotCreditedWithAnUnwatchedRetrysPool(t *testing.T) {
	withFixture(t, func(f *fixture) {
		clone := ops.Request{Action: backend.Clone, Names: []string{apps}, Copy: ops.Copy{Name: "apps-2"}}
		next := f.dieWriting(clone, false)
		next.Begin(next.Plan(clone), ops.Confirmation{}).WaitSent(f.t.Context())
		next.Close()
		f.wantFirstSettled(store.Unknown)
	})
}
