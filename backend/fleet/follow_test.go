package fleet_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

func TestFollowTellsGoneFromUnread(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		clouds := rig.New(t, sandbox.Options{Clouds: []string{"eks"}})
		match, _ := filter.Parse("source:aws-dev cluster:dev state:active,updating,deleting", nil)
		var mu sync.Mutex
		var news []string
		var last fleet.View
		ctx, stop := context.WithCancel(t.Context())
		var following sync.WaitGroup
		defer following.Wait()
		defer stop()
		watcher, teammate := clouds.Start("watcher"), clouds.Start("teammate")
		following.Go(func() {
			_ = watcher.Fleet.Follow(ctx, match, func(view fleet.View) error {
				mu.Lock()
				defer mu.Unlock()
				last = view
				for what, pools := range map[string][]*backend.Pool{"gone ": view.Gone, "stale ": view.Stale, "unmatched ": view.Unmatched} {
					news = append(news, backend.Map(pools, func(pool *backend.Pool) string { return what + pool.Pool })...)
				}
				return nil
			})
		})
		want := func(pools, unread int, wanted ...string) {
			t.Helper()
			time.Sleep(70 * time.Second)
			mu.Lock()
			defer mu.Unlock()
			if slices.Sort(news); len(last.Pools) != pools || len(last.Unread) != unread || !slices.Equal(news, wanted) {
				t.Fatalf("got %d pools, %v and %q; want %d, %d and %q", len(last.Pools), last.Unread, news, pools, unread, wanted)
			}
			news = nil
		}
		want(3, 0)
		clouds.AWS.SetLoginExpired(true)
		want(0, 1, "stale apps", "stale ci", "stale system")
		clouds.AWS.SetLoginExpired(false)
		want(3, 0)
		teammate.Do(ops.Request{Action: backend.Suspend, Names: []string{"dev/apps"}})
		teammate.Do(ops.Request{Action: backend.Delete, Names: []string{"dev/ci"}})
		want(1, 0, "gone ci", "unmatched apps")
	})
}
