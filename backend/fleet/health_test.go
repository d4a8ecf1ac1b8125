package fleet_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/sim"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

var onlyEKS = sandbox.Options{Clouds: []string{"eks"}, Step: 5 * time.Second}

func keyOf(clouds *rig.Rig, cluster, name string) sim.Key {
	return clouds.Truth("eks", cluster, name).Key
}

func named(pools []*backend.Pool, name string) *backend.Pool {
	for _, pool := range pools {
		if pool.Cluster+"/"+pool.Pool == name {
			return pool
		}
	}
	return &backend.Pool{}
}

// standing reads like "failing 0/3 NodesNotReady".
func standing(pool *backend.Pool) string {
	text := fmt.Sprintf("%s %s/%s", pool.Health, backend.ReadyText(pool.Ready, pool.ReadyFrom), pool.Machines)
	for _, issue := range pool.Issues {
		text += " " + issue.Code
	}
	return text
}

func wantStanding(t *testing.T, pools []*backend.Pool, name, want string) {
	t.Helper()
	if got := standing(named(pools, name)); got != want {
		t.Errorf("%s is %q, want %q", name, got, want)
	}
}

// ask is a one-shot command: a process that has seen nothing before.
func ask(t *testing.T, clouds *rig.Rig, adjust ...func(*fleet.Source)) []*backend.Pool {
	return clouds.Start("laptop", adjust...).Fleet.Pools(t.Context(), filter.Filter{}).Pools
}

// wantAgreement holds a command and a running console to the same answer.
func wantAgreement(t *testing.T, clouds *rig.Rig, console *fleet.Fleet, name, want string) {
	t.Helper()
	wantStanding(t, console.Snapshot().Pools, name, want)
	wantStanding(t, ask(t, clouds), name, want)
}

func TestTheClusterDecidesHealth(t *testing.T) {
	withFleet(t, sandbox.Options{}, func(t *testing.T, clouds *rig.Rig, console *fleet.Fleet) {
		run(t, console)
		time.Sleep(10 * time.Second)
		for name, want := range map[string]string{
			"orders/gateway":            "failing 0/3 NodesNotReady",
			"orders/packers":            "warning 3/4 NodesNotReady",
			"orders/mailer":             "failing 1/3 NodesNotJoined",
			"orders/queue":              "failing 3/3 PodsUnschedulable",
			"orders/cache":              "warning 3/3 DiskPressure",
			"orders/archive":            "warning 2/2 NodesOutliveSuspend",
			"orders/edge":               "ok 3/3",
			"shop/gpu":                  "failing 1/1 AsgInstanceLaunchFailures PodsUnschedulable",
			"shop-cn/feed":              "failing 2/4 NodesNotReady NodesOffline",
			"billing/general":           "ok 3/3",
			"platform/platform-runners": "ok 2/2",
			"lake/lake-cache":           "ok –/–",
		} {
			wantAgreement(t, clouds, console, name, want)
		}
		if age := time.Since(named(console.Snapshot().Pools, "orders/gateway").Issues[0].Since); age.Round(time.Minute) != 3*time.Hour {
			t.Errorf("the nodes have been dead for %s", age)
		}
		match, _ := filter.Parse("health:failing name:orders", nil)
		if found := console.Clusters(t.Context(), match).Clusters; len(found) != 1 || found[0].Issues[0].Code != "PoolInTrouble" {
			t.Errorf("failing clusters: %+v", found)
		}
	})
}

func TestTheClustersNamesComeBeforeTheCloudsCount(t *testing.T) {
	withFleet(t, sandbox.Options{Clouds: []string{"ack"}}, func(t *testing.T, clouds *rig.Rig, _ *fleet.Fleet) {
		feed := clouds.Truth("ack", "shop-cn", "feed")
		clouds.ACK.Resize(feed.Key, feed.Min, 5, feed.Max)
		time.Sleep(5 * time.Minute)
		wantStanding(t, ask(t, clouds), "shop-cn/feed", "warning 3/5 NodesNotReady NodesOffline")
	})
}

func TestANodeIsCountedOutAtOnceAndBlamedAfterTwoMinutes(t *testing.T) {
	withFleet(t, onlyEKS, func(t *testing.T, clouds *rig.Rig, console *fleet.Fleet) {
		run(t, console)
		time.Sleep(10 * time.Second)
		apps := keyOf(clouds, "dev", "apps")
		clouds.AWS.KillNode(apps, clouds.AWS.Machines(apps)[0].ID, time.Now())
		time.Sleep(time.Second)
		wantAgreement(t, clouds, console, "dev/apps", "ok 2/3")
		time.Sleep(2 * time.Minute)
		wantAgreement(t, clouds, console, "dev/apps", "warning 2/3 NodesNotReady")
		clouds.AWS.KillNode(apps, clouds.AWS.Machines(apps)[1].ID, time.Now().Add(-time.Hour))
		time.Sleep(time.Second)
		wantAgreement(t, clouds, console, "dev/apps", "failing 1/3 NodesNotReady")
	})
}

func TestAMachineHasTenMinutesToJoin(t *testing.T) {
	for cloud, name := range map[string]string{"eks": "dev/apps", "ack": "shop-cn/db"} {
		t.Run(name, func(t *testing.T) {
			withFleet(t, sandbox.Options{Clouds: []string{cloud}, Step: 5 * time.Second}, func(t *testing.T, clouds *rig.Rig, console *fleet.Fleet) {
				run(t, console)
				time.Sleep(10 * time.Second)
				cluster, pool, _ := strings.Cut(name, "/")
				truth := clouds.Truth(cloud, cluster, pool)
				if cloud == "eks" {
					clouds.AWS.SetNeverJoins(truth.Key, true)
					clouds.AWS.Autoscale(truth.Key, 4)
				} else {
					clouds.ACK.SetNeverJoins(truth.Key, true)
					clouds.ACK.Resize(truth.Key, truth.Min, 4, truth.Max)
				}
				time.Sleep(9 * time.Minute)
				wantAgreement(t, clouds, console, name, "ok 3/4")
				time.Sleep(70 * time.Second)
				wantAgreement(t, clouds, console, name, "warning 3/4 NodesNotJoined")

				// A younger machine does not excuse it.
				if cloud == "eks" {
					clouds.AWS.Autoscale(truth.Key, 5)
				} else {
					clouds.ACK.Resize(truth.Key, truth.Min, 5, truth.Max)
				}
				time.Sleep(2 * time.Minute)
				wantAgreement(t, clouds, console, name, "warning 3/5 NodesNotJoined")
			})
		})
	}
}

func TestAnAutoscalersWorkIsNoFinding(t *testing.T) {
	withFleet(t, onlyEKS, func(t *testing.T, clouds *rig.Rig, console *fleet.Fleet) {
		run(t, console)
		time.Sleep(10 * time.Second)
		for _, size := range []int{1, 6, 2} {
			clouds.AWS.Autoscale(keyOf(clouds, "dev", "apps"), size)
			for range 240 {
				time.Sleep(250 * time.Millisecond)
				if pool := named(console.Snapshot().Pools, "dev/apps"); pool.Health != backend.HealthOK && pool.Issues[0].Code != "PodsUnschedulable" {
					t.Fatalf("on the way to %d it is %s", size, standing(pool))
				}
			}
			wantStanding(t, console.Snapshot().Pools, "dev/apps", fmt.Sprintf("ok %d/%[1]d", size))
		}
	})
}

func cloudOnly(source *fleet.Source) { source.CloudOnly = true }

func TestCloudOnlyEntersNoCluster(t *testing.T) {
	withFleet(t, sandbox.Options{}, func(t *testing.T, clouds *rig.Rig, _ *fleet.Fleet) {
		for _, cloud := range []string{"eks", "ack", "k2"} {
			clouds.Fronts[cloud].Inject(func(call sim.Call) sim.Fault {
				if strings.HasPrefix(call.Path, "/k8s/") || strings.Contains(call.Path, "/api/v1/nodes") {
					t.Errorf("%s was called", call.Path)
				}
				return sim.NoFault
			})
		}
		console := clouds.Start("desk", cloudOnly).Fleet
		run(t, console)
		time.Sleep(time.Minute)
		for _, pools := range [][]*backend.Pool{console.Snapshot().Pools, ask(t, clouds, cloudOnly)} {
			wantStanding(t, pools, "orders/gateway", "ok ~3/3")
			wantStanding(t, pools, "shop-cn/feed", "failing ~2/4 NodesMissing NodesOffline")
			wantStanding(t, pools, "orders/archive", "warning ~2/2 NodesOutliveSuspend")
		}
		console.Diagnose(t.Context())
		for _, name := range []string{"dev/apps", "platform/platform-runners"} {
			if report := console.Nodes(t.Context(), named(console.Snapshot().Pools, name)); report.KubeErr == nil {
				t.Errorf("the nodes of %s were read", name)
			}
		}
	})
}

func TestAShortPoolIsDatedByTheCloudWithoutAWayIn(t *testing.T) {
	withFleet(t, sandbox.Options{Clouds: []string{"eks"}, Step: 24 * time.Hour}, func(t *testing.T, clouds *rig.Rig, _ *fleet.Fleet) {
		clouds.AWS.Autoscale(keyOf(clouds, "dev", "apps"), 8)
		time.Sleep(9 * time.Minute)
		if pool := named(ask(t, clouds, cloudOnly), "dev/apps"); strings.Contains(standing(pool), "NodesMissing") {
			t.Errorf("after 9 minutes it is %s", standing(pool))
		}
		time.Sleep(2 * time.Minute)
		if pool := named(ask(t, clouds, cloudOnly), "dev/apps"); !strings.HasPrefix(standing(pool), "failing ~3/3 NodesMissing") {
			t.Errorf("after 11 minutes it is %s", standing(pool))
		}
	})
}

// The time is the simulated clock's.
func TestSilentClustersCostThreeSecondsInAll(t *testing.T) {
	withFleet(t, sandbox.Options{Clouds: []string{"eks"}, Pools: 40, Clusters: 40, Regions: 4}, func(t *testing.T, clouds *rig.Rig, f *fleet.Fleet) {
		for _, pool := range clouds.AWS.Pools()[1:] {
			clouds.AWS.Kube(pool.Cluster).Silence(true)
		}
		began := time.Now()
		listing := f.Pools(t.Context(), filter.Filter{})
		f.Nodes(t.Context(), listing.Pools[39])
		if took := time.Since(began); took > 3500*time.Millisecond || len(listing.Failures) > 0 {
			t.Errorf("it took %s, with failures %v", took, listing.Failures)
		}
		obstacles := fleet.Obstacles(listing.Pools)
		if len(obstacles) != 1 || len(obstacles[0].Clusters) != 39 || !strings.Contains(obstacles[0].String(), "VPN") {
			t.Errorf("obstacles: %v", obstacles)
		}
	})
}

func TestSignInsThatQueueWithinTheCallBudgetAreWaitedFor(t *testing.T) {
	withFleet(t, sandbox.Options{Clouds: []string{"ack"}, Pools: 60, Clusters: 60}, func(t *testing.T, _ *rig.Rig, f *fleet.Fleet) {
		if listing := f.Pools(t.Context(), filter.Filter{}); len(listing.Pools) != 60 || len(fleet.Obstacles(listing.Pools)) > 0 {
			t.Errorf("%d pools, with obstacles %v", len(listing.Pools), fleet.Obstacles(listing.Pools))
		}
	})
}

func TestTheConsoleLosesAClusterAndFindsItAgain(t *testing.T) {
	withFleet(t, onlyEKS, func(t *testing.T, clouds *rig.Rig, console *fleet.Fleet) {
		orders := clouds.AWS.Kube("orders")
		orders.Silence(true)
		run(t, console)
		time.Sleep(2 * time.Second)
		wantStanding(t, console.Snapshot().Pools, "orders/gateway", "ok ~3/3")
		wantStanding(t, console.Snapshot().Pools, "dev/apps", "ok 3/3")
		if awaited := console.Snapshot().Sources[0].Awaited; len(awaited) != 1 || awaited[0] != "orders" {
			t.Errorf("awaited: %v", awaited)
		}
		for _, step := range []struct {
			silent bool
			want   string
		}{{false, "failing 0/3 NodesNotReady"}, {true, "ok ~3/3"}, {false, "failing 0/3 NodesNotReady"}} {
			orders.Silence(step.silent)
			time.Sleep(75 * time.Second)
			snapshot := console.Snapshot()
			wantStanding(t, snapshot.Pools, "orders/gateway", step.want)
			if obstacles := snapshot.Sources[0].Obstacles; (len(obstacles) == 1) != step.silent {
				t.Errorf("silent %t, with obstacles %v", step.silent, obstacles)
			}
		}
	})
}

func TestRightsToNodesAloneAreEnoughForTheRest(t *testing.T) {
	withFleet(t, onlyEKS, func(t *testing.T, clouds *rig.Rig, console *fleet.Fleet) {
		clouds.AWS.Kube("orders").Deny("list pods", "watch pods", "watch nodes")
		run(t, console)
		time.Sleep(10 * time.Second)
		wantAgreement(t, clouds, console, "orders/gateway", "failing 0/3 NodesNotReady")
		queue := named(console.Snapshot().Pools, "orders/queue")
		if queue.PendingPods().Known || len(console.Snapshot().Sources[0].Obstacles) != 2 {
			t.Errorf("%s pending, with obstacles %v", queue.PendingPods(), console.Snapshot().Sources[0].Obstacles)
		}
		if report := console.Nodes(t.Context(), queue); report.PodsErr == nil || !report.Nodes[0].Ready() || report.Nodes[0].Live.Pods.Known {
			t.Errorf("nodes: %+v", report)
		}
		edge := keyOf(clouds, "orders", "edge")
		clouds.AWS.KillNode(edge, clouds.AWS.Machines(edge)[0].ID, time.Now())
		time.Sleep(31 * time.Second)
		wantStanding(t, console.Snapshot().Pools, "orders/edge", "ok 2/3")
	})
}

func TestOnlyTheClusterInViewHasAllItsPodsRead(t *testing.T) {
	withFleet(t, onlyEKS, func(t *testing.T, _ *rig.Rig, console *fleet.Fleet) {
		run(t, console)
		time.Sleep(10 * time.Second)
		for _, inView := range []string{"dev/apps", "shop/web"} {
			console.SetClusterInView(named(console.Snapshot().Pools, inView).ClusterRef())
			time.Sleep(time.Second)
			for _, name := range []string{"dev/apps", "shop/web"} {
				pool := named(console.Snapshot().Pools, name)
				if (pool.Inside.CPU.Percent().N > 0) != (name == inView) {
					t.Errorf("with %s in view, %s has CPU %+v", inView, name, pool.Inside.CPU)
				}
			}
		}
		web, want := named(console.Snapshot().Pools, "shop/web"), backend.Usage{}
		for _, node := range console.Nodes(t.Context(), web).Nodes {
			want = backend.Usage{Requested: want.Requested + node.Live.CPU.Requested, Allocatable: want.Allocatable + node.Live.CPU.Allocatable}
		}
		if web.Inside.CPU != want {
			t.Errorf("the pool has %+v, and its nodes %+v", web.Inside.CPU, want)
		}
	})
}

func TestADefinitionIsConfirmedThroughItsTwinHoweverItIsAskedFor(t *testing.T) {
	withFleet(t, sandbox.Options{}, func(t *testing.T, clouds *rig.Rig, f *fleet.Fleet) {
		runners := keyOf(clouds, "platform", "runners")
		clouds.AWS.KillNode(runners, clouds.AWS.Machines(runners)[0].ID, time.Now().Add(-time.Hour))
		match, _ := filter.Parse("source:mgmt", nil)
		pools := f.Pools(t.Context(), match).Pools
		described, err := clouds.Start("laptop").Fleet.Describe(t.Context(), named(pools, "platform/platform-runners").Ref)
		if err != nil {
			t.Fatal(err)
		}
		for _, pools := range [][]*backend.Pool{pools, {described}} {
			wantStanding(t, pools, "platform/platform-runners", "failing 1/2 NodesNotReady PodsUnschedulable")
		}
		if issue := described.Issues[0]; issue.Fix != "" || !strings.Contains(issue.Hint, "aws-prod/eu-west-1/platform/runners") {
			t.Errorf("%+v", issue)
		}
	})
}

func TestADefinitionIsUnconfirmedForItsTwinsReason(t *testing.T) {
	withFleet(t, sandbox.Options{}, func(t *testing.T, clouds *rig.Rig, _ *fleet.Fleet) {
		clouds.AWS.Kube("platform").Silence(true)
		if why := named(ask(t, clouds), "platform/platform-runners").Unasked; why == nil || !strings.Contains(why.Message, "no answer in time") {
			t.Errorf("got %v", why)
		}
	})
}

func TestAStaleRowKeepsWhatTheClusterSaid(t *testing.T) {
	withFleet(t, onlyEKS, func(t *testing.T, clouds *rig.Rig, console *fleet.Fleet) {
		run(t, console)
		time.Sleep(10 * time.Second)
		clouds.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
			if strings.HasPrefix(call.Path, "/k8s/") {
				return sim.NoFault
			}
			return sim.ServerError
		})
		time.Sleep(time.Minute)
		if pool := named(console.Snapshot().Pools, "orders/gateway"); !pool.Stale || pool.Health != backend.HealthFailing {
			t.Errorf("stale %t, %s", pool.Stale, standing(pool))
		}
	})
}
