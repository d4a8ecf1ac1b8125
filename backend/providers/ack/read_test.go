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
	inDemo(t, func(f *fixture) {
		pools, err := f.Pools(f.Context(), f.shop())
		f.must(err)
		var rows []string
		for _, pool := range pools {
			rows = append(rows, fmt.Sprintf("%s: %s, %s ready", pool.Pool, pool.Sizes, pool.Ready))
		}
		f.equal(rows, []string{
			"default-nodepool: desired 2, 2 ready", "api: desired 4, 4 ready",
			"workers: autoscaled, min 2, max 20, 5 ready", "search: autoscaled, min 2, max 6, 6 ready",
			"db: desired 3, 3 ready", "legacy: desired –, 2 ready", "render: desired 4, 4 ready", "feed: desired 4, 2 ready",
		})
		f.equal(pools[5].Wanted(), backend.Known(2))
		f.equal([]bool{pools[0].Rules.HostsSystem, pools[1].Rules.HostsSystem, pools[2].Spot}, []bool{true, false, true})
		// A healthy cluster costs one call, after the region's one.
		f.equal(f.front.Calls(), 2)
	})
}

func TestEveryPageIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sim.Options{Pools: 7, Clusters: 7})
		f.cloud.ShortenPages(2)
		clusters, err := f.Clusters(f.Context(), "cn-hangzhou")
		f.must(err)
		f.equal(len(clusters), 7)
		pools, err := f.Pools(f.Context(), clusters[2])
		f.must(err)
		nodes, err := f.Nodes(f.Context(), pools[0])
		f.must(err)
		f.equal(len(nodes), 3)
	})
}

func TestEndlessPagesAreRefused(t *testing.T) {
	inDemo(t, func(f *fixture) {
		f.canned["DescribeClustersForRegion"] = func(w http.ResponseWriter, asked *http.Request) {
			_, _ = fmt.Fprintf(w, `{"clusters":[{"cluster_id":"c%s"}]}`, asked.URL.Query().Get("page_number"))
		}
		_, err := f.Clusters(f.Context(), "cn-hangzhou")
		f.equal(err, error(wire.ErrTooManyPages))
	})
}

func TestCallsGoByHTTPSToTheirRegion(t *testing.T) {
	inDemo(t, func(f *fixture) {
		f.connect("", f.options)
		f.complete(f.change(backend.SetLabels, "api", nil))
		f.pool("transcode")
		for action, want := range map[string]string{
			"DescribeTaskInfo": "https://cs.cn-hangzhou.aliyuncs.com", "DescribeClusterDetail": "https://cs.ap-southeast-1.aliyuncs.com",
			"DescribeScalingActivities": "https://ess.aliyuncs.com",
		} {
			address := f.last(action).URL
			f.equal(address.Scheme+"://"+address.Host, want)
		}
		calls := len(f.requests)
		_, err := f.Clusters(f.Context(), "example.org/")
		f.fails(err, backend.KindNotFound, "not a region id")
		f.equal(len(f.requests), calls)
	})
}

func TestCallsStayWithinACKsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, sim.Options{Pools: 80, Clusters: 80})
		clusters, err := f.Clusters(f.Context(), "cn-hangzhou")
		f.must(err)
		var listing sync.WaitGroup
		for _, cluster := range clusters {
			listing.Go(func() { _, _ = f.Pools(f.Context(), cluster) })
		}
		listing.Wait()
		calls := f.sent("DescribeClusterNodePools")
		f.equal(len(calls), 80)
		for i, call := range calls[35:] {
			if span := call.at.Sub(calls[i].at); span < 10*time.Second {
				t.Fatalf("36 calls went in %v", span)
			}
		}
	})
}

func TestNamesAndIDs(t *testing.T) {
	inDemo(t, func(f *fixture) {
		api := f.pool("api")
		byID, err := f.Pool(f.Context(), backend.Ref{Address: backend.Address{Region: api.Region, Cluster: api.ClusterID, Pool: api.PoolID}})
		f.must(err)
		f.equal(byID.Ref, api.Ref)
		_, err = f.Pool(f.Context(), typed("nothing"))
		f.fails(err, backend.KindNotFound, `no pool "nothing" in shop-cn`)

		f.configure("db", "nodepool_info", map[string]any{"name": "api"})
		_, err = f.Pool(f.Context(), typed("api"))
		f.fails(err, backend.KindRejected, "use an id", api.PoolID)
	})
}

func TestClusterAsRealDataHasIt(t *testing.T) {
	inDemo(t, func(f *fixture) {
		f.can("DescribeClustersForRegion", 200, `{"clusters":[
			{"cluster_id":"c1","name":"old","state":"hibernating","tags":null,"master_url":"","created":"0001-01-01T00:00:00Z","current_version":"v1.18.8"},
			{"cluster_id":"c2","state":"deleted"}],"page_info":{"total_count":2}}`)
		clusters, err := f.Clusters(f.Context(), "cn-hangzhou")
		f.must(err)
		old := clusters[0]
		f.equal([]any{len(clusters), old.Status, old.State, old.Version, old.Created.IsZero()}, []any{1, "hibernating", backend.StateUnknown, "1.18.8", true})
	})
}

func TestAnUnreadablePoolDoesNotHideTheOthers(t *testing.T) {
	inDemo(t, func(f *fixture) {
		f.can("DescribeClusterNodePools", 200, `{"nodepools":[
			{"nodepool_info":{"nodepool_id":"np1","name":"odd"},"scaling_group":{"desired_size":"many"}},
			{"nodepool_info":{"nodepool_id":"np2","name":"bare"},"status":{"state":"pondering"}}]}`)
		pools, err := f.Pools(f.Context(), f.shop())
		f.fails(err, backend.KindUnreachable, `"odd"`)
		bare := pools[0]
		f.equal([]any{len(pools), bare.Status, bare.State, bare.Ready.Known, bare.Wanted().Known}, []any{1, "pondering", backend.StateUnknown, false, false})
	})
}

func TestWhyAPoolIsSick(t *testing.T) {
	demoCase(t, "no stock", func(f *fixture) {
		issue := f.pool("transcode").Issues[0]
		f.equal([]any{issue.Code, issue.Severity, issue.Fix}, []any{"OperationDenied.NoStock", backend.HealthFailing, backend.Clone})
		f.says(issue.Cause, "no capacity")
		f.complete(f.resize("transcode", fixed(1)))
		f.equal(len(f.pool("transcode").Issues), 0)
	})
	demoCase(t, "unknown code", func(f *fixture) {
		f.can("DescribeScalingActivities", 200, `{"ScalingActivities":{"ScalingActivity":[
			{"StatusCode":"Rejected","ErrorCode":"Brand.New","ErrorMessage":"as given","StartTime":"2000-01-01T00:00Z"}]}}`)
		issue := f.pool("transcode").Issues[0]
		f.equal([]string{issue.Code, issue.Message, issue.Cause}, []string{"Brand.New", "as given", ""})
	})
	demoCase(t, "ESS denied", func(f *fixture) {
		f.cloud.Deny("ess:DescribeScalingActivities")
		pool := f.pool("transcode")
		f.says(lines(pool.Gaps), "allow ess:DescribeScalingActivities")
		events, err := f.Events(f.Context(), pool)
		f.fails(err, backend.KindDenied, "ess:DescribeScalingActivities")
		f.equal([]any{len(events), events[0].Origin}, []any{1, "ACK"})
	})
	demoCase(t, "node never joined", func(f *fixture) {
		f.cloud.FailNode(keyOf("api"), "kubelet did not start")
		pool := f.pool("api")
		f.equal([]any{pool.Ready, pool.Total, pool.Issues[0].Severity}, []any{backend.Known(3), backend.Known(4), backend.HealthFailing})
		f.says(pool.Issues[0].Message, "kubelet did not start")
	})
	demoCase(t, "condition", func(f *fixture) {
		f.can("DescribeClusterNodePoolDetail", 200, `{"nodepool_info":{"nodepool_id":"np1"},"status":{"state":"active","offline_nodes":1,"conditions":[
			{"type":"ImageReady","status":"True"},{"type":"UpgradeFailed","status":"True","reason":"DiskFull","message":"no room"}]}}`)
		issues := f.pool("api").Issues
		f.equal([]any{len(issues), issues[0].Code, issues[1].Code, issues[1].Severity}, []any{2, "NodesOffline", "DiskFull", backend.HealthWarning})
	})
	demoCase(t, "cluster", func(f *fixture) {
		f.cloud.SetClusterState(keyOf("api"), "inactive")
		f.equal([]any{f.shop().State, f.shop().Issues[0].Code}, []any{backend.StateFailed, "inactive"})
	})
}

func TestEventsAreThePoolsOwn(t *testing.T) {
	inDemo(t, func(f *fixture) {
		f.complete(f.resize("render", fixed(5)))
		f.cloud.FailNextTask(keyOf("api"), "Boom", "it broke")
		f.start(f.resize("api", fixed(5)))
		time.Sleep(time.Minute)
		events, err := f.Events(f.Context(), f.pool("api"))
		f.must(err)
		var statuses []string
		for _, event := range events {
			statuses = append(statuses, event.Origin+" "+event.Status)
		}
		f.equal(statuses, []string{"ACK Failed", "ACK Started", "ESS Successful"})
		f.equal([]any{events[0].Failed, events[0].Summary}, []any{true, "it broke"})
	})
}

func TestSecretsAreMasked(t *testing.T) {
	inDemo(t, func(f *fixture) {
		legacy := f.pool("legacy")
		pool, err := f.Document(f.Context(), legacy.Ref)
		f.must(err)
		cluster, err := f.Document(f.Context(), typed("legacy").ClusterRef())
		f.must(err)
		file, _, err := f.Export(f.Context(), legacy)
		f.must(err)
		f.says(string(pool), `"user_data": "`+backend.Masked)
		f.says(shown(legacy.Details), "User data: "+backend.Masked, "Login password: "+backend.Masked)
		f.hides(fmt.Sprintf("%s %s %s %+v", pool, cluster, file, legacy), "IyEvYmlu", "sandbox-registry-token", acksim.KeySecret)
	})
}

func TestPoolsWithoutAScalingGroup(t *testing.T) {
	inDemo(t, func(f *fixture) {
		f.configure("render", "nodepool_info", map[string]any{"type": "edge"})
		rules := f.pool("render").Rules
		f.says(rules.WhyNot(backend.Suspend), "no scaling group")
		f.equal(rules.WhyNot(backend.SetTaints), "")
		other := f.OtherCapacity(f.Context(), f.shop())
		f.equal(other[:3], []string{"the machines of edge pool render", "1 instance attached by hand", "3 subscription instances, removed but not released"})
	})
}

func TestKubeAccess(t *testing.T) {
	demoCase(t, "is short-lived", func(f *fixture) {
		access, err := f.KubeAccess(f.Context(), f.shop())
		f.must(err)
		token, err := access.Token(f.Context())
		f.must(err)
		status := func() int {
			list, err := http.NewRequestWithContext(f.Context(), http.MethodGet, access.Server+"/api/v1/nodes", nil)
			f.must(err)
			list.Header.Set("Authorization", "Bearer "+token)
			reply, err := sim.Direct(f.cloud).RoundTrip(list)
			f.must(err)
			f.must(reply.Body.Close())
			return reply.StatusCode
		}
		f.equal(status(), http.StatusOK)
		time.Sleep(61 * time.Minute)
		f.equal(status(), http.StatusUnauthorized)
	})
	const issued = `{"config":"clusters: [{name: c, cluster: {server: 'https://192.0.2.1:6443', certificate-authority-data: Y2E=}}]\ncontexts: [{name: x, context: {cluster: c, user: u}}]\nusers: [{name: u, user: {client-certificate-data: Y2VydA==, client-key-data: a2V5}}]"}`
	demoCase(t, "by certificate", func(f *fixture) {
		f.can("DescribeClusterUserKubeconfig", 200, issued)
		_, err := f.KubeAccess(f.Context(), f.shop())
		f.fails(err, backend.KindUnsupported, "not this source's endpoint")
		f.connect("", f.options)
		access, err := f.KubeAccess(f.Context(), f.shop())
		f.must(err)
		f.equal(access, backend.KubeAccess{Server: "https://192.0.2.1:6443", CA: []byte("ca"), Cert: []byte("cert"), Key: []byte("key")})
	})
}

func TestAPoolIsNeverSeenAtZeroWithoutItsRecord(t *testing.T) {
	inDemo(t, func(f *fixture) {
		before := f.shop()
		f.cloud.SetRecord(keyOf("api"), "kept")
		f.cloud.Resize(keyOf("api"), -1, 0, -1)
		pools, err := f.Pools(f.Context(), before)
		f.must(err)
		f.equal(pools[1].RecordText, "kept")

		f.requests = nil
		f.equal(f.pool("api").RecordText, "kept")
		order := func(action string) int {
			return slices.IndexFunc(f.requests, func(r request) bool { return r.action == action })
		}
		f.equal(order("DescribeClusterNodePoolDetail") < order("DescribeClusterDetail"), true)

		f.cloud.Deny("cs:DescribeClusterDetail")
		f.equal(f.pool("api").RecordText, "kept")
	})
}
