package fleet_test

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

func TestFirstRowsNeverPassForTheWholeListing(t *testing.T) {
	type shown struct {
		live, stale     int
		loading, failed bool
	}
	want := func(t *testing.T, when string, f *fleet.Fleet, wanted shown) {
		t.Helper()
		snapshot := f.Snapshot()
		region := snapshot.Sources[0].Regions[0]
		got := shown{loading: region.Loading, failed: region.Failure != nil}
		for _, pool := range snapshot.Pools {
			if pool.Stale {
				got.stale++
			} else {
				got.live++
			}
		}
		if got != wanted {
			t.Errorf("%s: %+v, want %+v", when, got, wanted)
		}
	}
	// start opens a console whose later pages are slow, and then end with fault.
	start := func(t *testing.T, clouds *rig.Rig, fault error) (_ *fleet.Fleet, discoveries *atomic.Int64) {
		process := clouds.Start("laptop")
		discoveries = new(atomic.Int64)
		process.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			if strings.HasSuffix(request.URL.Path, "/apis") {
				discoveries.Add(1)
			}
			if request.URL.Query().Has("continue") {
				time.Sleep(2 * time.Second)
				if fault != nil {
					return nil, fault
				}
			}
			return send()
		}
		run(t, process.Fleet)
		time.Sleep(time.Second)
		return process.Fleet, discoveries
	}
	options := sandbox.Options{Clouds: []string{"crossplane"}, Pools: 300}

	t.Run("the rest comes", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			clouds := rig.New(t, options)
			f, discoveries := start(t, clouds, nil)
			want(t, "after one page", f, shown{live: 50, loading: true})
			other := clouds.Start("laptop").Fleet
			other.Restore()
			want(t, "saved by then", other, shown{loading: true})
			if listing := f.Pools(t.Context(), filter.Filter{}); len(listing.Pools) != 300 {
				t.Errorf("a plan would see %d pools", len(listing.Pools))
			}
			time.Sleep(time.Second)
			want(t, "at the end", f, shown{live: 300})
			if discoveries.Load() != 1 {
				t.Errorf("the source was listed %d times", discoveries.Load())
			}
			f, _ = start(t, clouds, nil)
			want(t, "after one page of the next start", f, shown{live: 50, stale: 250, loading: true})
		})
	})
	t.Run("the rest fails", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			f, _ := start(t, rig.New(t, options), errors.New("connection reset"))
			time.Sleep(time.Minute)
			want(t, "at the end", f, shown{stale: 50, failed: true})
		})
	})
}
