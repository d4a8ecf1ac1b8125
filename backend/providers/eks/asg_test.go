package eks

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	awssim "pooldeck/backend/providers/eks/sim"
	"pooldeck/backend/sim"
)

var (
	render    = sim.Key{Region: "eu-central-1", Cluster: "studio", Name: "asg:eksctl-studio-nodegroup-render-NodeGroup-K7Q2M9"}
	transcode = sim.Key{Region: "eu-central-1", Cluster: "studio", Name: "asg:transcode"}
	builds    = sim.Key{Region: "eu-central-1", Cluster: "studio", Name: "asg:builds"}
)

func (f *fixture) groups() selfManaged { return f.Provider.(backend.GroupOwner).Groups().(selfManaged) }

func groupRef(key sim.Key) backend.Ref {
	ref := refTo(key)
	ref.Kind = backend.SelfManaged
	return ref
}

func (f *fixture) group(key sim.Key) backend.Pool {
	f.t.Helper()
	return must(f.groups().Pool(f.t.Context(), groupRef(key)))
}

func (f *fixture) groupsIn(region string) []backend.Pool {
	return must(f.groups().GroupsOf(f.t.Context(), must(f.Clusters(f.t.Context(), region))))
}

func (f *fixture) previewOf(action backend.Action, key sim.Key, least, desired, most int) backend.Preview {
	pool, to := f.group(key), sizes(least, desired, most)
	to.Unit = pool.Sizes.Unit
	return must(f.groups().Preview(f.t.Context(), resize(action, pool, to)))
}

func TestSelfManagedGroupsMatchTheCloud(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		f.cloud.ShortenPages(2)
		odd := f.cloud.AddSelfManaged("dev", "asg:a/b c&d=é", awssim.SelfManaged{Max: 2})
		pools := f.groupsIn(odd.Region)
		equal(t, len(pools), 4)
		for _, pool := range pools {
			key := sim.Key{Region: pool.Region, Cluster: pool.Cluster, Name: pool.Pool}
			truth, want := f.truth(key), sizes(f.truth(key).Min, f.truth(key).Desired, f.truth(key).Max)
			want.Unit = map[sim.Key]string{transcode: "unit"}[key]
			equal(t, pool.Sizes, want)
			equal(t, []any{pool.UID, pool.Machines, len(pool.Members), pool.Members != nil}, []any{truth.UID, backend.Known(truth.Nodes), truth.Nodes, true})
			equal(t, f.group(key), pool)
			key.Name = "asg:" + pool.UID
			equal(t, f.group(key), pool)
		}
		holds(t, f.group(odd).ConsoleURL, "/ec2/home?region=eu-central-1#AutoScalingGroupDetails:id=asg%3Aa%2Fb%20c%26d")
		equal(t, f.group(render).Alias, "render")
		holds(t, f.group(render).Details, "CloudFormation stack Value:eksctl-studio-nodegroup-render")
		weighted := f.group(transcode)
		equal(t, []any{weighted.Units, weighted.Total, weighted.Spot}, []any{backend.Known(8), backend.Known(2), true})
		equal(t, weighted.Issues, nil)
	})
	onK2(t, func(t *testing.T, f *fixture) {
		_, owns := f.Provider.(backend.GroupOwner)
		equal(t, owns, false)
	})
}

func TestFindingGroupsCostsARegionOnePagedCall(t *testing.T) {
	for clusters, pages := range map[int]int{1: 1, 5: 1, 6: 1, 40: 2} {
		onCloud(t, false, sim.Options{Pools: 2 * clusters, Clusters: clusters}, func(t *testing.T, f *fixture) {
			all := must(f.Clusters(t.Context(), f.cloud.Regions()[0]))
			for _, cluster := range all {
				f.cloud.AddSelfManaged(cluster.Cluster, "eks-like-"+cluster.Cluster, awssim.SelfManaged{Desired: 1, Max: 2})
				must(f.Pools(t.Context(), cluster))
			}
			f.seen("")
			equal(t, len(must(f.groups().GroupsOf(t.Context(), all))), clusters)
			equal(t, len(f.seen("")), pages)
			equal(t, len(must(f.groups().GroupsOf(t.Context(), all[1:]))), clusters-1)
		})
	}
}

func TestOnlyAClustersOwnSelfManagedGroupsAreFound(t *testing.T) {
	for _, stripped := range []bool{false, true} {
		onAWS(t, func(t *testing.T, f *fixture) {
			own := web
			_, g, _ := f.Provider.(amazon).findGroup(t.Context(), refTo(web))
			own.Name = "asg:" + g.scalingNames()[0]
			if stripped {
				f.cloud.StripScalingTags(web)
			}
			fails(t, errorOf(f.groups().Pool(t.Context(), groupRef(own))), backend.KindNotFound, "managed node group")
			equal(t, len(f.groupsIn(web.Region)), 0)
		})
	}
	onAWS(t, func(t *testing.T, f *fixture) {
		for _, key := range []sim.Key{
			{Region: builds.Region, Cluster: "dev", Name: builds.Name}, {Region: web.Region, Cluster: "studio", Name: builds.Name},
			{Region: builds.Region, Cluster: "studio", Name: "asg:"}, {Region: builds.Region, Cluster: "studio", Name: "asg:" + strings.Repeat("x", 300)},
		} {
			fails(t, errorOf(f.groups().Pool(t.Context(), groupRef(key))), backend.KindNotFound)
		}

		shared := f.cloud.AddSelfManaged("staging", "both", awssim.SelfManaged{Max: 1, Tags: map[string]string{clusterTagPrefix + "dev": "shared"}})
		equal(t, len(f.groupsIn(shared.Region)), 4)
		holds(t, f.previewOf(backend.Scale, shared, 0, 1, 1).Warnings, "also tagged for dev")
		shared.Cluster = "dev"
		holds(t, f.Provider.(backend.Surveyor).OtherCapacity(t.Context(), backend.Cluster{Ref: refTo(shared).ClusterRef()}), "the group both", "listed under staging")
	})
}

func TestALaterGroupOfTheSameNameIsNotWritten(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		old := f.group(builds)
		f.cloud.AddSelfManaged("studio", "builds", awssim.SelfManaged{Desired: 1, Max: 1})
		fails(t, errorOf(f.groups().Apply(t.Context(), resize(backend.Suspend, old, sizes(0, 0, 0)))), backend.KindNotFound)
		fails(t, f.groups().KeepRecord(t.Context(), old, "v=1"), backend.KindNotFound)
		equal(t, len(f.front.Writes()), 0)
	})
}

func TestAResizeSendsOnlyItsSizes(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		for _, test := range []struct {
			action backend.Action
			to     backend.Sizes
			form   string
		}{
			{backend.Scale, sizes(0, 3, 9), "MaxSize=9&MinSize=0"},
			{backend.Scale, sizes(0, 4, 9), "DesiredCapacity=4"},
			{backend.Suspend, sizes(0, 0, 0), "DesiredCapacity=0&MaxSize=0&MinSize=0"},
			{backend.Resume, sizes(0, 4, 9), "DesiredCapacity=4&MaxSize=9"},
		} {
			must(f.groups().Apply(t.Context(), resize(test.action, f.group(builds), test.to)))
			equal(t, f.seen("Action=Update"), []string{"POST / Action=UpdateAutoScalingGroup&AutoScalingGroupName=builds&" + test.form + "&Version=2011-01-01"})
			equal(t, f.group(builds).Sizes, test.to)
		}
		equal(t, f.groups().KeepRecord(t.Context(), f.group(builds), "v=1"), nil)
		holds(t, f.seen("CreateOrUpdateTags"), "PropagateAtLaunch=false")
		fails(t, errorOf(f.groups().Apply(t.Context(), changeOf(backend.Delete, f.group(builds), nil))), backend.KindUnsupported)
		fails(t, errorOf(f.groups().Apply(t.Context(), resize(backend.Scale, f.group(builds), sizes(0, 4, 1<<32)))), backend.KindRejected)
	})
}

func TestAGroupsWriteIsSentOnce(t *testing.T) {
	eachFault(t, false, func(t *testing.T, f *fixture, fault sim.Fault) {
		change := resize(backend.Scale, f.group(builds), sizes(1, 4, 5))
		f.strike(fault, true, always)
		fails(t, errorOf(f.groups().Apply(t.Context(), change)), kindFor(fault, backend.KindLost))
		equal(t, len(f.seen("Action=Update")), 1)
	})
	onAWS(t, func(t *testing.T, f *fixture) {
		f.intercept = func(w http.ResponseWriter, request *http.Request) bool {
			writes := f.cloud.IsWrite(request)
			if writes {
				w.WriteHeader(http.StatusInternalServerError)
				_, _ = io.WriteString(w, "<ErrorResponse><Error><Code>ResourceContention</Code><Message>pending</Message></Error></ErrorResponse>")
			}
			return writes
		}
		fails(t, errorOf(f.groups().Apply(t.Context(), resize(backend.Scale, f.group(builds), sizes(1, 4, 5)))), backend.KindBusy)
	})
}

func TestThePlanNamesWhatElseMovesAGroup(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		equal(t, f.previewOf(backend.Suspend, builds, 0, 0, 0), backend.Preview{Calls: []string{"UpdateAutoScalingGroup MinSize=0 DesiredCapacity=0 MaxSize=0"}})
		holds(t, f.previewOf(backend.Suspend, render, 0, 0, 0).Warnings,
			"CloudFormation stack eksctl-studio-nodegroup-render", `nightly-renders sets MinSize=1 DesiredCapacity=4 MaxSize=6 on the schedule "0 23 * * *" (UTC)`)
		equal(t, f.group(render).Owner, nil)
		holds(t, f.previewOf(backend.Scale, transcode, 0, 10, 40).Warnings, "count units, not nodes", "Terraform")
		lacks(t, f.previewOf(backend.Scale, transcode, 0, 12, 32).Warnings, "Terraform")

		busy := f.cloud.AddSelfManaged("dev", "busy", awssim.SelfManaged{
			Desired: 2, Max: 4, Refresh: "Baking", Warm: &awssim.WarmPool{Prepared: new(3), State: "Running"},
			Policies: []awssim.Policy{{Name: "cpu"}, {Name: "old", Disabled: true}, {Name: "forecast", RaisesMax: true}},
		})
		f.cloud.SuspendProcesses(busy, "Launch")
		holds(t, f.previewOf(backend.Scale, busy, 0, 3, 4).Warnings, "refresh is under way (Baking)", "between min and max: cpu.", "Launch process is suspended")
		suspend := f.previewOf(backend.Suspend, busy, 0, 0, 0).Warnings
		holds(t, suspend, "forecast may raise max", "grows from 1 to 3 running machines")
		lacks(t, suspend, "cpu")

		f.cloud.Deny("autoscaling:DescribeScheduledActions", "autoscaling:DescribePolicies", "autoscaling:DescribeInstanceRefreshes")
		denied := f.previewOf(backend.Suspend, busy, 0, 0, 0)
		holds(t, denied.Warnings, "Scheduled actions were not checked", "Scaling policies were not checked", "Instance refreshes were not checked")
		equal(t, denied.Refusals, nil)
	})
}

func TestAGroupsHealth(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		f.cloud.SellOut("studio", "c6i.xlarge")
		f.cloud.Resize(transcode, 0, 16, 32)
		time.Sleep(step)
		issue := f.group(transcode).Issues[0]
		holds(t, issue.Cause, "8 of 16 units cannot launch: no c6i.xlarge capacity")
		equal(t, []any{issue.Severity, issue.Fix, issue.Since.IsZero()}, []any{backend.HealthFailing, backend.Action(""), false})
		lacks(t, issue.Hint, "Clone")
		equal(t, must(f.groups().Events(t.Context(), f.group(transcode)))[0].Failed, true)

		f.cloud.Autoscale(builds, 5)
		f.cloud.SuspendProcesses(builds, "Launch", "Terminate", "AZRebalance")
		pool := f.group(builds)
		equal(t, backend.Map(pool.Issues, func(i backend.Issue) string { return i.Code }), []string{"PinnedAtMax", "LaunchSuspended", "TerminateSuspended"})
		equal(t, pool.Issues[1].Message, "User suspended")
		equal(t, time.Since(must(f.groups().Nodes(t.Context(), pool))[4].Launched) < step, true)

		f.cloud.Deny("autoscaling:DescribeScalingActivities")
		holds(t, f.group(transcode).Gaps, "Why nodes are missing is unknown")
		f.cloud.SetQuirks(sim.Quirks{Status: "Delete in progress", NoCounts: true})
		pool = f.group(builds)
		equal(t, []any{pool.State, pool.Sizes.Desired, pool.Total}, []any{backend.StateDeleting, backend.Count{}, backend.Count{}})
	})
}

func TestSizesInOtherUnits(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		pool := f.group(f.cloud.AddSelfManaged("dev", "memory", awssim.SelfManaged{Desired: 16384, Max: 65536, Weight: 8192, Unit: "memory-mib"}))
		equal(t, []any{pool.Sizes.Unit, pool.Units.N, pool.Total.N, pool.Rules.Sizes.Most > 65536}, []any{"MiB", 16384, 2, true})
		pool = f.group(f.cloud.AddSelfManaged("dev", "unweighed", awssim.SelfManaged{Desired: 2, Max: 8, Unit: "vcpu"}))
		equal(t, []any{pool.Sizes.Unit, pool.Units.Known}, []any{"vCPU", false})
		holds(t, pool.Gaps, "how many vCPUs")
		equal(t, f.group(f.cloud.AddSelfManaged("dev", "ones", awssim.SelfManaged{Desired: 2, Max: 8, Weight: 1})).Sizes.Unit, "")
	})
}

func TestTraitsAreGuessedFromTheAutoscalersTags(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		pool := f.group(f.cloud.AddSelfManaged("dev", "hinted", awssim.SelfManaged{Tags: map[string]string{
			templateLabelTag + "example.com/team": "ml", templateTaintTag + "gpu": "true:NoSchedule", templateTaintTag + "bare": "true",
		}}))
		equal(t, pool.Labels, map[string]string{"example.com/team": "ml"})
		equal(t, spelled(pool.Taints), []string{"gpu=true:NoSchedule"})
	})
}

func TestAGroupsSecretsAreMasked(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		f.cloud.PlantSecret(builds, "hunter2")
		document := must(f.groups().Document(t.Context(), groupRef(builds)))
		holds(t, document, `"AutoScalingGroupName": "builds"`, `"db-password": "`+backend.Masked)
		lacks(t, fmt.Sprintf("%s %+v", document, f.group(builds).Details), "hunter2")
		lacks(t, document, "null")
	})
}

func TestWhenAGroupWasZeroed(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		zeroed := func(key sim.Key) (time.Time, error) { return f.groups().ZeroedAt(t.Context(), f.group(key)) }
		f.cloud.Resize(builds, 0, 0, 0)
		at := time.Now()
		f.cloud.Autoscale(transcode, 0)
		f.cloud.SuspendProcesses(render, "Terminate")
		f.cloud.Resize(render, 0, 0, 0)
		empty := f.cloud.AddSelfManaged("dev", "empty", awssim.SelfManaged{Max: 3})
		time.Sleep(time.Hour)

		equal(t, must(zeroed(builds)).Equal(at), true)
		equal(t, must(zeroed(transcode)).IsZero(), true)
		equal(t, must(zeroed(empty)).IsZero(), true)
		fails(t, errorOf(zeroed(render)), backend.KindUnsupported)
		time.Sleep(activitiesKeptFor)
		equal(t, time.Since(must(zeroed(empty))), activitiesKeptFor)
	})
}
