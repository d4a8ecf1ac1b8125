package ops_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/internal/app"
)

// Both clusters have a pool called system, whose nodes carry the same label.
func TestAContextOfAnotherClusterHasNoNodeDrained(t *testing.T) {
	withFixture(t, func(f *fixture) {
		must := func(err error) {
			if err != nil {
				f.t.Fatal(err)
			}
		}
		ctx, theirs := f.t.Context(), f.nodes("shop/system")[0].Name
		shop, err := f.Fleet.ClusterOf(ctx, f.Plan(on(backend.Resume, "shop/system")).Steps[0].Pool.Ref)
		must(err)
		sources, err := app.Sources(f.Config.Sources[:1], app.Options{Transport: f.Transport()})
		must(err)
		access, err := sources[0].Provider.(backend.KubeGateway).KubeAccess(ctx, *shop)
		must(err)
		token, err := access.Token(ctx)
		must(err)
		path := filepath.Join(f.t.TempDir(), "kubeconfig")
		must(os.WriteFile(path, fmt.Appendf(nil, `{clusters: [{name: c, cluster: {server: %q}}], users: [{name: u, user: {token: %q}}],
  contexts: [{name: shop, context: {cluster: c, user: u}}]}`, access.Server, token), 0o600))
		misled := f.Start("desk", func(source *fleet.Source) {
			source.Kube.Kubeconfig, source.Kube.Contexts = path, map[string]string{"eu-central-1/dev": "shop"}
		})

		for _, request := range []ops.Request{
			{Action: backend.Suspend, Names: []string{"dev/system"}, Drain: true},
			{Action: backend.Drain, Names: []string{"dev/system"}, Nodes: []string{theirs}},
			{Action: backend.Cordon, Names: []string{"dev/system"}, Nodes: []string{theirs}},
		} {
			plan := misled.Plan(request)
			if nodes := plan.Steps[0].Nodes; request.Drain && len(nodes) > 0 {
				f.t.Errorf("it would drain %v", nodes)
			}
			f.wantRefusal(plan, "check that the context is this cluster's")
		}
		f.wantNoWrites()
	})
}
