package ops_test

import (
	"fmt"
	"strings"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
)

func TestABulkWriteLeavesANubesClusterItsLastWorker(t *testing.T) {
	const pointer = "pooldeck suspend --cluster nubes/-/edge"
	for action, resize := range map[backend.Action]backend.Resize{backend.Suspend: {}, backend.Scale: {Desired: ops.Exactly(0), Autoscaling: backend.Off}} {
		t.Run(string(action), func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				plan := f.Plan(ops.Request{Action: action, Names: []string{"edge/general", "edge/burst", "edge/gateways"}, Resize: resize})
				wantText(f.t, strings.Join(ops.Sentences(plan.Steps[0].Warnings), "\n"), pointer)
				var kept []string
				for _, operation := range f.Apply(plan, ops.Confirmation{}) {
					if operation.Outcome != store.Succeeded {
						f.wantOutcome(operation, store.Failed, pointer)
						kept = append(kept, operation.Ref.Pool)
					}
				}
				if len(kept) != 1 || f.Truth("nubes", "edge", kept[0]).Nodes == 0 {
					f.t.Fatalf("the refused groups are %v", kept)
				}
				if pool := f.Plan(on(backend.Suspend, "edge/"+kept[0])).Steps[0].Pool; pool.Suspension != nil {
					f.t.Errorf("%s runs on, and has a suspend record", kept[0])
				}

				f.Do(ops.Request{Action: backend.Suspend, ClusterName: "nubes/-/edge"})
				if !f.Truth("nubes", "edge", kept[0]).Asleep {
					f.t.Error("the cluster is awake")
				}
			}, "nubes")
		})
	}
}

func TestANubesSourceSendsItsOwnUserAgent(t *testing.T) {
	withFixture(t, func(f *fixture) {
		const group = "nubes/-/edge/general"
		f.Nubes.AdmitOnly("Mozilla/")
		_, err := f.Ops.Plan(f.t.Context(), scaleTo("edge/general", 5))
		wantText(f.t, fmt.Sprint(err), "userAgent: Mozilla/5.0")

		for i, source := range f.Config.Sources {
			if source.Type == "nubes" {
				f.Config.Sources[i].Values["userAgent"] = "Mozilla/5.0"
			}
		}
		f.Start("desktop").Do(scaleTo(group, 5))
		f.wantSizes(f.Truth("nubes", "edge", "general"), "-1/5/-1")
	}, "nubes")
}
