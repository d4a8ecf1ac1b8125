package ops_test

import (
	"slices"
	"strings"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
)

func (b *bed) nodes(name string) []kube.Node {
	b.t.Helper()
	report := b.Fleet.Nodes(b.t.Context(), b.Plan(on(backend.Resume, name)).Steps[0].Pool)
	if report.KubeErr != nil {
		b.t.Fatal(report.KubeErr)
	}
	return report.Nodes
}

func TestCordonAndItsUndo(t *testing.T) {
	inBed(t, func(b *bed) {
		first := b.nodes(apps)[0]
		cordon := ops.Request{Action: backend.Cordon, Names: []string{apps}, Nodes: []string{first.ID}}
		done := b.Do(cordon)
		if !b.nodes(apps)[0].Live.Cordoned || !slices.Equal(done.Nodes, []string{first.Name}) {
			b.t.Errorf("cordoned %v", done.Nodes)
		}
		wantText(b.t, b.Plan(cordon).Steps[0].Skipped.String(), "already cordoned")
		b.Apply(b.planUndo("1"), ops.Confirmation{})
		if b.nodes(apps)[0].Live.Cordoned {
			b.t.Error("the node is still cordoned")
		}
		cordon.Names = []string{"dev/ci"}
		b.wantRefusal(b.Plan(cordon), "not one of the pool's nodes")
	})
}

func TestASuspendCanDrainFirst(t *testing.T) {
	inBed(t, func(b *bed) {
		drained := false
		atUpdate(b.Process, func() {
			drained = !slices.ContainsFunc(b.nodes("dev/ci"), func(node kube.Node) bool { return !node.Live.Cordoned })
		}, nil)
		request := on(backend.Suspend, "dev/ci")
		request.Drain = true
		b.wantOutcome(b.try(request), store.Succeeded, "")
		if !drained {
			b.t.Error("the pool was shrunk before it was drained")
		}
	})
}

func TestImpactIsNeverSilentlyNone(t *testing.T) {
	inBed(t, func(b *bed) {
		if b.Plan(scaleTo(apps, 5)).Disrupts() {
			b.t.Error("growing disrupts")
		}
		plan := b.Plan(on(backend.Suspend, apps))
		impacts := b.Ops.Impact(b.t.Context(), plan)
		if len(impacts) != 1 || !impacts[0].Checked {
			b.t.Fatalf("%+v", impacts)
		}
		wantText(b.t, strings.Join(impacts[0].Lines, " "), "pods")

		b.AWS.SetLoginExpired(true)
		if impact := b.Ops.Impact(b.t.Context(), plan)[0]; impact.Checked || !strings.Contains(impact.Lines[0], "not checked") {
			b.t.Errorf("%+v", impact)
		}
	})
}
