package providers_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/providers"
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
	rig    *rig.Rig
	laptop *rig.Process
	front  *sim.Front
	cloud  sim.Cloud
}

// eachProvider runs a test for every entry of the list.
func eachProvider(t *testing.T, test func(*testing.T, sim.Descriptor)) {
	t.Parallel()
	for _, provider := range providers.All() {
		t.Run(provider.Type, func(t *testing.T) {
			t.Parallel()
			i := slices.IndexFunc(sandbox.Clouds, func(cloud sim.Descriptor) bool { return cloud.Type == provider.Type })
			if i < 0 {
				t.Fatal("the sandbox has no simulated cloud of this type")
			}
			test(t, sandbox.Clouds[i])
		})
	}
}

func run(t *testing.T, name string, cloud sim.Descriptor, size sim.Options, test func(*fixture)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			clouds := rig.New(t, sandbox.Options{Clouds: []string{cloud.Type}, Step: step, Pools: size.Pools, Clusters: size.Clusters})
			front := clouds.Fronts[cloud.Type]
			test(&fixture{T: t, rig: clouds, laptop: clouds.Start("laptop"), front: front, cloud: front.Cloud})
		})
	})
}

// list reads every pool as a command would.
func (f *fixture) list() fleet.Listing {
	f.Helper()
	listing := f.laptop.Fleet.Pools(f.Context(), filter.Filter{})
	if len(listing.Failures) > 0 || len(listing.Pools) == 0 {
		f.Fatalf("%d pools were listed, with the failures %v", len(listing.Pools), listing.Failures)
	}
	return listing
}

// first is a pool, with the provider that read it.
func (f *fixture) first() (backend.Pool, backend.Provider) {
	ref := f.list().Pools[0].Ref
	provider := f.providerOf(ref)
	return must(provider.Pool(f.Context(), ref)), provider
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
func scaling(pool backend.Pool, desired int) backend.Change {
	change := backend.Change{Action: backend.Scale, Pool: pool, After: pool.Spec, Token: uuid.NewString()}
	change.After.Sizes.Desired, change.After.Labels = backend.Known(desired), maps.Clone(pool.Labels)
	change.Checkpoint = func(backend.Receipt) error { return nil }
	return change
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
