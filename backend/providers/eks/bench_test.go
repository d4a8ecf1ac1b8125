package eks

import (
	"net/http/httptest"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	awssim "pooldeck/backend/providers/eks/sim"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
)

func BenchmarkList1000Pools(b *testing.B) {
	benchmarkList(b, sim.Options{Pools: 1000, Clusters: 50, Regions: 5})
}

func BenchmarkList50Pools(b *testing.B) { benchmarkList(b, sim.Options{Pools: 50, Clusters: 5}) }

// BenchmarkFindSelfManagedGroups has 50 clusters in one region, each with four node groups and two self-managed ones.
func BenchmarkFindSelfManagedGroups(b *testing.B) {
	cloud := awssim.New(sim.Options{Pools: 200, Clusters: 50})
	front := &sim.Front{Cloud: cloud}
	server := httptest.NewServer(front)
	defer server.Close()
	provider := New(backend.Connection{Source: "aws", Endpoint: server.URL},
		Options{Profile: "sandbox", CredentialsFile: must(cloud.WriteLogin(b.TempDir())), Regions: cloud.Regions()})
	clusters := must(provider.Clusters(b.Context(), cloud.Regions()[0]))
	for _, cluster := range clusters {
		for _, name := range []string{"-blue", "-green"} {
			cloud.AddSelfManaged(cluster.Cluster, cluster.Cluster+name, awssim.SelfManaged{Desired: 2, Max: 5})
		}
	}
	front.Latency = 50 * time.Millisecond
	before := front.Calls()
	for b.Loop() {
		if found := must(provider.(backend.GroupOwner).Groups().GroupsOf(b.Context(), clusters)); len(found) != 100 {
			b.Fatalf("%d groups", len(found))
		}
	}
	b.ReportMetric(float64(front.Calls()-before)/float64(b.N), "calls/op")
}

// benchmarkList starts cold each time: a new address means new connections and a full call budget.
func benchmarkList(b *testing.B, size sim.Options) {
	cloud := awssim.New(size)
	front := &sim.Front{Cloud: cloud, Latency: 50 * time.Millisecond}
	options := Options{Profile: "sandbox", CredentialsFile: must(cloud.WriteLogin(b.TempDir())), Regions: cloud.Regions()}
	state := store.New(b.TempDir())
	defer func() { _ = state.Close() }()
	for b.Loop() {
		server := httptest.NewServer(front)
		b.Cleanup(server.Close)
		provider := New(backend.Connection{Source: "aws", Endpoint: server.URL}, options)
		listing := fleet.New([]fleet.Source{{Name: "aws", Type: "eks", Provider: provider}}, state, 0).Pools(b.Context(), filter.Filter{})
		if len(listing.Pools) != size.Pools || len(listing.Failures) > 0 || !listing.Pools[0].Ready.Known {
			b.Fatalf("%d pools, failures %v", len(listing.Pools), listing.Failures)
		}
	}
	b.ReportMetric(float64(front.Calls())/float64(b.N), "calls/op")
}
