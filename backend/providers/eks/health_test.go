package eks

import (
	"net/http"
	"strings"
	"testing"
	"time"

	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/eksrules"
)

func TestEveryCodeHasAHint(t *testing.T) {
	check := func(hints eksrules.Hints, code string) {
		if issue := issueFrom(hints, code, "", nil); issue.Cause == "" || issue.Hint == "" {
			t.Errorf("%s has no hint", code)
		}
	}
	for _, code := range types.NodegroupIssueCode("").Values() {
		check(eksrules.GroupHints, string(code))
	}
	for _, code := range types.ClusterIssueCode("").Values() {
		check(eksrules.ClusterHints, string(code))
	}
	check(eksrules.ClusterHints, "SUBNET_NOT_FOUND")
	equal(t, issueFrom(eksrules.GroupHints, "Novel", "It broke", []string{"i-1"}), backend.Issue{Severity: backend.HealthFailing, Code: "Novel", Message: "It broke (i-1)"})
}

func TestIncidents(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		pool := f.pool(gpu)
		equal(t, pool.Status+" "+string(pool.State), "DEGRADED active")
		equal(t, len(pool.Issues), 1)
		equal(t, pool.Issues[0].Cause, "3 of 4 nodes cannot launch: no g5.xlarge capacity in eu-west-1a.")
		equal(t, pool.Issues[0].Fix, backend.Clone)
		equal(t, time.Since(pool.Issues[0].Latest) <= time.Minute, true)
		equal(t, time.Since(pool.Issues[0].Since).Round(time.Minute), 42*time.Minute)

		// EKS has not noticed this one yet.
		pool = f.pool(ledger)
		equal(t, pool.Status+" "+pool.Issues[0].Code, "ACTIVE LaunchFailed")
		equal(t, pool.Issues[0].Cause, "2 of 5 nodes cannot launch: "+pool.Subnets[0]+" has no free addresses.")

		f.answer("/shop", http.StatusOK, `{"cluster":{"name":"shop","health":{"issues":[{"code":"KmsKeyDisabled","message":"Disabled"}]}}}`)
		holds(t, must(f.Cluster(t.Context(), refTo(web).ClusterRef())).Issues, "failing", "Enable the key")

		pool = f.pool(etl)
		equal(t, pool.State, backend.StateFailed)
		holds(t, pool.Issues, "NodeCreationFailure", "do not join", "i-")
	})
}

func TestOnlyAnAutoscaledPoolIsPinnedAtItsMaximum(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		f.cloud.Autoscale(web, 20)
		holds(t, f.pool(web).Issues, "PinnedAtMax", "20 nodes")
		time.Sleep(time.Hour)
		lacks(t, f.pool(web).Details, "still says")
		holds(t, f.pool(web).Issues, "PinnedAtMax")

		f.cloud.Resize(web, 2, 21, 21)
		equal(t, f.pool(web).Issues, nil)
		f.cloud.Deny("autoscaling:DescribeScalingActivities")
		holds(t, f.pool(web).Gaps, "Whether an autoscaler took it to its max is unknown")
	})
}

func TestWhoMovedTheDesiredCapacity(t *testing.T) {
	const (
		set     = "At 2026-01-05T10:00:00Z a user request explicitly set group desired capacity changing the desired capacity from 3 to 8.  "
		policy  = "At 2026-01-05T10:00:00Z a monitor alarm High in state ALARM triggered policy cpu.out changing the desired capacity from 3 to 8.  "
		byEKS   = "At 2026-01-05T10:01:00Z a user request update of AutoScalingGroup constraints to min: 1, max: 8, desired: 8 changing the desired capacity from 7 to 8.  "
		replace = "At 2026-01-05T11:00:00Z an instance was launched in response to an unhealthy instance needing to be replaced."
	)
	for _, test := range []struct {
		newestFirst []string
		desired     int
		want        bool
	}{
		{[]string{replace, set}, 8, true},
		{[]string{policy}, 8, true},
		{[]string{set}, 9, false},
		{[]string{byEKS, set}, 8, false},
		{[]string{policy + byEKS}, 8, false},
		{[]string{replace}, 8, false},
	} {
		var activities []scaling.Activity
		for _, cause := range test.newestFirst {
			activities = append(activities, scaling.Activity{Cause: &cause})
		}
		if autoscaledTo(activities, test.desired) != test.want {
			t.Errorf("%+v", test)
		}
	}
}

func TestWhichLaunchFailuresCount(t *testing.T) {
	activity := func(what string, status scaling.ScalingActivityStatusCode, ago time.Duration) scaling.Activity {
		return scaling.Activity{Description: &what, StatusCode: status, StartTime: new(time.Now().Add(-ago))}
	}
	for name, test := range map[string]struct {
		newestFirst []scaling.Activity
		want        bool
	}{
		"cancelled":         {[]scaling.Activity{activity("Launching", "Cancelled", time.Hour)}, true},
		"being tried again": {[]scaling.Activity{activity("Launching", "PreInService", 0), activity("Launching", "Cancelled", time.Minute)}, true},
		"mended":            {[]scaling.Activity{activity("Launching", "Successful", 0), activity("Launching", "Failed", time.Minute)}, false},
		"long past":         {[]scaling.Activity{activity("Launching", "PreInService", 0), activity("Launching", "Failed", time.Hour)}, false},
		"not a launch":      {[]scaling.Activity{activity("Terminating", "Failed", 0)}, false},
	} {
		if got := failureIn(test.newestFirst) != nil; got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAFailedLaunchThatIsBeingRetriedIsAWarning(t *testing.T) {
	g := &group{Nodegroup: &types.Nodegroup{}, scaled: scaled{
		live: &capacity{desired: 2, ready: amount{1, 1}, starting: amount{1, 1}}, failure: &launchFailure{message: "VcpuLimitExceeded"},
	}}
	equal(t, g.issues()[0].Severity, backend.HealthWarning)
	equal(t, g.issues()[0].Cause, "A launch failed, and another is under way: the account has reached its EC2 quota.")
}

func TestOnlyHealthyInstancesInServiceAreReady(t *testing.T) {
	found := scaling.AutoScalingGroup{DesiredCapacity: new(int32(3)), SuspendedProcesses: []scaling.SuspendedProcess{{ProcessName: new("Launch")}}}
	for _, text := range []string{"InService Healthy", "InService Unhealthy", "Pending:Wait Healthy", "Terminating:Wait Healthy", "Terminated Healthy", "Warmed:Running Healthy"} {
		state, health, _ := strings.Cut(text, " ")
		found.Instances = append(found.Instances, scaling.Instance{LifecycleState: scaling.LifecycleState(state), HealthStatus: &health, InstanceType: new("m5.large")})
	}
	g := &group{Nodegroup: &types.Nodegroup{Status: "HIBERNATING"}, scaled: scaled{live: &capacity{}}}
	g.live.add(found)
	pool := New(backend.Connection{}, Options{}).(amazon).poolOf(backend.Ref{}, g)
	equal(t, []backend.Count{pool.Ready, pool.Total, pool.Sizes.Min}, []backend.Count{backend.Known(1), backend.Known(4), {}})
	equal(t, pool.Status+" "+string(pool.State), "HIBERNATING unknown")
	equal(t, pool.InstanceTypes, []string{"m5.large"})
	holds(t, pool.Issues, "LaunchSuspended")
}

func TestGroupSamples(t *testing.T) {
	for file, want := range map[string]struct {
		name  string
		state backend.State
		sizes backend.Sizes
		cause string
	}{
		"nodegroup-active.json":               {"my-eks-nodegroup", backend.StateActive, sizes(1, 1, 3), ""},
		"nodegroup-deleting.json":             {"deleted-example", backend.StateDeleting, sizes(1, 1, 1), ""},
		"nodegroup-degraded-kms.json":         {"new_nodegroup_1", backend.StateActive, sizes(0, 1, 1), "Nodes cannot launch: the KMS key of their disks cannot be used."},
		"nodegroup-create-failed-subnet.json": {"node-group-public-cluster", backend.StateFailed, sizes(1, 1, 1), "A public subnet gives its instances no public address."},
	} {
		body := sample(t, "eks/"+file)
		onAWS(t, func(t *testing.T, f *fixture) {
			f.answer("/web", http.StatusOK, string(body))
			pool := f.pool(web)
			equal(t, pool.Pool, want.name)
			equal(t, pool.State, want.state)
			equal(t, pool.Sizes, want.sizes)
			equal(t, pool.Ready.Known, false)
			equal(t, append(pool.Issues, backend.Issue{})[0].Cause, want.cause)
			for _, request := range f.seen("DescribeAutoScalingGroups") {
				holds(t, request, "AutoScalingGroupNames.member.1=eks-")
			}
		})
	}
}

func TestClusterSamples(t *testing.T) {
	auto, connected := sample(t, "eks/cluster-auto-mode.json"), sample(t, "eks/cluster-connected-failed.json")
	onAWS(t, func(t *testing.T, f *fixture) {
		f.answer("/shop", http.StatusOK, string(auto))
		cluster := must(f.Cluster(t.Context(), refTo(web).ClusterRef()))
		equal(t, cluster.Cluster+" "+cluster.Version+" "+string(cluster.State), "auto-example 1.35 active")
		equal(t, cluster.Created.Unix(), 1774872151)
		holds(t, cluster.Details, "Auto Mode Value:on", "general-purpose, system", "0.0.0.0/0", "Deletion protection Value:off")
		equal(t, string(must(f.Provider.(backend.KubeGateway).KubeAccess(t.Context(), backend.Cluster{Ref: refTo(web)})).CA), "EXAMPLE")

		f.answer("/shop", http.StatusOK, string(connected))
		cluster = must(f.Cluster(t.Context(), refTo(web).ClusterRef()))
		equal(t, cluster.Version+cluster.Endpoint+string(cluster.State), "failed")
		holds(t, cluster.Details, "Connected from Value:OTHER")
	})
}

func TestOnlyAGoodLaunchEndsARunOfFailedOnes(t *testing.T) {
	var activities []scaling.Activity
	now := time.Now()
	for i, text := range []string{"Launching Failed", "Terminating Successful", "Launching InProgress", "Launching Cancelled", "Terminating Cancelled", "Launching Successful"} {
		what, status, _ := strings.Cut(text, " ")
		activities = append(activities, scaling.Activity{Description: &what, StatusCode: scaling.ScalingActivityStatusCode(status), StartTime: new(now.Add(time.Duration(-i) * time.Minute))})
	}
	equal(t, now.Sub(launchesAmong(activities, pageSize).Latest().First), 3*time.Minute)
}

func TestAnUpdateThatFailsAgainKeepsItsAge(t *testing.T) {
	log, now := newUpdateLog(), time.Now()
	for i, status := range []types.UpdateStatus{types.UpdateStatusFailed, types.UpdateStatusFailed, types.UpdateStatusSuccessful, types.UpdateStatusFailed} {
		at := now.Add(time.Duration(-i) * time.Hour)
		log.note("g", update{types.Update{Id: new(at.String()), Status: status, CreatedAt: &at}})
	}
	equal(t, []time.Time{log.issues("g")[0].Since, log.issues("g")[0].Latest}, []time.Time{now.Add(-time.Hour), now})
}
