package karpentersim

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	kubesim "pooldeck/backend/kube/sim"
	"pooldeck/backend/sim"
)

const (
	step       = 5 * time.Second
	poolsPath  = "/apis/karpenter.sh/v1/nodepools"
	claimsPath = "/apis/karpenter.sh/v1/nodeclaims"
	leasesPath = "/apis/coordination.k8s.io/v1/leases?fieldSelector=metadata.name%3Dkarpenter-leader-election"
)

type fixture struct {
	*testing.T
	*Karpenter
	api  sim.KubeAPI
	host []sim.Machine
}

var web = PoolSpec{Name: "web", Nodes: 3, Pods: 6, Limits: map[string]string{"cpu": "16"}}

func run(t *testing.T, name string, test func(*fixture), pools ...PoolSpec) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			f := &fixture{T: t, host: []sim.Machine{{Name: "host", ProviderID: "host", Pool: "system", Type: "m6i.large", Taints: []string{"own:NoSchedule"}}}}
			f.api = kubesim.New(step).Cluster("test", func() []sim.Machine { return f.host })
			f.Karpenter = Install(f.api, Options{Flavour: AWS, Region: "eu-west-1", Host: "system", Pools: pools})
			f.Pools()
			test(f)
		})
	})
}

func (f *fixture) open(method, path, body string) *http.Response {
	request, _ := http.NewRequestWithContext(f.Context(), method, "http://cluster"+path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/merge-patch+json")
	request.Header.Set("User-Agent", "tester/1")
	response, err := sim.Direct(f.api).RoundTrip(request)
	if err != nil {
		f.Fatal(err)
	}
	return response
}

func (f *fixture) send(want int, method, path, body string) []byte {
	f.Helper()
	response := f.open(method, path, body)
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != want {
		f.Errorf("%s %s %s: got %d, want %d: %s", method, path, body, response.StatusCode, want, text)
	}
	return text
}

func get[T any](f *fixture, path string) (value T) {
	f.Helper()
	if err := json.Unmarshal(f.send(http.StatusOK, http.MethodGet, path, ""), &value); err != nil {
		f.Fatal(err)
	}
	return value
}

func list[T any](f *fixture, path string) []T { return get[struct{ Items []T }](f, path).Items }

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (f *fixture) patch(want int, body string) {
	f.Helper()
	f.send(want, http.MethodPatch, poolsPath+"/web", body)
}

func (f *fixture) web() nodePool { return get[nodePool](f, poolsPath+"/web") }

func (f *fixture) condition(kind string) metav1.Condition {
	return *meta.FindStatusCondition(f.web().Status.Conditions, kind)
}

func (f *fixture) suspend() {
	f.patch(http.StatusOK, `{"spec":{"limits":{"cpu":"0"}}}`)
	for _, c := range f.Claims("web") {
		f.send(http.StatusOK, http.MethodDelete, claimsPath+"/"+c.Name, `{"preconditions":{"uid":"`+c.UID+`"}}`)
	}
}

// wantNodes waits, and counts both claims and Nodes.
func (f *fixture) wantNodes(after time.Duration, want int) {
	f.Helper()
	time.Sleep(after)
	const own = "?labelSelector=karpenter.sh/nodepool%3Dweb"
	f.equal("claims and nodes", []int{len(list[nodeClaim](f, claimsPath+own)), len(list[corev1.Node](f, "/api/v1/nodes"+own))}, []int{want, want})
}

func (f *fixture) warnings(reason string) []corev1.Event {
	return list[corev1.Event](f, "/api/v1/events?fieldSelector=source%3Dkarpenter,type%3DWarning,reason%3D"+reason)
}

func TestTheAPI(t *testing.T) {
	run(t, "generations and versions", func(f *fixture) {
		was := f.web()
		f.patch(http.StatusOK, `{"metadata":{"annotations":{"a":"b"}}}`)
		f.patch(http.StatusConflict, `{"metadata":{"resourceVersion":"`+was.ResourceVersion+`"},"spec":{"weight":3}}`)
		f.patch(http.StatusOK, `{"spec":{"limits":{"cpu":"16"}}}`)
		f.equal("generation", f.web().Generation, 1)
		f.patch(http.StatusOK, `{"spec":{"limits":{"cpu":16}}}`)
		f.equal("generation, and the one observed", []int64{f.web().Generation, f.condition("Ready").ObservedGeneration}, []int{2, 1})
		ours := sim.Find(f.web().ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == "tester" })
		f.equal("fields", string(sim.JSON(ours.FieldsV1)), `{"f:metadata":{"f:annotations":{"f:a":{}}},"f:spec":{"f:limits":{"f:cpu":{}}}}`)
		f.equal("their time", ours.Time.Equal(new(metav1.Now())), true)
		time.Sleep(step)
		f.equal("observed", f.condition("Ready").ObservedGeneration, 2)
		f.send(http.StatusConflict, http.MethodDelete, claimsPath+"/"+f.Claims("web")[0].Name, `{"preconditions":{"uid":"another"}}`)
	}, web)
	run(t, "refusals", func(f *fixture) {
		for _, spec := range []string{
			`{"replicas":1}`, `{"weight":0}`, `{"limits":{"cpu":"lots"}}`, `{"limits":{"cpu":1.5}}`, `{"weight":"high"}`,
			`{"template":{"metadata":{"labels":{"karpenter.sh/x":"y"}}}}`, `{"template":{"spec":{"taints":[{"key":"a","effect":"Never"}]}}}`,
		} {
			f.patch(http.StatusUnprocessableEntity, `{"spec":`+spec+`}`)
		}
		f.patch(http.StatusOK, `{"spec":{"limits":{"cpu":"-1","cpus":"4"},"template":{"spec":{"taints":[{"key":"a","effect":"NoSchedule"},{"key":"a","effect":"NoSchedule"}]}}}}`)
		time.Sleep(step)
		f.equal("ready", []any{f.condition("Ready").Status, f.condition("ValidationSucceeded").Reason}, "[False NodePoolValidationFailed]")
	}, web)
	run(t, "create and delete", func(f *fixture) {
		body := string(sim.JSON(PoolSpec{Name: "web", Class: defaultClass, Static: true, Nodes: 2}.object(AWS)))
		f.send(http.StatusCreated, http.MethodPost, poolsPath+"?dryRun=All", body)
		f.equal("pools", len(f.Pools()), 0)
		f.send(http.StatusCreated, http.MethodPost, poolsPath, body)
		f.send(http.StatusConflict, http.MethodPost, poolsPath, body)
		f.wantNodes(time.Minute, 2)
		f.patch(http.StatusOK, `{"spec":{"replicas":9,"limits":{"nodes":4}}}`)
		f.wantNodes(time.Minute, 4)
		f.patch(http.StatusOK, `{"spec":{"replicas":1}}`)
		f.wantNodes(time.Minute, 1)
		f.send(http.StatusOK, http.MethodDelete, poolsPath+"/web", "")
		f.send(http.StatusNotFound, http.MethodGet, poolsPath+"/web", "")
		f.wantNodes(0, 1)
		f.wantNodes(time.Minute, 0)
	})
	run(t, "denied before not found", func(f *fixture) {
		f.api.Deny("*")
		f.send(http.StatusOK, http.MethodGet, "/apis/karpenter.sh", "")
		f.send(http.StatusForbidden, http.MethodGet, poolsPath+"/none", "")
		f.api = kubesim.New(step).Cluster("plain", func() []sim.Machine { return nil })
		f.send(http.StatusNotFound, http.MethodGet, poolsPath, "")
		f.api.Deny("list nodepools")
		f.send(http.StatusForbidden, http.MethodGet, poolsPath, "")
		f.send(http.StatusNotFound, http.MethodGet, "/apis/karpenter.sh", "")
	})
}

func TestSuspending(t *testing.T) {
	run(t, "needs the limit and the deletions", func(f *fixture) {
		first := f.Claims("web")[0].Name
		f.send(http.StatusOK, http.MethodDelete, claimsPath+"/"+first, "")
		f.wantNodes(time.Minute, 3)
		f.send(http.StatusNotFound, http.MethodGet, claimsPath+"/"+first, "")
		f.SetLimit("web", "cpu", "0")
		f.wantNodes(time.Hour, 3)
		f.suspend()
		f.wantNodes(2*step, 0)
		f.SetLimit("web", "cpu", "")
		f.wantNodes(time.Minute, 3)
	}, web)
	for name, hold := range map[string]func(*fixture, int){
		"a budget":       func(f *fixture, pods int) { f.SetBudget("web", pods) },
		"do-not-disrupt": func(f *fixture, pods int) { f.SetDoNotDisrupt("web", pods > 0) },
	} {
		run(t, "is held by "+name, func(f *fixture) {
			hold(f, 1)
			f.suspend()
			f.wantNodes(time.Hour, 1)
			f.equal("what the status says", []any{*f.web().Status.Nodes, f.web().Status.Resources["cpu"], f.condition("Ready").Status}, "[0 0 True]")
			hold(f, 0)
			f.wantNodes(time.Minute, 0)
		}, web)
	}
	run(t, "overrides a budget after the grace period", func(f *fixture) {
		f.suspend()
		f.wantNodes(time.Minute, 1)
		f.wantNodes(time.Minute, 0)
	}, PoolSpec{Name: "web", Nodes: 2, Pods: 4, MinAvailable: 1, Grace: "2m"})
	run(t, "may be followed by a launch", func(f *fixture) {
		f.LaunchLate("web", 3*step)
		f.suspend()
		f.wantNodes(time.Minute, 1)
	}, web)
	run(t, "waits for a controller whose host is gone", func(f *fixture) {
		host := f.host
		f.host = nil
		f.api.Wake(time.Now())
		died := time.Now()
		f.suspend()
		f.wantNodes(time.Hour, 3)
		f.equal("observed, and deleted meanwhile", []any{f.condition("Ready").ObservedGeneration, len(f.DeletedWhileDown())}, "[1 3]")
		f.equal("the lease is stale", list[coordinationv1.Lease](f, leasesPath)[0].Spec.RenewTime.After(died), false)
		host[0].Kubelet = sim.Booting(time.Now(), step)
		f.host = host
		f.api.Wake(time.Now())
		f.wantNodes(time.Minute, 0)
	}, web)
}

func TestTroubles(t *testing.T) {
	run(t, "at the limit", func(f *fixture) {
		f.SetPods("web", 9)
		f.wantNodes(11*time.Minute, 4)
		events := f.warnings("FailedScheduling")
		f.equal("events, and repeats", []any{len(events), events[0].Count}, "[1 3]")
		f.equal("it names the pool", strings.Contains(events[0].Message, "exceed limits for nodepool (NodePool=web)"), true)
		f.SetPods("web", 8)
		time.Sleep(time.Hour)
		f.equal("events an hour later", len(f.warnings("FailedScheduling")), 0)
	}, web)
	run(t, "no capacity", func(f *fixture) {
		f.SetNoCapacity("web", true)
		f.SetPods("web", 8)
		f.wantNodes(4*time.Minute, 3)
		f.equal("events and readiness", []any{len(f.warnings("InsufficientCapacityError")), len(f.warnings("NoCompatibleInstanceTypes")), f.condition("Ready").Status}, "[2 1 True]")
		f.SetNoCapacity("web", false)
		f.wantNodes(4*time.Minute, 4)
	}, web)
	run(t, "a broken class", func(f *fixture) {
		f.BreakClass("web", "AMINotFound")
		f.SetPods("web", 8)
		f.wantNodes(time.Minute, 3)
		f.equal("reason", f.condition("NodeClassReady").Reason, "AMINotFound")
	}, web)
	run(t, "nodes that never come", func(f *fixture) {
		f.SetNeverRegisters("web", true)
		f.SetPods("web", 8)
		time.Sleep(31 * time.Minute)
		f.equal("reason, and claims", []any{f.condition("NodeRegistrationHealthy").Reason, len(f.Claims("web"))}, "[RegistrationFailed 4]")
	}, web)
	run(t, "a failed launch stalls other pools", func(f *fixture) {
		f.SetLaunchFailure("bad", "Unauthorized")
		f.SetPods("bad", 1)
		f.SetPods("web", 8)
		f.wantNodes(time.Minute, 3)
		f.SetPods("bad", 0)
		f.wantNodes(launchTimeout, 4)
	}, web, PoolSpec{Name: "bad"})
}

func TestDrift(t *testing.T) {
	drifted := func(f *fixture) int { return sim.Count(f.Claims("web"), func(c Claim) bool { return c.Drifted }) }
	for _, static := range []bool{false, true} {
		run(t, fmt.Sprint("replaces one node at a time, static ", static), func(f *fixture) {
			f.patch(http.StatusOK, `{"spec":{"template":{"metadata":{"labels":{"team":"blue"}}}}}`)
			var seen []int
			for range 60 {
				time.Sleep(time.Second)
				seen = slices.Compact(append(seen, drifted(f)))
			}
			f.equal("drifted", seen, []int{3, 2, 1, 0})
			f.equal("labelled nodes", len(list[corev1.Node](f, "/api/v1/nodes?labelSelector=team%3Dblue")), 3)
		}, PoolSpec{Name: "web", Nodes: 3, Pods: 6, Static: static})
	}
	run(t, "evicts nothing that has nowhere to go", func(f *fixture) {
		before := f.Claims("web")
		f.patch(http.StatusOK, `{"spec":{"template":{"spec":{"taints":[{"key":"a","effect":"NoExecute"}]}}}}`)
		f.wantNodes(time.Hour, 3)
		f.equal("drifted", drifted(f), 3)
		f.patch(http.StatusOK, `{"spec":{"template":{"spec":{"taints":[]}}}}`)
		time.Sleep(step)
		f.equal("claims", f.Claims("web"), before)
	}, web)
}

func TestAWatchHearsOfChangesUnasked(t *testing.T) {
	heard := func(f *fixture, path string, act func()) (kinds []string) {
		response := f.open(http.MethodGet, path+"watch=true&sendInitialEvents=false&timeoutSeconds=21", "")
		defer func() { _ = response.Body.Close() }()
		act()
		for decoder := json.NewDecoder(response.Body); decoder.More(); {
			var event struct{ Type string }
			if err := decoder.Decode(&event); err != nil {
				f.Fatal(err)
			}
			kinds = append(kinds, event.Type)
		}
		return kinds
	}
	run(t, "claims", func(f *fixture) {
		f.equal("at rest", heard(f, claimsPath+"?", func() {}), "[]")
		f.equal("suspended", slices.Compact(heard(f, claimsPath+"?", f.suspend)), "[MODIFIED DELETED]")
	}, web)
	run(t, "the lease", func(f *fixture) {
		f.equal("renewals", len(heard(f, leasesPath+"&", func() {})), 10)
	}, web)
}
