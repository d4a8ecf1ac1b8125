//go:build integration && linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"pooldeck/internal/sandbox"
)

func (m *machine) need(program string) {
	if _, err := exec.LookPath(program); err != nil {
		m.Skipf("%s is not on PATH; `make bench` installs it", program)
	}
}

// peakMiB is the most memory that the program has had resident.
func (t *terminal) peakMiB() float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", t.process.Process.Pid))
	t.check(err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	t.check(err)
	return kibibytes / 1024
}

// cpuTime is the user and system time that the program has used.
func (t *terminal) cpuTime() time.Duration {
	const userField, tick = 11, 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", t.process.Process.Pid))
	t.check(err)
	_, rest, _ := strings.Cut(string(stat), ") ")
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(rest)[userField:], " "), &user, &system)
	t.check(err)
	return (user + system) * tick
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// BenchmarkAgainstAWSLoop lists 50 pools in 5 clusters at 50 ms a call, as a
// whole process, beside the serial loop that a person would write.
func BenchmarkAgainstAWSLoop(b *testing.B) {
	const loop = `for c in $(aws eks list-clusters --query clusters --output text); do
		for g in $(aws eks list-nodegroups --cluster-name "$c" --query nodegroups --output text); do
			aws eks describe-nodegroup --cluster-name "$c" --nodegroup-name "$g" --query nodegroup.nodegroupName --output text
		done
	done`
	m := newMachine(b)
	m.need("aws")
	source := m.serve(sandbox.Options{Clouds: []string{"eks"}, Pools: 50, Clusters: 5, Latency: 50 * time.Millisecond}).Config.Sources[0]
	m.env = append(m.env, "AWS_ENDPOINT_URL="+source.Endpoint, "AWS_SHARED_CREDENTIALS_FILE="+source.Values["credentialsFile"],
		"AWS_PROFILE="+source.Values["profile"], "AWS_DEFAULT_REGION="+source.Regions[0], "AWS_EC2_METADATA_DISABLED=true")
	seconds := func(program string, args ...string) float64 {
		began := time.Now()
		output, err := m.command(program, args...).Output()
		m.check(err)
		if strings.Count(string(output), "pool-") != 50 {
			b.Fatalf("%s listed:\n%s", program, output)
		}
		return time.Since(began).Seconds()
	}
	for b.Loop() {
		var runs []float64
		for range 5 {
			runs = append(runs, seconds(binary, "pools"))
		}
		ours, theirs := median(runs), seconds("sh", "-c", loop)
		b.ReportMetric(ours, "pooldeck-s")
		b.ReportMetric(theirs, "aws-s")
		b.ReportMetric(ours/theirs, "ratio")
	}
}

// BenchmarkGrowth opens the console on 1,000 and on 10,000 EKS pools, with the
// call budget lifted so that it times pooldeck and not its manners.
func BenchmarkGrowth(b *testing.B) {
	type cost struct{ first, cpu, again, peak float64 }
	measure := func(pools int) cost {
		m := newMachine(b)
		m.width, m.height = 160, 50
		path := m.serve(sandbox.Options{Clouds: []string{"eks"}, Pools: pools, Regions: 5}).Config.Path
		text, err := os.ReadFile(path)
		m.check(err)
		m.check(os.WriteFile(path, append(text, "    budget: {perSecond: 100000, burst: 100000}\n"...), 0o600))
		all := fmt.Sprintf(`─ %d,?000 pools`, pools/1000)

		var c cost
		began := time.Now()
		console := m.open(binary)
		console.see(all)
		c.first, c.cpu = time.Since(began).Seconds(), console.cpuTime().Seconds()
		time.Sleep(2 * time.Second)
		console.press("q", ``)
		console.wantExit(0)

		// The second run holds the saved rows and the fresh ones together.
		began = time.Now()
		console = m.open(binary)
		console.see(all)
		c.again = time.Since(began).Seconds()
		time.Sleep(time.Duration(2*c.first*float64(time.Second)) + time.Second)
		c.peak = console.peakMiB()
		console.kill()
		return c
	}
	for b.Loop() {
		for _, pools := range []int{1000, 10000} {
			c := measure(pools)
			b.ReportMetric(c.first, fmt.Sprintf("%d-list-s", pools))
			b.ReportMetric(c.cpu, fmt.Sprintf("%d-list-cpu-s", pools))
			b.ReportMetric(c.again, fmt.Sprintf("%d-restart-s", pools))
			b.ReportMetric(c.peak, fmt.Sprintf("%d-peak-MiB", pools))
		}
	}
}
