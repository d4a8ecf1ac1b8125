package ops_test

import (
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/notify"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
	"pooldeck/internal/rig"
)

func (f *fixture) webhook() notify.Webhook[int64] {
	return notify.Webhook[int64]{Variable: "HOOK", URL: f.Chat.URL, Transport: f.Transport(), RowOf: func(o store.Operation) int64 { return o.ID }}
}

// posting starts another process on the laptop.
func (f *fixture) posting(notifier ops.Notifier) *rig.Process {
	process := f.Start("laptop")
	process.Ops.Notifier = notifier
	return process
}

func (f *fixture) wantPosts(count int, lastSays string) {
	f.t.Helper()
	synctest.Wait()
	posts := f.Chat.Posts()
	if len(posts) != count {
		f.t.Fatalf("got %d posts, want %d: %v", len(posts), count, posts)
	}
	if count > 0 {
		wantText(f.t, posts[count-1].Text, lastSays)
	}
}

// leaveRunning sends a batch, and quits before its end.
func (f *fixture) leaveRunning() {
	first := f.posting(f.webhook())
	request := scaleTo(apps, 5)
	request.Names = append(request.Names, "dev/ci")
	first.Begin(first.Plan(request), ops.Confirmation{}).WaitSent(f.t.Context())
	first.Close()
	f.wantPosts(0, "")
}

func TestABatchIsPostedOnceWithWhatItLeftOut(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Do(scaleTo(apps, 4)) // before notify was set up
		process := f.posting(f.webhook())
		request := scaleTo(apps, 5)
		request.Names = append(request.Names, "dev/ci", "dev/system")
		process.Apply(process.Plan(request), ops.Confirmation{Reason: "sale"})
		process.Close()
		f.posting(f.webhook()).Ops.Settle(f.t.Context())
		f.wantPosts(1, "`laptop` ran scale on 3 pools (b2): 1 refused, 2 succeeded\nReason: `sale`")
	})
}

func TestTwoProcessesThatFollowABatchPostItOnce(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.leaveRunning()
		var waiting sync.WaitGroup
		for _, id := range []string{"1", "2", "b1"} {
			process := f.posting(f.webhook())
			waiting.Go(func() { _, _ = process.Ops.Wait(f.t.Context(), id, 0) })
		}
		waiting.Wait()
		f.wantPosts(1, "2 succeeded")
	})
}

func TestAPostWaitsForARunThatCanMakeIt(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.leaveRunning()
		time.Sleep(10 * time.Minute)
		unset, other := f.webhook(), f.webhook()
		unset.URL, other.Variable = "", "OTHER_TEAM"
		f.posting(unset).Ops.Settle(f.t.Context())
		f.posting(other).Ops.Settle(f.t.Context())
		f.wantPosts(0, "")
		f.posting(f.webhook()).Ops.Settle(f.t.Context())
		f.wantPosts(1, "2 succeeded")
	})
}

func TestAnUnknownOutcomeIsPostedAsSuchAndNotAgain(t *testing.T) {
	withFixture(t, func(f *fixture) {
		process := f.posting(f.webhook())
		process.Apply(process.Plan(scaleTo(apps, 8)), ops.Confirmation{Timeout: time.Second})
		f.wantPosts(1, "1 unknown")
		ended, _ := process.Ops.Wait(f.t.Context(), "", 0)
		f.wantOutcome(ended[0], store.Succeeded, "")
		f.wantPosts(1, "1 unknown")
	})
}

type silence struct{}

func (silence) RoundTrip(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func TestAPostThatHangsIsAWarningWithinFiveSeconds(t *testing.T) {
	withFixture(t, func(f *fixture) {
		hook := f.webhook()
		hook.Transport = silence{}
		process := f.posting(hook)
		process.Do(on(backend.Suspend, apps))
		ended := time.Now()
		process.Ops.Close()
		if postings := process.Ops.TakePostings(); len(postings) != 1 || postings[0].Err == nil || time.Since(ended) >= 5*time.Second {
			f.t.Errorf("got %v after %v", postings, time.Since(ended))
		}
		f.wantOutcome(f.lastOperation(process), store.Succeeded, "")
	})
}
