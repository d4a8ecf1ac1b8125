//go:build integration && linux

package e2e

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// timings are the seconds that the runs of a program took, by the clock and of CPU time.
type timings struct{ clock, cpu []float64 }

// measure runs a program, which must print so many lines that match.
func (t *timings) measure(c contender, line string, lines int) {
	command, began := c.command(c.program, c.args...), time.Now()
	output, err := command.Output()
	c.check(err)
	t.clock = append(t.clock, time.Since(began).Seconds())
	t.cpu = append(t.cpu, (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds())
	if got := len(regexp.MustCompile("(?m)"+line).FindAll(output, -1)); got != lines {
		c.Fatalf("%s printed %d lines like %s, want %d:\n%.2000s", c.program, got, line, lines, output)
	}
}

// BenchmarkNodePools has a real API server with 100 NodePools, 2,000 claims and their nodes.
func BenchmarkNodePools(b *testing.B) {
	const pools, claimsInPool, runs = 100, 20, 5
	newMachine(b).need("kubectl")
	k := newKarpenterCluster(b)
	k.installKarpenter()
	k.grantRights()
	k.holdLease()
	var launching errgroup.Group
	launching.SetLimit(16)
	for i := range pools {
		name := fmt.Sprintf("pool-%03d", i)
		k.addPool(name, "", "limits: {cpu: 1000, memory: 4000Gi}", 0)
		pool := k.nodePool(name)
		for number := range claimsInPool {
			launching.Go(func() error { return k.launch(pool, number) })
		}
	}
	k.check(launching.Wait())
	wholeRow := fmt.Sprintf(`pool-\d+ .*ok .* %d\b`, claimsInPool)

	// Both go straight to the server, and take turns, so that a busy machine slows them
	// alike. The first turn is not counted: it fills kubectl's discovery cache.
	b.Run("against-kubectl", func(b *testing.B) {
		pooldeck := newConsole(b, karpenterSource(k.server.Kubeconfig, "admin"))
		pooldeck.args = []string{"pools"}
		kubectl := contender{newMachine(b), "kubectl", []string{"--kubeconfig", k.server.Kubeconfig, "--context", "admin", "get", "nodepools,nodeclaims,nodes"}}
		for b.Loop() {
			var ours, theirs timings
			for range 1 + runs {
				ours.measure(pooldeck, wholeRow, pools)
				theirs.measure(kubectl, `^\S+/pool-\d+`, pools+2*pools*claimsInPool)
			}
			b.ReportMetric(median(ours.clock[1:]), "pooldeck-s")
			b.ReportMetric(median(theirs.clock[1:]), "kubectl-s")
			b.ReportMetric(median(ours.clock[1:])/median(theirs.clock[1:]), "ratio")
			b.ReportMetric(median(ours.cpu[1:]), "pooldeck-cpu-s")
			b.ReportMetric(median(theirs.cpu[1:]), "kubectl-cpu-s")
		}
	})

	b.Run("idle", func(b *testing.B) {
		for b.Loop() {
			person := k.newcomer(b)
			console := person.start()
			console.see(wholeRow)
			time.Sleep(settling)
			person.tap.Take()
			console.reportIdling(b, "pooldeck")
			var watches, others float64
			for _, call := range person.tap.Take() {
				if call.Watches() {
					watches++
				} else {
					others++
					b.Logf("while idle: %v", call)
				}
			}
			b.ReportMetric(watches, "watches-renewed")
			b.ReportMetric(others, "other-calls")
		}
	})
}
