//go:build integration && linux

package e2e

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/sim"
	"pooldeck/backend/store"
	"pooldeck/internal/sandbox"
)

// fillJournal adds ended writes to the pools, oldest first: the last of them within the past hour, and the rest before yesterday.
func (m *machine) fillJournal(source, cloud string, pools []sim.Pool, rows, recent int) {
	writes := make([]store.Operation, rows)
	for i := range writes {
		pool, at := pools[i%len(pools)], time.Now().Add(-time.Hour*time.Duration(rows-i)/time.Duration(rows))
		if i < rows-recent {
			at = at.AddDate(0, 0, -2)
		}
		ref := backend.Ref{Address: backend.Address{Source: source, Region: pool.Region, Cluster: pool.Cluster, Pool: pool.Name}, ClusterID: pool.UID, PoolID: pool.UID}
		spec := backend.Spec{Sizes: backend.Sizes{Mode: backend.Bounded, Min: backend.Known(1), Desired: backend.Known(3), Max: backend.Known(8)}, Labels: pool.Labels}
		writes[i] = store.Operation{
			Pool: store.PoolKey(cloud + " " + pool.UID), At: at, Actor: "cron@host", Action: backend.Scale, Ref: ref, Provider: cloud, Before: spec, After: spec,
			Command: "pooldeck scale " + ref.String() + " --desired 3", Summary: "desired 2 → 3", Phase: store.Accepted, SentAt: at, Ended: at, Outcome: store.Succeeded,
		}
	}
	dir := filepath.Join(m.home, ".local", "state", "pooldeck")
	journal := store.New(dir)
	m.check(journal.Begin(writes))
	m.check(journal.Close())
	// To save each by itself would take minutes.
	db, err := sql.Open("sqlite", filepath.Join(dir, "pooldeck.db"))
	m.check(err)
	_, err = db.Exec(`UPDATE operations SET finished = 1`)
	m.check(err)
	m.check(db.Close())
}

// BenchmarkReport sets `report` beside `pools`, as whole processes, on 1,000 pools and 100,000 journal
// rows. On EKS, an autoscaler has grown 100 of the pools in the night, and a teammate has edited 20.
// On ACK as many pools are asked about whatever happened, and the report says that it is incomplete.
func BenchmarkReport(b *testing.B) {
	for _, setup := range []struct {
		name    string
		cloud   string
		recent  int
		latency time.Duration
		budget  string
	}{
		{"5000-recent", "eks", 5_000, 50 * time.Millisecond, ""},
		{"all-recent", "eks", 100_000, 50 * time.Millisecond, ""},
		{"5000-recent-no-budget", "eks", 5_000, 0, "    budget: {perSecond: 100000, burst: 100000}\n"},
		{"ack-5000-recent", "ack", 5_000, 50 * time.Millisecond, ""},
	} {
		b.Run(setup.name, func(b *testing.B) {
			m := newMachine(b)
			clouds := m.serve(sandbox.Options{Clouds: []string{setup.cloud}, Pools: 1000, Regions: 5, Latency: setup.latency})
			text, err := os.ReadFile(clouds.Config.Path)
			m.check(err)
			m.check(os.WriteFile(clouds.Config.Path, append(text, setup.budget...), 0o600))
			pools := clouds.Fronts[setup.cloud].Cloud.Pools()
			for i, pool := range pools {
				if setup.cloud != "eks" {
					break
				}
				if i%10 == 0 && !clouds.AWS.Autoscale(pool.Key, pool.Desired+1) || i%50 == 1 && !clouds.AWS.Resize(pool.Key, pool.Min, pool.Desired, pool.Max+1) {
					b.Fatalf("the cloud would not change %s", pool.Name)
				}
			}
			m.fillJournal(clouds.Config.Sources[0].Name, setup.cloud, pools, 100_000, setup.recent)
			seconds := func(command, says string) float64 {
				began := time.Now()
				output, err := m.command(binary, command).CombinedOutput()
				if setup.cloud == "ack" && strings.Contains(string(output), "not asked") {
					err = nil
				}
				if err != nil || !strings.Contains(string(output), says) {
					b.Fatalf("%s: %v\n%s", command, err, output)
				}
				return time.Since(began).Seconds()
			}
			for b.Loop() {
				var listings, reports []float64
				for range 5 {
					listings, reports = append(listings, seconds("pools", "pool-")), append(reports, seconds("report", fmt.Sprintf("\n%d more not shown", setup.recent-25)))
				}
				b.ReportMetric(median(listings), "pools-s")
				b.ReportMetric(median(reports), "report-s")
				b.ReportMetric(median(reports)/median(listings), "ratio")
			}
		})
	}
}
