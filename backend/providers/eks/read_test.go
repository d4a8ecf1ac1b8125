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
		onCloud(t, k2, sim.Options{}, func(t *testing.T, b *bed) {
			b.cloud.ShortenPages(2)
			pools := listAll(t.Context(), b)
			equal(t, len(pools), len(b.cloud.Pools()))
			for _, pool := range pools {
				key := sim.Key{Region: pool.Region, Cluster: pool.Cluster, Name: pool.Pool}
				truth := b.truth(key)
				equal(t, pool.Sizes, sizes(truth.Min, truth.Desired, truth.Max))
				equal(t, pool.Ready, backend.Known(truth.Nodes))
				equal(t, pool.UID, truth.UID)
				equal(t, pool.Labels, truth.Labels)
				equal(t, spelled(pool.Taints), truth.Taints)
				equal(t, pool.Gaps, nil)
				equal(t, b.pool(key), pool)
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
	onCloud(t, false, sim.Options{Pools: 230, Clusters: 1}, func(t *testing.T, b *bed) {
		pools := listAll(t.Context(), b)
		equal(t, len(pools), 230)
		equal(t, slices.ContainsFunc(pools, func(pool backend.Pool) bool { return !pool.Ready.Known }), false)
		equal(t, len(b.seen("DescribeAutoScalingGroups")), 3)
	})
}

func TestAHealthyPoolTakesTwoCalls(t *testing.T) {
	onAWS(t, func(t *testing.T, b *bed) {
		pool := b.pool(web)
		equal(t, len(b.seen("")), 2)
		equal(t, pool.Issues, nil)
		equal(t, pool.NodeLabels, map[string]string{"eks.amazonaws.com/nodegroup": "web"})
		equal(t, pool.ConsoleURL, "https://console.aws.amazon.com/eks/home?region=eu-west-1#/clusters/shop/nodegroups/web")
		equal(t, b.pool(ingress).Owner, &backend.Owner{Kind: "Crossplane", Name: "platform-ingress"})
	})
}

func TestDesiredIsTheAutoScalingGroups(t *testing.T) {
	onAWS(t, func(t *testing.T, b *bed) {
		b.cloud.Autoscale(web, 9)
		pool := b.pool(web)
		equal(t, pool.Sizes, sizes(2, 9, 20))
		equal(t, []backend.Count{pool.Ready, pool.Total}, []backend.Count{backend.Known(6), backend.Known(9)})
		equal(t, pool.Issues, nil)
		holds(t, pool.Details, "9; the node group still says 6")
	})
}

func TestAPoolIsNeverSeenAtZeroWithoutItsRecord(t *testing.T) {
	onAWS(t, func(t *testing.T, b *bed) {
		b.intercept = func(_ http.ResponseWriter, request *http.Request) bool {
			if request.URL.Path == "/" {
				b.cloud.SetRecord(web, "theirs")
				b.cloud.Resize(web, 0, 0, 20)
			}
			return false
		}
		pool := b.pool(web)
		equal(t, pool.Sizes, sizes(0, 0, 20))
		equal(t, pool.RecordText, "theirs")
	})
}

func TestIdsWorkInPlaceOfNames(t *testing.T) {
	for key, k2 := range map[sim.Key]bool{web: false, general: true} {
		onCloud(t, k2, sim.Options{}, func(t *testing.T, b *bed) {
			pool := b.pool(key)
			typed := refTo(sim.Key{Region: key.Region, Cluster: pool.ClusterID, Name: pool.PoolID})
			equal(t, must(b.Pool(t.Context(), typed)).Ref, pool.Ref)
			equal(t, must(b.Cluster(t.Context(), typed.ClusterRef())).Ref, pool.ClusterRef())

			typed.Pool = "nothing"
			fails(t, errorOf(b.Pool(t.Context(), typed)), backend.KindNotFound)
			typed.Region = "sa-east-1"
			fails(t, errorOf(b.Pool(t.Context(), typed)), backend.KindRejected, "does not cover the region sa-east-1")
		})
	}
}

func TestALaterGroupOfTheSameNameIsAnotherPool(t *testing.T) {
	onAWS(t, func(t *testing.T, b *bed) {
		old := b.pool(batch)
		b.cloud.Remove(batch)
		b.carryOut(cloneOf(b.pool(web), batch.Name, nil))
		fails(t, errorOf(b.Pool(t.Context(), old.Ref)), backend.KindNotFound)
		fails(t, b.Provider.(backend.RecordKeeper).KeepRecord(t.Context(), old, "v=1"), backend.KindNotFound)
		equal(t, b.truth(batch).Record, "")
	})
}

func TestDeniedCallsLeaveGaps(t *testing.T) {
	onAWS(t, func(t *testing.T, b *bed) {
		b.cloud.Deny("autoscaling:DescribeAutoScalingGroups", "eks:DescribeCluster")
		equal(t, len(listAll(t.Context(), b)), len(b.cloud.Pools()))
		holds(t, must(b.Clusters(t.Context(), web.Region))[0].Gaps, "eks:DescribeCluster")

		pool := b.pool(web)
		equal(t, pool.Sizes, sizes(2, 6, 20))
		equal(t, pool.Ready.Known || pool.Total.Known, false)
		holds(t, pool.Gaps, "autoscaling:DescribeAutoScalingGroups", "may lag")
		holds(t, must(b.Preview(t.Context(), resize(backend.Suspend, pool, sizes(0, 0, 20)))).Warnings, "may lag")

		b.cloud.Deny("autoscaling:DescribeScalingActivities")
		holds(t, b.pool(ledger).Gaps, "autoscaling:DescribeScalingActivities")
	})
}

func TestAPassingFailureNeverPassesOffTheStaleSize(t *testing.T) {
	onAWS(t, func(t *testing.T, b *bed) {
		cluster := must(b.Cluster(t.Context(), refTo(web).ClusterRef()))
		for _, body := range []string{"", "<html><body>Sign in</body></html>"} {
			b.answer("/", http.StatusOK, body)
			fails(t, errorOf(b.Pool(t.Context(), refTo(web))), backend.KindUnreachable)
			pools, err := b.Pools(t.Context(), cluster)
			fails(t, err, backend.KindUnreachable, "counting nodes")
			equal(t, len(pools), 4)
		}
	})
}

func TestOneUnreadableGroupLeavesTheOthers(t *testing.T) {
	onAWS(t, func(t *testing.T, b *bed) {
		cluster := must(b.Cluster(t.Context(), refTo(web).ClusterRef()))
		b.answer("/web", http.StatusBadGateway, "")
		pools, err := b.Pools(t.Context(), cluster)
		fails(t, err, backend.KindUnreachable, "node group web", "502")
		equal(t, len(pools), 3)

		b.answer("/web", http.StatusNotFound, `{"__type":"ResourceNotFoundException","message":"gone"}`)
		equal(t, len(must(b.Pools(t.Context(), cluster))), 3)
	})
}

func TestAListWithoutEndIsRefused(t *testing.T) {
	onAWS(t, func(t *testing.T, b *bed) {
		b.answer("/clusters", http.StatusOK, `{"clusters":[],"nextToken":"more"}`)
		fails(t, errorOf(b.Clusters(t.Context(), web.Region)), backend.KindUnreachable, "limit of 1000 pages")
	})
}

func TestClusterDetailsAndDocuments(t *testing.T) {
	onAWS(t, func(t *testing.T, b *bed) {
		ref := refTo(web).ClusterRef()
		holds(t, must(b.Cluster(t.Context(), ref)).Details, "1.33", "public and private", "203.0.113.0/24", "vpc-", "Logs on Value:api, audit", "alias/shop", "env")
		holds(t, must(b.Document(t.Context(), refTo(web))), "\n    \"nodegroupName\": \"web\"")

		b.answer("/shop", http.StatusOK, `{"cluster":{"name":"shop","connectorConfig":{"activationCode":"hush"},"tags":{"team":"shown","secret":"hunter2"}}}`)
		document := must(b.Document(t.Context(), ref))
		holds(t, document, backend.Masked, "shown")
		lacks(t, document, "hush")
		lacks(t, must(b.Cluster(t.Context(), ref)), "hush")
		lacks(t, []any{document, must(b.Cluster(t.Context(), ref)).Details}, "hunter2")
	})
}

func TestNodesAndEvents(t *testing.T) {
	onAWS(t, func(t *testing.T, b *bed) {
		nodes := must(b.Provider.(backend.NodeLister).Nodes(t.Context(), b.pool(batch)))
		equal(t, len(nodes), 5)
		for _, node := range nodes {
			equal(t, strings.HasPrefix(node.ID, "i-") && strings.HasPrefix(node.Zone, "eu-west-1") && node.Spot, true)
			equal(t, node.State+" "+node.Type, "InService m6i.large")
			equal(t, !node.Launched.IsZero() && node.Launched.Before(time.Now()), true)
		}

		b.carryOut(resize(backend.Scale, b.pool(gpu), sizes(1, 3, 8)))
		historian := b.Provider.(backend.Historian)
		events := must(historian.Events(t.Context(), b.pool(gpu)))
		equal(t, events[0].Failed, true)
		equal(t, events[0].Summary, "Launching a new EC2 instance")
		holds(t, events[0].Detail, "InsufficientInstanceCapacity")
		equal(t, events[1].Origin+" "+events[1].Summary, "EKS ConfigUpdate DesiredSize=3")

		b.cloud.Deny("eks:ListUpdates")
		events, err := historian.Events(t.Context(), b.pool(gpu))
		fails(t, err, backend.KindDenied, "eks:ListUpdates")
		holds(t, events, "Auto Scaling")
	})
}

func TestOtherCapacity(t *testing.T) {
	onAWS(t, func(t *testing.T, b *bed) {
		survey := func(key sim.Key) []string {
			return b.Provider.(backend.Surveyor).OtherCapacity(t.Context(), backend.Cluster{Ref: refTo(key).ClusterRef()})
		}
		equal(t, survey(web), nil)
		holds(t, survey(ledger), "[Fargate pods (cron-jobs) the warm pool of eks-api-")
		equal(t, survey(etl), []string{"Karpenter's nodes (the cluster has its discovery tag)", "the self-managed group analytics-zookeeper (desired 2)"})

		b.answer("/shop", http.StatusOK, `{"cluster":{"name":"shop","computeConfig":{"enabled":true},"remoteNetworkConfig":{"remoteNodeNetworks":[{"cidrs":["10.8.0.0/16"]}]}}}`)
		b.cloud.Deny("eks:ListFargateProfiles")
		holds(t, survey(web), "Auto Mode nodes", "hybrid nodes", "any Fargate pods (not checked")
	})
}
