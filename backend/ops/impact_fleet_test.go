package ops_test

import (
	"testing"
	"testing/synctest"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/ops"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

func TestAPlanTooWideToEstimateSaysSoOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		laptop := rig.New(t, sandbox.Options{Clouds: []string{"eks"}, Pools: 12, Clusters: 6}).Start("laptop")
		match, _ := filter.Parse("cluster:cluster-*", nil)
		impacts := laptop.Ops.Impact(t.Context(), laptop.Plan(ops.Request{Action: backend.Suspend, Filter: match}))
		if causes := ops.Unchecked(impacts); len(causes) != 1 || len(causes[0].Stopped) != len(impacts) || len(impacts) < 6 {
			t.Errorf("%d impacts have the causes %v", len(impacts), causes)
		}
	})
}
