//go:build integration && linux

package e2e

import (
	"os"
	"strings"
	"testing"
	"time"

	"pooldeck/internal/sandbox"
)

// BenchmarkCost lists 1,000 EKS pools with and without their costs, as a whole process and by turns.
// The call budget is lifted, since waiting for it would hide any difference.
func BenchmarkCost(b *testing.B) {
	m := newMachine(b)
	clouds := m.serve(sandbox.Options{Clouds: []string{"eks"}, Pools: 1000, Regions: 5})
	text, err := os.ReadFile(clouds.Config.Path)
	m.check(err)
	m.check(os.WriteFile(clouds.Config.Path, append(text, "    budget: {perSecond: 100000, burst: 100000}\n"...), 0o600))
	priceCalls := func() float64 {
		return float64(clouds.AWS.Calls("pricing:GetProducts") + clouds.AWS.Calls("ec2:DescribeSpotPriceHistory"))
	}
	seconds := func(priced int, args ...string) float64 {
		began := time.Now()
		output, err := m.command(binary, args...).Output()
		took := time.Since(began)
		m.check(err)
		if strings.Count(string(output), "pool-") != 1000 || strings.Count(string(output), "/h") != priced {
			b.Fatalf("%s listed:\n%s", args, output)
		}
		return took.Seconds()
	}
	cold := seconds(1000, "pools", "--cost")
	coldCalls := priceCalls()
	for b.Loop() {
		var plain, priced []float64
		for range 9 {
			plain, priced = append(plain, seconds(0, "pools")), append(priced, seconds(1000, "pools", "--cost"))
		}
		b.ReportMetric(median(plain), "pools-s")
		b.ReportMetric(median(priced), "warm-s")
		b.ReportMetric(median(priced)/median(plain), "ratio")
		b.ReportMetric(cold, "cold-s")
		b.ReportMetric(coldCalls, "cold-price-calls")
		b.ReportMetric(priceCalls()-coldCalls, "warm-price-calls")
	}
}
