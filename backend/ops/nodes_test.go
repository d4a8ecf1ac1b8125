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

func (f *fixture) nodes(name string) []kube.Node {
	f.t.Helper()
	report := f.Fleet.Nodes(f.t.Context(), f.Plan(on(backend.Resume, name)).Steps[0].Pool)
	if report.KubeErr != nil {
		f.t.Fatal(report.KubeErr)
	}
	return report.Nodes
}

func TestCordonAndItsUndo(t *testing.T) {
	withFixture(t, func(f *fixture) {
		first := f.nodes(apps)[0]
		cordon := ops.Request{Action: backend.Cordon, Names: []string{apps}, Nodes: []string{first.ID}}
		done := f.Do(cordon)
		if !f.nodes(apps)[0].Live.Cordoned || !slices.Equal(done.Nodes, []string{first.Name}) {
			f.t.Errorf("cordoned %v", done.Nodes)
		}
		wantText(f.t, f.Plan(cordon).Steps[0].Skipped.String(), "already cordoned")
		f.Apply(f.planUndo("1"), ops.Confirmation{})
		if f.nodes(apps)[0].Live.Cordoned {
			f.t.Error("the node is still cordoned")
		}
		cordon.Names = []string{"dev/ci"}
		f.wantRefusal(f.Plan(cordon), "not one of the pool's nodes")
	})
}

func TestASuspendCanDrainFirst(t *testing.T) {
	withFixture(t, func(f *fixture) {
		drained := false
		atUpdate(f.Process, func() {
			drained = !slices.ContainsFunc(f.nodes("dev/ci"), func(node kube.Node) bool { return !node.Live.Cordoned })
		}, nil)
		request := on(backend.Suspend, "dev/ci")
		request.Drain = true
		f.wantOutcome(f.try(request), store.Succeeded, "")
		if !drained {
			f.t.Error("the pool was shrunk before it was drained")
		}
	})
}

func TestImpactIsNeverSilentlyNone(t *testing.T) {
	withFixture(t, func(f *fixture) {
		if f.Plan(scaleTo(apps, 5)).Disrupts() {
			f.t.Error("growing disrupts")
		}
		plan := f.Plan(on(backend.Suspend, apps))
		impacts := f.Ops.Impact(f.t.Context(), plan)
		if len(impacts) != 1 || !impacts[0].Checked {
			f.t.Fatalf("%+v", impacts)
		}
		wantText(f.t, strings.Join(impacts[0].Lines, " "), "pods")

		f.AWS.SetLoginExpired(true)
		if impact := f.Ops.Impact(f.t.Context(), plan)[0]; impact.Checked || !strings.Contains(impact.Lines[0], "not checked") {
			f.t.Errorf("%+v", impact)
		}
	})
}
