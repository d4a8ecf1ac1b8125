//go:build integration && linux

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"pooldeck/backend"
	"pooldeck/internal/config"
)

// confirmedRow matches a pool's row once its cluster has said that so many
// nodes are ready. Until then a ~ stands before the count.
func confirmedRow(pool string, ready int) string {
	return fmt.Sprintf(` %s .* %d/%d\b`, pool, ready, nodesInPool)
}

// BenchmarkWatchingACluster has a real API server with 1,000 nodes and 10,000
// pods. It times the console from a node's turning NotReady to the change in
// its pool's row, and sets its idling beside that of k9s on the same nodes.
func BenchmarkWatchingACluster(b *testing.B) {
	const failures = 9
	newMachine(b).need("k9s")
	c := newBigCluster(b, 1000)
	open := func() *terminal {
		console := newConsole(b, c.source).start()
		console.see(confirmedRow(c.pools[0], nodesInPool))
		return console
	}
	for b.Loop() {
		console := open()
		time.Sleep(settling)
		var delays []float64
		for i, node := range c.nodes[:failures] {
			began := time.Now()
			c.setReady(node, corev1.ConditionFalse)
			console.see(confirmedRow(c.pools[0], nodesInPool-1))
			delays = append(delays, time.Since(began).Seconds())
			c.setReady(node, corev1.ConditionTrue)
			console.see(confirmedRow(c.pools[0], nodesInPool))
			// Uneven pauses keep the failures from falling into step with a timer.
			time.Sleep(time.Duration(i+1) * 230 * time.Millisecond)
		}
		console.kill()
		b.ReportMetric(median(delays), "not-ready-median-s")
		b.ReportMetric(slices.Max(delays), "not-ready-worst-s")

		open().reportIdling(b, "pooldeck")
		k9s := newK9s(b, c.server).start()
		k9s.see(allRows)
		// It is not idle until it has read the pods, which its PODS column shows.
		k9s.see(fmt.Sprintf(`-eks-\w+ +%d `, podsOnNode))
		k9s.reportIdling(b, "k9s")
	}
}

// BenchmarkFiftyClusters reports the console's peak memory once 50 clusters
// have confirmed every count. Fifty real servers are too heavy, so 50 sources
// each show the same sandbox cluster, and reach its one real API server through
// a context of their own. The console takes them for 50 clusters, and every
// machine finds its node. It also pays for 49 more sources than it would need.
func BenchmarkFiftyClusters(b *testing.B) {
	const clusters = 50
	for _, nodes := range []int{100, 1000} {
		b.Run(fmt.Sprintf("%d-nodes", nodes), func(b *testing.B) {
			c := newBigCluster(b, nodes)
			sources, pools := c.copies(clusters), clusters*len(c.pools)
			for b.Loop() {
				console := newConsole(b, sources...).start()
				console.see(fmt.Sprintf(`\b%s pools`, withThousands(pools)))
				b.ReportMetric(console.peakOnceConfirmed(pools), "peak-MiB")
				console.kill()
			}
		})
	}
}

// withThousands matches a number with or without its separator.
func withThousands(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%d,?%03d", n/1000, n%1000)
}

// copies are sources like c.source, without the call budget that they would share as one account.
func (c *bigCluster) copies(count int) (sources []config.Source) {
	logins, err := clientcmd.LoadFromFile(c.server.Kubeconfig)
	c.check(err)
	kubeconfig := filepath.Join(c.home, "kubeconfig")
	for i := range count {
		source := c.source
		source.Name, source.Budget = fmt.Sprintf("aws-%02d", i+1), backend.Budget{InFlight: 64, PerSecond: 100000, Burst: 100000}
		source.Kubeconfig, source.Contexts = kubeconfig, map[string]string{c.name: source.Name}
		logins.Contexts[source.Name] = logins.Contexts["admin"]
		sources = append(sources, source)
	}
	c.check(clientcmd.WriteToFile(*logins, kubeconfig))
	return sources
}

// peakOnceConfirmed reads the peak before it looks through the rows, because
// the cursor's passing over a cluster may have its pods read.
func (t *terminal) peakOnceConfirmed(pools int) float64 {
	const (
		busy    = settling / 10
		longest = 3 * time.Minute
	)
	for began := time.Now(); time.Since(began) < longest; {
		used := t.cpuTime()
		time.Sleep(settling)
		if t.cpuTime()-used > busy {
			continue
		}
		peak := t.peakMiB()
		if t.allConfirmed(pools) {
			return peak
		}
	}
	t.Fatalf("the console is still busy, or has counts that no cluster confirmed:\n%s", t.text())
	return 0
}

// allConfirmed pages through the table, and comes back to its top.
func (t *terminal) allConfirmed(pools int) bool {
	const pageDown, top, frame = "\x1b[6~", "\x1b[H", 100 * time.Millisecond
	anyRow, confirmed := regexp.MustCompile(` pool-\d+ .*\d/\d`), regexp.MustCompile(confirmedRow(`pool-\d+`, nodesInPool))
	defer t.press(top, ``)
	// The first key may only take the cursor to the foot of the page that it is on.
	for seen, page := 0, 0; seen < pools+2*page || page == 0; {
		screen := t.text()
		page = len(anyRow.FindAllString(screen, -1))
		if page < 2 || len(confirmed.FindAllString(screen, -1)) < page {
			return false
		}
		seen += page - 1
		t.press(pageDown, ``)
		time.Sleep(frame)
	}
	return true
}
