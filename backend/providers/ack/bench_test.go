package ack

import (
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"pooldeck/backend"
	acksim "pooldeck/backend/providers/ack/sim"
	"pooldeck/backend/sim"
)

// BenchmarkList lists 1,000 pools in 50 clusters over 5 regions, at 50 ms a
// call and within the default budget.
func BenchmarkList(b *testing.B) {
	const total = 1000
	cloud := acksim.New(sim.Options{Pools: total, Clusters: 50, Regions: 5})
	front := &sim.Front{Cloud: cloud, Latency: 50 * time.Millisecond}
	login, err := cloud.WriteLogin(b.TempDir())
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		source := New(backend.Connection{Endpoint: endpoint, Transport: sim.Direct(front)}, Options{CredentialsFile: login})
		var listing errgroup.Group
		var listed atomic.Int64
		for _, region := range cloud.Regions() {
			listing.Go(func() error {
				clusters, err := source.Clusters(b.Context(), region)
				for _, cluster := range clusters {
					listing.Go(func() error {
						pools, err := source.Pools(b.Context(), cluster)
						listed.Add(int64(len(pools)))
						return err
					})
				}
				return err
			})
		}
		if err := listing.Wait(); err != nil || listed.Load() != total {
			b.Fatalf("listed %d pools: %v", listed.Load(), err)
		}
	}
	b.ReportMetric(float64(front.Calls())/float64(b.N), "calls/op")
}
