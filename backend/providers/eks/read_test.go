package eks

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

func TestListingMatchesTheCloud(t *testing.T) {
	for _, k2 := range []bool{false, true} {
		onCloud(t, k2, sim.Options{}, func(t *testing.T, f *fixture) {
			f.cloud.ShortenPages(2)
			pools := listAll(t.Context(), f)
			equal(t, len(pools), len(f.nodeGroups()))
			for _, pool := range pools {
				key := sim.Key{Region: pool.Region, Cluster: pool.Cluster, Name: pool.Pool}
				truth := f.truth(key)
				equal(t, pool.Sizes, sizes(truth.Min, truth.Desired, truth.Max))
				equal(t, pool.Ready, backend.Known(truth.Nodes))
				equal(t, pool.UID, truth.UID)
				equal(t, pool.Labels, truth.Labels)
				equal(t, spelled(pool.Taints), truth.Taints)
				equal(t, pool.Gaps, nil)
				equal(t, f.pool(key), pool)
			}
		})
	}
}

func spelled(taints []backend.Taint) (texts []string) {
	for _, taint := range taints {
		texts = append(texts, taint.String())
	}
	slices.Sort(texts)
	return texts
}

func TestCountsComeInBatches(t *testing.T) {
	onCloud(t, false, sim.Options{Pools: 230, Clusters: 1}, func(t *testing.T, f *fixture) {
		pools := listAll(t.Context(), f)
		equal(t, len(pools), 230)
		equal(t, slices.ContainsFunc(pools, func(pool backend.Pool) bool { return !pool.Ready.Known }), false)
		equal(t, len(f.seen("DescribeAutoScalingGroups")), 3)
	})
}

func TestAHealthyPoolTakesTwoCalls(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		pool := f.pool(web)
		equal(t, len(f.seen("")), 2)
		equal(t, pool.Issues, nil)
		equal(t, pool.NodeLabels, map[string]string{"eks.amazonaws.com/nodegroup": "web"})
		equal(t, pool.ConsoleURL, "https://console.aws.amazon.com/eks/home?region=eu-west-1#/clusters/shop/nodegroups/web")
		equal(t, f.pool(ingress).Owner, &backend.Owner{Kind: "Crossplane", Name: "platform-ingress"})
	})
}

func TestDesiredIsTheAutoScalingGroups(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		f.cloud.Autoscale(web, 9)
		pool := f.pool(web)
		equal(t, pool.Sizes, sizes(2, 9, 20))
		equal(t, []backend.Count{pool.Ready, pool.Total}, []backend.Count{backend.Known(6), backend.Known(9)})
		equal(t, pool.Issues, nil)
		holds(t, pool.Details, "9; the node group still says 6")
	})
}

func TestAPoolIsNeverSeenAtZeroWithoutItsRecord(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		f.intercept = func(_ http.ResponseWriter, request *http.Request) bool {
			if request.URL.Path == "/" {
				f.cloud.SetRecord(web, "theirs")
				f.cloud.Resize(web, 0, 0, 20)
			}
			return false
		}
		pool := f.pool(web)
		equal(t, pool.Sizes, sizes(0, 0, 20))
		equal(t, pool.RecordText, "theirs")
	})
}

func TestIdsWorkInPlaceOfNames(t *testing.T) {
	for key, k2 := range map[sim.Key]bool{web: false, general: true} {
		onCloud(t, k2, sim.Options{}, func(t *testing.T, f *fixture) {
			pool := f.pool(key)
			typed := refTo(sim.Key{Region: key.Region, Cluster: pool.ClusterID, Name: pool.PoolID})
			equal(t, must(f.Pool(t.Context(), typed)).Ref, pool.Ref)
			equal(t, must(f.Cluster(t.Context(), typed.ClusterRef())).Ref, pool.ClusterRef())

			typed.Pool = "nothing"
			fails(t, errorOf(f.Pool(t.Context(), typed)), backend.KindNotFound)
			typed.Region = "sa-east-1"
			fails(t, errorOf(f.Pool(t.Context(), typed)), backend.KindRejected, "does not cover the region sa-east-1")
		})
	}
}

func TestALaterGroupOfTheSameNameIsAnotherPool(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		old := f.pool(batch)
		f.cloud.Remove(batch)
		f.carryOut(cloneOf(f.pool(web), batch.Name, nil))
		fails(t, errorOf(f.Pool(t.Context(), old.Ref)), backend.KindNotFound)
		fails(t, f.Provider.(backend.RecordKeeper).KeepRecord(t.Context(), old, "v=1"), backend.KindNotFound)
		equal(t, f.truth(batch).Record, "")
	})
}

func TestDeniedCallsLeaveGaps(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		f.cloud.Deny("autoscaling:DescribeAutoScalingGroups", "eks:DescribeCluster")
		equal(t, len(listAll(t.Context(), f)), len(f.nodeGroups()))
		holds(t, must(f.Clusters(t.Context(), web.Region))[0].Gaps, "eks:DescribeCluster")

		pool := f.pool(web)
		equal(t, pool.Sizes, sizes(2, 6, 20))
		equal(t, pool.Ready.Known || pool.Total.Known, false)
		holds(t, pool.Gaps, "autoscaling:DescribeAutoScalingGroups", "may lag")
		holds(t, must(f.Preview(t.Context(), resize(backend.Suspend, pool, sizes(0, 0, 20)))).Warnings, "may lag")

		f.cloud.Deny("autoscaling:DescribeScalingActivities")
		holds(t, f.pool(ledger).Gaps, "autoscaling:DescribeScalingActivities")
	})
}

func TestAPassingFailureNeverPassesOffTheStaleSize(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		cluster := must(f.Cluster(t.Context(), refTo(web).ClusterRef()))
		for _, body := range []string{"", "<html><body>Sign in</body></html>"} {
			f.answer("/", http.StatusOK, body)
			fails(t, errorOf(f.Pool(t.Context(), refTo(web))), backend.KindUnreachable)
			pools, err := f.Pools(t.Context(), cluster)
			fails(t, err, backend.KindUnreachable, "counting nodes")
			equal(t, len(pools), 4)
		}
	})
}

func TestOneUnreadableGroupLeavesTheOthers(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		cluster := must(f.Cluster(t.Context(), refTo(web).ClusterRef()))
		f.answer("/web", http.StatusBadGateway, "")
		pools, err := f.Pools(t.Context(), cluster)
		fails(t, err, backend.KindUnreachable, "node group web", "502")
		equal(t, len(pools), 3)

		f.answer("/web", http.StatusNotFound, `{"__type":"ResourceNotFoundException","message":"gone"}`)
		equal(t, len(must(f.Pools(t.Context(), cluster))), 3)
	})
}

func TestAListWithoutEndIsRefused(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		f.answer("/clusters", http.StatusOK, `{"clusters":[],"nextToken":"more"}`)
		fails(t, errorOf(f.Clusters(t.Context(), web.Region)), backend.KindUnreachable, "limit of 1000 pages")
	})
}

func TestClusterDetailsAndDocuments(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		ref := refTo(web).ClusterRef()
		holds(t, must(f.Cluster(t.Context(), ref)).Details, "1.33", "public and private", "203.0.113.0/24", "vpc-", "Logs on Value:api, audit", "alias/shop", "env")
		holds(t, must(f.Document(t.Context(), refTo(web))), "\n    \"nodegroupName\": \"web\"")

		f.answer("/shop", http.StatusOK, `{"cluster":{"name":"shop","connectorConfig":{"activationCode":"hush"},"tags":{"team":"shown","secret":"hunter2"}}}`)
		document := must(f.Document(t.Context(), ref))
		holds(t, document, backend.Masked, "shown")
		lacks(t, document, "hush")
		lacks(t, must(f.Cluster(t.Context(), ref)), "hush")
		lacks(t, []any{document, must(f.Cluster(t.Context(), ref)).Details}, "hunter2")
	})
}

func TestNodesAndEvents(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		nodes := must(f.Provider.(backend.NodeLister).Nodes(t.Context(), f.pool(batch)))
		equal(t, len(nodes), 5)
		for _, node := range nodes {
			equal(t, strings.HasPrefix(node.ID, "i-") && strings.HasPrefix(node.Zone, "eu-west-1") && node.Spot, true)
			equal(t, node.State+" "+node.Type, "InService m6i.large")
			equal(t, !node.Launched.IsZero() && node.Launched.Before(time.Now()), true)
		}

		f.carryOut(resize(backend.Scale, f.pool(gpu), sizes(1, 3, 8)))
		historian := f.Provider.(backend.Historian)
		events := must(historian.Events(t.Context(), f.pool(gpu)))
		equal(t, events[0].Failed, true)
		equal(t, events[0].Summary, "Launching a new EC2 instance")
		holds(t, events[0].Detail, "InsufficientInstanceCapacity")
		equal(t, events[1].Summary, "desired 4 → 3")
		equal(t, events[2].Origin+" "+events[2].Summary, "EKS ConfigUpdate DesiredSize=3")

		f.cloud.Deny("eks:ListUpdates")
		events, err := historian.Events(t.Context(), f.pool(gpu))
		fails(t, err, backend.KindDenied, "eks:ListUpdates")
		holds(t, events, "Auto Scaling")
	})
}

func TestOtherCapacity(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		survey := func(key sim.Key) []string {
			return f.Provider.(backend.Surveyor).OtherCapacity(t.Context(), backend.Cluster{Ref: refTo(key).ClusterRef()})
		}
		equal(t, survey(web), nil)
		holds(t, survey(ledger), "[Fargate pods (cron-jobs) the warm pool of eks-api-")
		equal(t, survey(etl), nil)

		f.answer("/shop", http.StatusOK, `{"cluster":{"name":"shop","computeConfig":{"enabled":true},"remoteNetworkConfig":{"remoteNodeNetworks":[{"cidrs":["10.8.0.0/16"]}]}}}`)
		f.cloud.Deny("eks:ListFargateProfiles")
		holds(t, survey(web), "[hybrid nodes any Fargate pods (not checked")
	})
}
