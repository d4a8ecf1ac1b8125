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
	for action, resize := range map[backend.Action]ops.Resize{backend.Suspend: {}, backend.Scale: {Desired: ops.Exactly(0), Autoscaling: ops.Off}} {
		t.Run(string(action), func(t *testing.T) {
			inBed(t, func(b *bed) {
				plan := b.Plan(ops.Request{Action: action, Names: []string{"edge/general", "edge/burst", "edge/gateways"}, Resize: resize})
				wantText(b.t, strings.Join(ops.Sentences(plan.Steps[0].Warnings), "\n"), pointer)
				var kept []string
				for _, operation := range b.Apply(plan, ops.Confirmation{}) {
					if operation.Outcome != store.Succeeded {
						b.wantOutcome(operation, store.Failed, pointer)
						kept = append(kept, operation.Ref.Pool)
					}
				}
				if len(kept) != 1 || b.Truth("nubes", "edge", kept[0]).Nodes == 0 {
					b.t.Fatalf("the refused groups are %v", kept)
				}
				if pool := b.Plan(on(backend.Suspend, "edge/"+kept[0])).Steps[0].Pool; pool.Suspension != nil {
					b.t.Errorf("%s runs on, and has a suspend record", kept[0])
				}

				b.Do(ops.Request{Action: backend.Suspend, ClusterName: "nubes/-/edge"})
				if !b.Truth("nubes", "edge", kept[0]).Asleep {
					b.t.Error("the cluster is awake")
				}
			}, "nubes")
		})
	}
}

func TestANubesSourceSendsItsOwnUserAgent(t *testing.T) {
	inBed(t, func(b *bed) {
		const group = "nubes/-/edge/general"
		b.Nubes.AdmitOnly("Mozilla/")
		_, err := b.Ops.Plan(b.t.Context(), scaleTo("edge/general", 5))
		wantText(b.t, fmt.Sprint(err), "userAgent: Mozilla/5.0")

		for i, source := range b.Config.Sources {
			if source.Type == "nubes" {
				b.Config.Sources[i].Values["userAgent"] = "Mozilla/5.0"
			}
		}
		b.Start("desktop").Do(scaleTo(group, 5))
		b.wantSizes(b.Truth("nubes", "edge", "general"), "-1/5/-1")
	}, "nubes")
}
