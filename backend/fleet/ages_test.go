package fleet_test

import (
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend/filter"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

func TestARetriedLaunchHasTheAgeOfItsFirstFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clouds, start := rig.New(t, sandbox.Options{Clouds: []string{"eks", "ack"}}), time.Now()
		starved, _ := filter.Parse("health:failing !cluster:orders", nil)
		began := map[string]time.Duration{"shop/gpu": 42 * time.Minute, "shop-sg/transcode": 18 * time.Minute}
		// Each is a new run, and the last finds more retries than it reads.
		for _, later := range []time.Duration{0, 3 * time.Hour, 12 * time.Hour} {
			time.Sleep(later)
			pools := clouds.Start("laptop").Fleet.Pools(t.Context(), starved).Pools
			for name, ago := range began {
				issue := named(pools, name).Issues[0]
				exact := start.Sub(issue.Since).Round(time.Minute) == ago
				if exact == issue.OrEarlier || exact != (later < 12*time.Hour) || time.Since(issue.Latest) > 2*time.Minute {
					t.Errorf("%s after %v: since %v, or earlier %t, latest %v", name, later, issue.Since, issue.OrEarlier, issue.Latest)
				}
			}
		}
	})
}
