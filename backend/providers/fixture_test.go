package providers_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/providers"
	awssim "pooldeck/backend/providers/eks/sim"
	karpentersim "pooldeck/backend/providers/karpenter/sim"
	"pooldeck/backend/sim"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

func TestMain(m *testing.M) { rig.Main(m) }

const step = 5 * time.Second

var (
	demoFleet  = sim.Options{}
	smallFleet = sim.Options{Pools: 2, Clusters: 1}
)

// fixture is one provider before its simulated cloud, on a clock that never really waits.
type fixture struct {
	*testing.T
	rig     *rig.Rig
	laptop  *rig.Process
	front   *sim.Front
	cloud   sim.Cloud
	subject subject
}

// subject is a simulated cloud and, in a small fleet, the pool of it that a test is about.
type subject struct {
	sim.Descriptor
	// pool is "" for the first. add, if set, puts it in the fleet.
	pool string
	add  func(*rig.Rig)
}

const smallCluster = "cluster-001"

// otherKinds are those that do not come first in any provider's small fleet.
var otherKinds = map[string]subject{
	"karpenter static": {Descriptor: karpentersim.Descriptor, pool: "pool-00002"},
	"eks self-managed": {Descriptor: awssim.Descriptor, pool: "asg:own", add: func(clouds *rig.Rig) {
		clouds.AWS.AddSelfManaged(smallCluster, "own", awssim.SelfManaged{Min: 1, Desired: 2, Max: 6})
	}},
	"eks karpenter": {Descriptor: awssim.Descriptor, pool: "karpenter:own", add: func(clouds *rig.Rig) {
		clouds.AWS.InstallKarpenter(smallCluster, "pool-00001", karpentersim.PoolSpec{Name: "own", Nodes: 1, Pods: 2, Limits: map[string]string{"cpu": "32"}})
	}},
}

// eachKind runs a test for every provider, and every other kind of pool.
func eachKind(t *testing.T, test func(*testing.T, subject)) {
	eachProvider(t, test)
	for name, kind := range otherKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

// eachProvider runs a test for every entry of the list.
func eachProvider(t *testing.T, test func(*testing.T, subject)) {
	t.Parallel()
	for _, provider := range providers.All() {
		t.Run(provider.Type, func(t *testing.T) {
			t.Parallel()
			i := slices.IndexFunc(sandbox.Clouds, func(cloud sim.Descriptor) bool { return cloud.Type == provider.Type })
			if i < 0 {
				t.Fatal("the sandbox has no simulated cloud of this type")
			}
			test(t, subject{Descriptor: sandbox.Clouds[i]})
		})
	}
}

func run(t *testing.T, name string, cloud subject, size sim.Options, test func(*fixture)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			clouds := rig.New(t, sandbox.Options{Clouds: []string{cloud.Type}, Step: step, Pools: size.Pools, Clusters: size.Clusters})
			if cloud.add != nil {
				cloud.add(clouds)
			}
			front := clouds.Fronts[cloud.Type]
			test(&fixture{T: t, rig: clouds, laptop: clouds.Start("laptop"), front: front, cloud: front.Cloud, subject: cloud})
		})
	})
}

// list reads every pool as a command would.
func (f *fixture) list() fleet.Listing {
	f.Helper()
	listing := f.laptop.Fleet.Pools(f.Context(), filter.Filter{})
	if len(listing.Failures)+len(listing.Unseen) > 0 || len(listing.Pools) == 0 {
		f.Fatalf("%d pools were listed, with the failures %v", len(listing.Pools), slices.Concat(listing.Failures, listing.Unseen))
	}
	return listing
}

// row is the subject's pool, as a listing has it.
func (f *fixture) row() *backend.Pool {
	return sim.Find(f.list().Pools, func(pool *backend.Pool) bool { return f.subject.pool == "" || f.subject.pool == pool.Pool })
}

// first is the subject's pool, with the API that read it.
func (f *fixture) first() (backend.Pool, backend.PoolAPI) {
	ref := f.row().Ref
	api := f.apiOf(ref)
	return must(api.Pool(f.Context(), ref)), api
}

func (f *fixture) apiOf(ref backend.Ref) backend.PoolAPI { return must(f.laptop.Fleet.APIOf(ref)) }

// denyAll also reaches a cluster's own rules, where the pool is defined there.
func (f *fixture) denyAll(pool backend.Pool) {
	f.cloud.Deny("*")
	if host, ok := f.cloud.(interface{ Kube(string) sim.KubeAPI }); ok && pool.Kind == backend.InCluster {
		host.Kube(pool.Cluster).Deny("*")
	}
}

func (f *fixture) providerOf(ref backend.Ref) backend.Provider {
	return must(f.laptop.Fleet.Source(ref.Source)).Provider
}

func keyOf(ref backend.Ref) sim.Key {
	return sim.Key{Region: ref.Region, Cluster: ref.Cluster, Name: ref.Pool}
}

// truth is every pool as the cloud holds it.
func (f *fixture) truth() truth {
	pools := truth{}
	for _, pool := range f.cloud.Pools() {
		if len(pool.Labels) == 0 {
			pool.Labels = nil
		}
		pools[pool.Key] = pool
	}
	return pools
}

// wantTruth compares all that is configured. Nodes come and go by themselves.
func (f *fixture) wantTruth(want truth) {
	f.Helper()
	got := f.truth()
	if len(got) != len(want) {
		f.Errorf("the cloud has %d pools, want %d", len(got), len(want))
	}
	for key, wanted := range want {
		wanted.Nodes, wanted.Busy = got[key].Nodes, got[key].Busy
		if !reflect.DeepEqual(got[key], wanted) {
			f.Errorf("the cloud has\n%+v, want\n%+v", got[key], wanted)
		}
	}
}

func (f *fixture) wantKind(what string, err error, kinds ...backend.Kind) {
	f.Helper()
	if !slices.Contains(kinds, backend.KindOf(err)) {
		f.Errorf("%s: got %q (%v), want %q", what, backend.KindOf(err), err, kinds)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// scaling is a change as ops would hand it to a provider, for tests of the kinds of error that ops acts on.
func scaling(pool backend.Pool, size int) backend.Change {
	change := backend.Change{Action: backend.Scale, Pool: pool, After: pool.Spec, Token: uuid.NewString()}
	change.After.Labels = maps.Clone(pool.Labels)
	if pool.Sizes.Mode == backend.Limited {
		change.After.Sizes.Limits = pool.Sizes.Limits.With(backend.CPU, strconv.Itoa(size))
	} else {
		change.After.Sizes.Desired = backend.Known(size)
	}
	change.Checkpoint = func(backend.Receipt) error { return nil }
	return change
}

// A pool's size is its desired one or, if it is sized by limits, its cpu limit.

func limited(pool sim.Pool) bool { return pool.Desired < 0 && pool.Max < 0 }

func sizeOf(pool sim.Pool) int {
	if cpu, err := strconv.Atoi(pool.Limits[backend.CPU]); err == nil {
		return cpu
	}
	return pool.Desired
}

func setSize(pool *sim.Pool, size int) {
	if !limited(*pool) {
		pool.Desired = size
		return
	}
	limits := map[string]string{}
	maps.Copy(limits, pool.Limits)
	limits[backend.CPU], pool.Limits = strconv.Itoa(size), limits
}

func resizeTo(pool sim.Pool, size int) backend.Resize {
	if limited(pool) {
		return backend.Resize{Limits: backend.Limits("").With(backend.CPU, strconv.Itoa(size))}
	}
	return backend.Resize{Desired: ops.Exactly(size)}
}

func on(action backend.Action, ref backend.Ref) ops.Request {
	return ops.Request{Action: action, Refs: []backend.Ref{ref}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }
