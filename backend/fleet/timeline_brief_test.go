package fleet

import (
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
)

func TestOneChangeIsOneEntryAndTwoAreTwo(t *testing.T) {
	api, batch, began := &backend.Pool{}, &backend.Pool{}, time.Date(2026, 3, 30, 8, 30, 0, 0, time.UTC)
	cloud := func(pool *backend.Pool, minute time.Duration, event backend.Event) Entry {
		event.At = began.Add(minute * time.Minute)
		return Entry{From: FromCloud, Pool: pool, Event: event}
	}
	got := Brief([]Entry{
		cloud(api, 9, backend.Event{Summary: "a user's termination", By: "user"}),
		cloud(api, 2, backend.Event{Summary: "a failed launch", By: "user", Follows: began, Failed: true}),
		cloud(api, 1, backend.Event{Summary: "its launch", By: "user", Follows: began}),
		cloud(api, 1, backend.Event{Summary: "labels", Task: "u2"}),
		cloud(api, 0, backend.Event{Summary: "desired 4 → 6", Detail: "a long cause", By: "user", Desired: backend.Known(6)}),
		cloud(api, 0, backend.Event{Summary: " with max 9", Task: "u1", Asked: backend.Known(6)}),
		cloud(batch, 1, backend.Event{Summary: "taints", Task: "u4"}),
		cloud(batch, 1, backend.Event{Summary: "its termination", By: "user", Follows: began}),
		cloud(batch, 0, backend.Event{Summary: "desired 5 → 0", By: "user", Desired: backend.Known(0)}),
		cloud(batch, 0, backend.Event{Summary: "its update", Task: "u3", Asked: backend.Known(0)}),
		{From: FromRecord, Pool: batch, Event: backend.Event{At: began, Summary: "suspend"}},
	})
	const want = "a user's termination; a failed launch; labels; desired 4 → 6 with max 9; taints; suspend"
	if rows := strings.Join(backend.Map(got, func(entry Entry) string { return entry.Summary + entry.Detail }), "; "); rows != want {
		t.Errorf("got %s\nwant %s", rows, want)
	}
}
