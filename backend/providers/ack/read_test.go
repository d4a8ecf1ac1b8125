package ack

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
	acksim "pooldeck/backend/providers/ack/sim"
	"pooldeck/backend/sim"
)

func TestListing(t *testing.T) {
	inDemo(t, func(b *bed) {
		pools, err := b.Pools(b.Context(), b.shop())
		b.must(err)
		var rows []string
		for _, pool := range pools {
			rows = append(rows, fmt.Sprintf("%s: %s, %s ready", pool.Pool, pool.Sizes, pool.Ready))
		}
		b.equal(rows, []string{
			"default-nodepool: desired 2, 2 ready", "api: desired 4, 4 ready",
			"workers: autoscaled, min 2, max 20, 5 ready", "search: autoscaled, min 2, max 6, 6 ready",
			"db: desired 3, 3 ready", "legacy: desired –, 2 ready", "render: desired 4, 4 ready", "feed: desired 4, 2 ready",
		})
		b.equal(pools[5].Wanted(), backend.Known(2))
		b.equal([]bool{pools[0].Rules.HostsSystem, pools[1].Rules.HostsSystem, pools[2].Spot}, []bool{true, false, true})
		// A healthy cluster costs one call, after the region's one.
		b.equal(b.front.Calls(), 2)
	})
}

func TestEveryPageIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, sim.Options{Pools: 7, Clusters: 7})
		b.cloud.ShortenPages(2)
		clusters, err := b.Clusters(b.Context(), "cn-hangzhou")
		b.must(err)
		b.equal(len(clusters), 7)
		pools, err := b.Pools(b.Context(), clusters[2])
		b.must(err)
		nodes, err := b.Nodes(b.Context(), pools[0])
		b.must(err)
		b.equal(len(nodes), 3)
	})
}

func TestEndlessPagesAreRefused(t *testing.T) {
	inDemo(t, func(b *bed) {
		b.canned["DescribeClustersForRegion"] = func(w http.ResponseWriter, asked *http.Request) {
			_, _ = fmt.Fprintf(w, `{"clusters":[{"cluster_id":"c%s"}]}`, asked.URL.Query().Get("page_number"))
		}
		_, err := b.Clusters(b.Context(), "cn-hangzhou")
		b.equal(err, error(wire.ErrTooManyPages))
	})
}

func TestCallsGoByHTTPSToTheirRegion(t *testing.T) {
	inDemo(t, func(b *bed) {
		b.connect("", b.options)
		b.complete(b.change(backend.SetLabels, "api", nil))
		b.pool("transcode")
		for action, want := range map[string]string{
			"DescribeTaskInfo": "https://cs.cn-hangzhou.aliyuncs.com", "DescribeClusterDetail": "https://cs.ap-southeast-1.aliyuncs.com",
			"DescribeScalingActivities": "https://ess.aliyuncs.com",
		} {
			address := b.last(action).URL
			b.equal(address.Scheme+"://"+address.Host, want)
		}
		calls := len(b.requests)
		_, err := b.Clusters(b.Context(), "example.org/")
		b.fails(err, backend.KindNotFound, "not a region id")
		b.equal(len(b.requests), calls)
	})
}

func TestCallsStayWithinACKsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t, sim.Options{Pools: 80, Clusters: 80})
		clusters, err := b.Clusters(b.Context(), "cn-hangzhou")
		b.must(err)
		var listing sync.WaitGroup
		for _, cluster := range clusters {
			listing.Go(func() { _, _ = b.Pools(b.Context(), cluster) })
		}
		listing.Wait()
		calls := b.sent("DescribeClusterNodePools")
		b.equal(len(calls), 80)
		for i, call := range calls[35:] {
			if span := call.at.Sub(calls[i].at); span < 10*time.Second {
				t.Fatalf("36 calls went in %v", span)
			}
		}
	})
}

func TestNamesAndIDs(t *testing.T) {
	inDemo(t, func(b *bed) {
		api := b.pool("api")
		byID, err := b.Pool(b.Context(), backend.Ref{Address: backend.Address{Region: api.Region, Cluster: api.ClusterID, Pool: api.PoolID}})
		b.must(err)
		b.equal(byID.Ref, api.Ref)
		_, err = b.Pool(b.Context(), typed("nothing"))
		b.fails(err, backend.KindNotFound, `no pool "nothing" in shop-cn`)

		b.configure("db", "nodepool_info", map[string]any{"name": "api"})
		_, err = b.Pool(b.Context(), typed("api"))
		b.fails(err, backend.KindRejected, "use an id", api.PoolID)
	})
}

func TestClusterAsRealDataHasIt(t *testing.T) {
	inDemo(t, func(b *bed) {
		b.can("DescribeClustersForRegion", 200, `{"clusters":[
			{"cluster_id":"c1","name":"old","state":"hibernating","tags":null,"master_url":"","created":"0001-01-01T00:00:00Z","current_version":"v1.18.8"},
			{"cluster_id":"c2","state":"deleted"}],"page_info":{"total_count":2}}`)
		clusters, err := b.Clusters(b.Context(), "cn-hangzhou")
		b.must(err)
		old := clusters[0]
		b.equal([]any{len(clusters), old.Status, old.State, old.Version, old.Created.IsZero()}, []any{1, "hibernating", backend.StateUnknown, "1.18.8", true})
	})
}

func TestAnUnreadablePoolDoesNotHideTheOthers(t *testing.T) {
	inDemo(t, func(b *bed) {
		b.can("DescribeClusterNodePools", 200, `{"nodepools":[
			{"nodepool_info":{"nodepool_id":"np1","name":"odd"},"scaling_group":{"desired_size":"many"}},
			{"nodepool_info":{"nodepool_id":"np2","name":"bare"},"status":{"state":"pondering"}}]}`)
		pools, err := b.Pools(b.Context(), b.shop())
		b.fails(err, backend.KindUnreachable, `"odd"`)
		bare := pools[0]
		b.equal([]any{len(pools), bare.Status, bare.State, bare.Ready.Known, bare.Wanted().Known}, []any{1, "pondering", backend.StateUnknown, false, false})
	})
}

func TestWhyAPoolIsSick(t *testing.T) {
	demoCase(t, "no stock", func(b *bed) {
		issue := b.pool("transcode").Issues[0]
		b.equal([]any{issue.Code, issue.Severity, issue.Fix}, []any{"OperationDenied.NoStock", backend.HealthFailing, backend.Clone})
		b.says(issue.Cause, "no capacity")
		b.complete(b.resize("transcode", fixed(1)))
		b.equal(len(b.pool("transcode").Issues), 0)
	})
	demoCase(t, "unknown code", func(b *bed) {
		b.can("DescribeScalingActivities", 200, `{"ScalingActivities":{"ScalingActivity":[
			{"StatusCode":"Rejected","ErrorCode":"Brand.New","ErrorMessage":"as given","StartTime":"2000-01-01T00:00Z"}]}}`)
		issue := b.pool("transcode").Issues[0]
		b.equal([]string{issue.Code, issue.Message, issue.Cause}, []string{"Brand.New", "as given", ""})
	})
	demoCase(t, "ESS denied", func(b *bed) {
		b.cloud.Deny("ess:DescribeScalingActivities")
		pool := b.pool("transcode")
		b.says(lines(pool.Gaps), "allow ess:DescribeScalingActivities")
		events, err := b.Events(b.Context(), pool)
		b.must(err)
		b.equal([]string{events[0].Status, events[1].Origin}, []string{"not read", "ACK"})
	})
	demoCase(t, "node never joined", func(b *bed) {
		b.cloud.FailNode(keyOf("api"), "kubelet did not start")
		pool := b.pool("api")
		b.equal([]any{pool.Ready, pool.Total, pool.Issues[0].Severity}, []any{backend.Known(3), backend.Known(4), backend.HealthFailing})
		b.says(pool.Issues[0].Message, "kubelet did not start")
	})
	demoCase(t, "condition", func(b *bed) {
		b.can("DescribeClusterNodePoolDetail", 200, `{"nodepool_info":{"nodepool_id":"np1"},"status":{"state":"active","offline_nodes":1,"conditions":[
			{"type":"ImageReady","status":"True"},{"type":"UpgradeFailed","status":"True","reason":"DiskFull","message":"no room"}]}}`)
		issues := b.pool("api").Issues
		b.equal([]any{len(issues), issues[0].Code, issues[1].Code, issues[1].Severity}, []any{2, "NodesOffline", "DiskFull", backend.HealthWarning})
	})
	demoCase(t, "cluster", func(b *bed) {
		b.cloud.SetClusterState(keyOf("api"), "inactive")
		b.equal([]any{b.shop().State, b.shop().Issues[0].Code}, []any{backend.StateFailed, "inactive"})
	})
}

func TestEventsAreThePoolsOwn(t *testing.T) {
	inDemo(t, func(b *bed) {
		b.complete(b.resize("render", fixed(5)))
		b.cloud.FailNextTask(keyOf("api"), "Boom", "it broke")
		b.start(b.resize("api", fixed(5)))
		time.Sleep(time.Minute)
		events, err := b.Events(b.Context(), b.pool("api"))
		b.must(err)
		var statuses []string
		for _, event := range events {
			statuses = append(statuses, event.Origin+" "+event.Status)
		}
		b.equal(statuses, []string{"ACK Failed", "ACK Started", "ESS Successful"})
		b.equal([]any{events[0].Failed, events[0].Summary}, []any{true, "it broke"})
	})
}

func TestSecretsAreMasked(t *testing.T) {
	inDemo(t, func(b *bed) {
		legacy := b.pool("legacy")
		pool, err := b.Document(b.Context(), legacy.Ref)
		b.must(err)
		cluster, err := b.Document(b.Context(), typed("legacy").ClusterRef())
		b.must(err)
		file, _, err := b.Export(b.Context(), legacy)
		b.must(err)
		b.says(string(pool), `"user_data": "`+backend.Masked)
		b.says(shown(legacy.Details), "User data: "+backend.Masked, "Login password: "+backend.Masked)
		b.hides(fmt.Sprintf("%s %s %s %+v", pool, cluster, file, legacy), "IyEvYmlu", "sandbox-registry-token", acksim.KeySecret)
	})
}

func TestPoolsWithoutAScalingGroup(t *testing.T) {
	inDemo(t, func(b *bed) {
		b.configure("render", "nodepool_info", map[string]any{"type": "edge"})
		rules := b.pool("render").Rules
		b.says(rules.WhyNot(backend.Suspend), "no scaling group")
		b.equal(rules.WhyNot(backend.SetTaints), "")
		other := b.OtherCapacity(b.Context(), b.shop())
		b.equal(other[:3], []string{"the machines of edge pool render", "1 instance attached by hand", "3 subscription instances, removed but not released"})
	})
}

func TestKubeAccess(t *testing.T) {
	demoCase(t, "is short-lived", func(b *bed) {
		access, err := b.KubeAccess(b.Context(), b.shop())
		b.must(err)
		token, err := access.Token(b.Context())
		b.must(err)
		status := func() int {
			list, err := http.NewRequestWithContext(b.Context(), http.MethodGet, access.Server+"/api/v1/nodes", nil)
			b.must(err)
			list.Header.Set("Authorization", "Bearer "+token)
			reply, err := sim.Direct(b.cloud).RoundTrip(list)
			b.must(err)
			b.must(reply.Body.Close())
			return reply.StatusCode
		}
		b.equal(status(), http.StatusOK)
		time.Sleep(61 * time.Minute)
		b.equal(status(), http.StatusUnauthorized)
	})
	const issued = `{"config":"clusters: [{name: c, cluster: {server: 'https://192.0.2.1:6443', certificate-authority-data: Y2E=}}]\ncontexts: [{name: x, context: {cluster: c, user: u}}]\nusers: [{name: u, user: {client-certificate-data: Y2VydA==, client-key-data: a2V5}}]"}`
	demoCase(t, "by certificate", func(b *bed) {
		b.can("DescribeClusterUserKubeconfig", 200, issued)
		_, err := b.KubeAccess(b.Context(), b.shop())
		b.fails(err, backend.KindUnsupported, "not this source's endpoint")
		b.connect("", b.options)
		access, err := b.KubeAccess(b.Context(), b.shop())
		b.must(err)
		b.equal(access, backend.KubeAccess{Server: "https://192.0.2.1:6443", CA: []byte("ca"), Cert: []byte("cert"), Key: []byte("key")})
	})
}

func TestAPoolIsNeverSeenAtZeroWithoutItsRecord(t *testing.T) {
	inDemo(t, func(b *bed) {
		before := b.shop()
		b.cloud.SetRecord(keyOf("api"), "kept")
		b.cloud.Resize(keyOf("api"), -1, 0, -1)
		pools, err := b.Pools(b.Context(), before)
		b.must(err)
		b.equal(pools[1].RecordText, "kept")

		b.requests = nil
		b.equal(b.pool("api").RecordText, "kept")
		order := func(action string) int {
			return slices.IndexFunc(b.requests, func(r request) bool { return r.action == action })
		}
		b.equal(order("DescribeClusterNodePoolDetail") < order("DescribeClusterDetail"), true)

		b.cloud.Deny("cs:DescribeClusterDetail")
		b.equal(b.pool("api").RecordText, "kept")
	})
}
