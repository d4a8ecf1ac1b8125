package crossplane

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

func TestReading(t *testing.T) {
	inDemo(t, "every group, once", func(w world) {
		var names []string
		for _, cluster := range must(w.Clusters(w.Context(), "")) {
			names = append(names, fmt.Sprint(cluster.Cluster, " ", cluster.State, " ", len(must(w.Pools(w.Context(), cluster)))))
		}
		w.equal("clusters", strings.Join(names, ", "), "attached active 0, lake active 4, platform active 2, team-ml:research active 1, tools active 1")
	})
	inDemo(t, "a failing reconcile", func(w world) {
		pool := w.pool("lake-etl")
		w.equal("issues", len(pool.Issues), 1)
		w.says(pool.Issues, "over a quota")
		w.equal("ready", pool.Ready.Known, false)
		w.equal("desired", detail(pool.Details, "scalingConfig.desiredSize"), backend.Field{Name: "scalingConfig.desiredSize", Value: "9", Observed: "4", Differs: true})
		w.says(must(w.Events(w.Context(), pool)), "CannotUpdateExternalResource")
		w.cloud.Deny("list events")
		conditions, err := w.Events(w.Context(), pool)
		w.says(conditions, "Synced became")
		w.equal("unread", backend.KindOf(err), backend.KindDenied)
	})
	inDemo(t, "typed addresses", func(w world) {
		for _, typed := range []backend.Address{
			{Cluster: "platform", Pool: ingress}, {Region: "eu-west-1", Cluster: "platform", Pool: ingress + "@eks.aws.upbound.io"},
			{Cluster: "team-ml:research", Pool: training}, {Cluster: "team-ml:research", Pool: "research-training"},
		} {
			w.equal("cluster", must(w.Pool(w.Context(), backend.Ref{Address: typed})).Cluster, typed.Cluster)
		}
		for _, typed := range []backend.Address{{Cluster: "lake", Pool: ingress}, {Cluster: "platform", Pool: "../clusters/platform"}} {
			_, err := w.Pool(w.Context(), backend.Ref{Address: typed})
			w.equal("kind", backend.KindOf(err), backend.KindNotFound)
		}
	})
	inDemo(t, "secrets", func(w world) {
		w.kubectl(ingress, `{"spec":{"forProvider":{"tags":{"db-password":"hunter2"}}}}`)
		time.Sleep(time.Minute)
		pool := w.pool(ingress)
		if shown := fmt.Sprint(pool, string(must(w.Document(w.Context(), pool.Ref)))); strings.Contains(shown, "hunter2") {
			w.Errorf("a secret shows in %s", shown)
		}
		cluster := must(w.Cluster(w.Context(), pool.ClusterRef()))
		w.equal("secret", detail(cluster.Details, "Connection secret").Value, "crossplane-system:platform-kubeconfig")
	})
	inDemo(t, "tags that filters match", func(w world) {
		w.kubectl(ingress, `{"spec":{"forProvider":{"tags":{"repo":"ssh://git@git.test/prod","team":"Ring Bearer ops"}}}}`)
		pool := w.pool(ingress)
		w.equal("repo", pool.Tags["repo"], "ssh://git@git.test/prod")
		w.equal("team", pool.Tags["team"], "Ring Bearer ops")
	})
}

func TestSourceFaults(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(world)
		kind  backend.Kind
		says  string
	}{
		"expired login":   {func(w world) { w.cloud.SetLoginExpired(true) }, backend.KindLogin, `credentials of context "sandbox"`},
		"forbidden list":  {func(w world) { w.cloud.Deny("list nodegroups") }, backend.KindDenied, "cannot list"},
		"no CRDs":         {func(w world) { w.cloud.Withdraw("eks") }, backend.KindUnsupported, "no Crossplane CRDs"},
		"missing context": {func(w world) { w.api.options.Context = "prod" }, backend.KindLogin, `"prod" does not exist; set context to one of sandbox`},
		"unnamed context": {func(w world) { w.api.options.Context = "" }, backend.KindLogin, "never uses kubectl's current one"},
		"missing file":    {func(w world) { w.api.options.Kubeconfig += ".gone" }, backend.KindLogin, "kubeconfig.gone"},
	} {
		inDemo(t, name, func(w world) {
			c.spoil(w)
			_, err := w.Clusters(w.Context(), "")
			w.equal("kind", backend.KindOf(err), c.kind)
			w.says(err, c.says)
		})
	}
	inDemo(t, "a role for NodeGroups alone", func(w world) {
		w.cloud.Deny("list clusters", "get clusters")
		pool := must(w.Pool(w.Context(), backend.Ref{Address: backend.Address{Cluster: "platform", Pool: ingress}}))
		change := backend.Change{Action: backend.Scale, Pool: pool, After: pool.Spec}
		change.After.Sizes = sizes(2, 4, 6)
		w.complete(change)
	})
}

func (u user) watching() (changes *atomic.Int64) {
	changes = new(atomic.Int64)
	ctx, stop := context.WithCancel(u.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		u.Watch(ctx, func() { changes.Add(1) })
	}()
	u.Cleanup(func() { stop(); <-ended })
	return changes
}

func TestWatch(t *testing.T) {
	inDemo(t, "hears without asking", func(w world) {
		changes := w.watching()
		synctest.Wait()
		calls, heard := w.front.Calls(), changes.Load()
		w.kubectl(ingress, `{"spec":{"forProvider":{"scalingConfig":{"desiredSize":6}}}}`)
		w.cloud.Remove(w.truth(runners).Key)
		time.Sleep(2 * simStep)
		pools := w.all()
		w.equal("seen", []any{pools[ingress].Sizes, pools[ingress].State, len(pools)}, []any{sizes(2, 6, 6), backend.StateActive, 7})
		w.equal("calls", w.front.Calls(), calls)
		w.equal("told", changes.Load() > heard, true)
	})
	inDemo(t, "recovers from an expired login", func(w world) {
		w.watching()
		time.Sleep(time.Minute)
		w.cloud.SetLoginExpired(true)
		time.Sleep(time.Minute)
		_, err := w.Clusters(w.Context(), "")
		w.equal("kind", backend.KindOf(err), backend.KindLogin)
		w.cloud.SetLoginExpired(false)
		time.Sleep(time.Minute)
		w.equal("pools", len(w.all()), 8)
	})
	inDemo(t, "polls where watching is forbidden", func(w world) {
		w.cloud.Deny("watch nodegroups")
		w.watching()
		time.Sleep(time.Minute)
		w.cloud.Remove(w.truth(runners).Key)
		time.Sleep(time.Minute)
		w.equal("pools", len(w.all()), 7)
	})
	t.Run("pages, and an idle hour", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, sim.Options{Pools: 260}, nil)
			changes := w.watching()
			synctest.Wait()
			heard := changes.Load()
			time.Sleep(time.Hour)
			w.equal("pools and changes", []any{len(w.all()), changes.Load()}, []any{260, heard})
		})
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// before sees each request ahead of the server.
func (w world) before(see func(*http.Request)) {
	network := w.api.conn.Transport
	w.api.conn.Transport = roundTripper(func(request *http.Request) (*http.Response, error) {
		see(request)
		return network.RoundTrip(request)
	})
}

func (u user) firstRows() (refs []backend.Ref) {
	clusters, pools := u.FirstRows()
	for _, cluster := range clusters {
		for _, pool := range pools[cluster.Ref] {
			refs = append(refs, pool.Ref)
		}
	}
	return refs
}

func TestFirstRowsComeAheadOfTheListing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, sim.Options{Pools: 400}, nil)
		w.before(func(request *http.Request) {
			switch query := request.URL.Query(); {
			case query.Has("watch"):
			case query.Has("resourceVersion"):
				t.Errorf("%s may be answered from the server's cache", request.URL)
			case query.Has("continue"):
				time.Sleep(5 * time.Second)
			case strings.HasSuffix(request.URL.Path, "/clusters"):
				time.Sleep(2 * time.Second)
			}
		})
		changes := w.watching()
		time.Sleep(time.Second)
		w.equal("rows and changes before the Clusters", []any{len(w.firstRows()), changes.Load()}, []any{0, 0})

		time.Sleep(2 * time.Second)
		first := w.firstRows()
		w.equal("rows and changes after them", []any{len(first), changes.Load()}, []any{screenful, 1})

		all := w.all()
		w.equal("pools in a listing asked for meanwhile", len(all), 400)
		for _, ref := range first {
			w.equal("address", ref, all[ref.Pool].Ref)
		}
		w.equal("first rows of a whole listing", len(w.firstRows()), 0)
	})
}

func nodeGroupOf(t *testing.T, group, body string) *resource {
	var o object
	if err := json.Unmarshal([]byte(body), &o); err != nil {
		t.Fatal(err)
	}
	o.Metadata.Name = "web"
	return kind{group: group, name: nodeGroupKind}.read(&o)
}

func TestOwners(t *testing.T) {
	const flux = `"labels":{"kustomize.toolkit.fluxcd.io/name":"infra","kustomize.toolkit.fluxcd.io/namespace":"flux"}`
	for meta, want := range map[string]string{
		`"labels":{"crossplane.io/composite":"net-1"}`:                                                   "composite net-1",
		`"ownerReferences":[{"kind":"XPool","name":"a"}]`:                                                "<nil>",
		`"annotations":{"argocd.argoproj.io/tracking-id":"app:eks.aws.upbound.io/NodeGroup:argo/web"}`:   "Argo CD app",
		`"annotations":{"argocd.argoproj.io/tracking-id":"app:eks.aws.upbound.io/NodeGroup:argo/other"}`: "<nil>",
		`"labels":{"app.kubernetes.io/instance":"app"}`:                                                  "<nil>",
		flux: "Flux flux:infra",
		flux + `,"annotations":{"kustomize.toolkit.fluxcd.io/reconcile":"disabled"}`: "<nil>",
	} {
		user{TB: t}.equal(meta, nodeGroupOf(t, groups[0], `{"metadata":{`+meta+`}}`).owner(), want)
	}
}

func TestHealth(t *testing.T) {
	const ready = `"conditions":[{"type":"Ready","status":"True","reason":"Available"}`
	for body, want := range map[string]string{
		`{"status":{` + ready + `,{"type":"AsyncOperation","status":"True","reason":"Ongoing"}]}}`:                         "updating []",
		`{"status":{` + ready + `,{"type":"AsyncOperation","status":"False","reason":"Ongoing"}]}}`:                        "updating []",
		`{"status":{` + ready + `,{"type":"Unknown","status":"False","reason":"Odd","message":"?"}]}}`:                     "active [Odd]",
		`{"status":{` + ready + `,{"type":"Synced","status":"True"},{"type":"LastAsyncOperation","status":"False"}]}}`:     "active []",
		`{"status":{` + ready + `],"atProvider":{"status":"NEW_WORD"}}}`:                                                   "unknown []",
		`{"status":{` + ready + `],"atProvider":{"status":"DEGRADED","nodeGroupHealth":{"issues":[{"code":"NewCode"}]}}}}`: "active [NewCode]",
		`{"spec":{"forProvider":{"scalingConfig":[{"desiredSize":2.5}]}},"status":{` + ready + `]}}`:                       "active [InvalidScalingConfig]",
		`{"spec":{"forProvider":{"scalingConfig":{"minSize":3,"maxSize":2}}},"status":{` + ready + `]}}`:                   "active [InvalidScalingConfig]",
		`{}`: "unknown [NotReconciled]",
	} {
		pool := nodeGroupOf(t, groups[0], body).pool()
		var codes []string
		for _, issue := range pool.Issues {
			codes = append(codes, issue.Code)
		}
		user{TB: t}.equal(body, fmt.Sprint(pool.State, " ", codes), want)
	}
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkListing also reports the heap that the 1,000 NodeGroups keep.
func BenchmarkListing(b *testing.B) {
	w := newWorld(b, sim.Options{Pools: 1000}, nil)
	before := liveHeap()
	var kept *inventory
	for b.Loop() {
		kept = w.listEverything(b.Context())
		w.ok(kept.err)
	}
	b.ReportMetric((liveHeap()-before)/(1<<20), "MiB-kept")
	runtime.KeepAlive([]any{kept, w})
}
