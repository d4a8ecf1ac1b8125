package karpenter_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	karpentersim "pooldeck/backend/providers/karpenter/sim"
)

func TestARowCountsClaimsAndNodes(t *testing.T) {
	inStudio(t, func(f *fixture) {
		pool := f.pool("encoders")
		f.equal("address", pool.Address, "aws-dev/eu-central-1/studio/karpenter:encoders")
		f.equal("counts", []any{pool.Total, pool.Machines, pool.Ready, pool.ReadyFrom}, "[4 4 4 cluster]")
		f.equal("cpu", pool.Makeup.Use.Of("cpu")+" of "+pool.Sizes.Limits.Of("cpu"), "16 of 64")
		f.equal("budgets", pool.Makeup.Budgets, "[10%]")
		if pool.Makeup.Spot == 0 || !pool.Makeup.AnyType || len(pool.InstanceTypes) == 0 {
			f.Errorf("%+v, with the types %v", pool.Makeup, pool.InstanceTypes)
		}
	})
}

func TestNodesOfNoPoolAreCountedOnlyWhenAllPoolsAreSeen(t *testing.T) {
	onEdge(t, func(f *fixture) {
		f.equal("unpooled", f.list("").Clusters[0].Unpooled, 1)
		f.kube.Deny("list nodeclaims")
		listing := f.list("")
		f.equal("denied", []any{listing.Clusters[0].Unpooled, listing.Clusters[0].Health, len(listing.Failures)}, "[– unknown 1]")
	})
}

func TestA403IsSaidAndNoCRDIsNot(t *testing.T) {
	inStudio(t, func(f *fixture) {
		f.kube.Deny("list nodepools")
		listing := f.list("")
		f.equal("failures", listing.Failures, "[]")
		f.wantWords(fmt.Sprint(listing.Unseen), "cannot see its Karpenter NodePools", "forbidden")
		f.wantWords(fmt.Sprint(listing.Clusters[0].Gaps), "Cannot see")
		f.equal("partial", listing.Clusters[0].Partial, true)
		f.equal("failures of a filter that asks for them", len(f.list("kind:karpenter").Failures), 1)
		f.equal("unseen by a filter that rules them out", f.list("kind:managed").Unseen, "[]")

		f.wantWords(f.said(f.Plan(ops.Request{Action: backend.Suspend, ClusterName: "studio"})), "Cannot see the Karpenter NodePools")
		f.equal("unread with all kinds", len(f.Plan(ops.Request{Action: backend.Suspend, ClusterName: "studio", AllKinds: true}).Unread), 1)

		f.rig.AWS.Kube("dev").Deny("list nodepools")
		without := f.Fleet.Pools(f.Context(), must(filter.Parse("cluster:dev", nil)))
		f.equal("a cluster without it", []any{without.Unseen, without.Unentered, without.Clusters[0].Health}, "[[] [] ok]")
	})
}

func TestASoundSourceHasNoGaps(t *testing.T) {
	onEdge(t, func(f *fixture) { f.equal("gaps", f.list("").Clusters[0].Gaps, "[]") })
}

func TestTextFindsAPoolByItsBareName(t *testing.T) {
	inStudio(t, func(f *fixture) {
		for text, want := range map[string]string{"studio/compilers": "[karpenter:compilers]", "Studio/Transcode": "[asg:transcode]", "studio/asg:builds": "[asg:builds]"} {
			f.equal(text, backend.Map(f.list(text).Pools, func(pool *backend.Pool) string { return pool.Pool }), want)
		}
	})
}

func TestCloudOnlyStaysOut(t *testing.T) {
	onEdge(t, func(f *fixture) {
		listing := f.rig.Start("other", func(source *fleet.Source) { source.CloudOnly = true }).Fleet.Pools(f.Context(), filter.Filter{})
		f.equal("calls, pools and health", []any{f.rig.Calls(), len(listing.Pools), listing.Clusters[0].Health}, "[0 0 unknown]")
		f.wantWords(fmt.Sprint(listing.Unseen), "is cloud-only")
	})
}

func TestAManagedPoolKeepsItsName(t *testing.T) {
	inStudio(t, func(f *fixture) {
		f.karpenter.AddPool(karpentersim.PoolSpec{Name: "system", Nodes: 1, Pods: 1})
		f.karpenter.AddPool(karpentersim.PoolSpec{Name: "ci", Nodes: 1, Pods: 1})
		const studio = "aws-dev/eu-central-1/studio/"
		for typed, want := range map[string]string{
			"studio/system": studio + "system", studio + "system": studio + "system", "studio/SYSTEM": studio + "system",
			"ci": "aws-dev/eu-central-1/dev/ci", "studio/ci": studio + "karpenter:ci", "karpenter:ci": studio + "karpenter:ci",
			studio + "karpenter:system": studio + "karpenter:system", studio + "Karpenter:System": studio + "karpenter:system",
			"encoders": studio + "karpenter:encoders", studio + "encoders": studio + "karpenter:encoders", "studio/render": studio + "asg:eksctl-studio-nodegroup-render-NodeGroup-K7Q2M9",
		} {
			found, err := f.Fleet.FindPools(f.Context(), []string{typed})
			if err != nil || found[0].Ref.String() != want {
				f.Errorf("%s: got %v, %v", typed, found, err)
			}
		}
		f.rig.AWS.Deny("eks:ListNodegroups")
		if found, err := f.Fleet.FindPools(f.Context(), []string{"studio/system"}); err == nil {
			f.Errorf("with the managed pools unread, their name found %v", found)
		}
		f.rig.AWS.Deny()
		if found, err := f.Fleet.FindPools(f.Context(), []string{"asg:encoders"}); err == nil {
			f.Errorf("another kind's prefix found %v", found)
		}
	})
}

func TestWhyAPoolIsSick(t *testing.T) {
	spec := karpentersim.PoolSpec{Name: "web", Nodes: 1, Pods: 2, Limits: map[string]string{"cpu": "64"}, Taints: []string{"dedicated=web:NoSchedule"}}
	for name, sick := range map[string]struct {
		cause  func(*fixture)
		after  time.Duration
		health backend.Health
		words  []string
	}{
		"sound":             {func(*fixture) {}, 20 * time.Minute, backend.HealthOK, nil},
		"at its limit":      {func(f *fixture) { f.karpenter.SetLimit("web", "cpu", "4") }, 3 * time.Minute, backend.HealthFailing, []string{"at its limit: cpu 4 of 4", "raise the limit"}},
		"below its limit":   {func(f *fixture) { f.karpenter.SetLimit("web", "cpu", "5") }, 6 * time.Minute, backend.HealthFailing, []string{"at its limit: cpu 4 of 5"}},
		"no capacity":       {func(f *fixture) { f.karpenter.SetNoCapacity("web", true) }, 4 * time.Minute, backend.HealthFailing, []string{"no capacity", "[{m6i.xlarge rack-"}},
		"no class":          {func(f *fixture) { f.karpenter.BreakClass("web", "NodeClassNotFound") }, time.Minute, backend.HealthFailing, []string{"does not exist"}},
		"launches fail":     {func(f *fixture) { f.karpenter.SetLaunchFailure("web", "Unauthorized") }, time.Minute, backend.HealthFailing, []string{"cannot be launched", "policy"}},
		"late to register":  {func(f *fixture) { f.karpenter.SetNeverRegisters("web", true) }, 12 * time.Minute, backend.HealthFailing, []string{"NodesNotJoined"}},
		"never register":    {func(f *fixture) { f.karpenter.SetNeverRegisters("web", true) }, 35 * time.Minute, backend.HealthFailing, []string{"nodes never register"}},
		"controller silent": {func(f *fixture) { f.karpenter.SetDown(true) }, 4 * time.Minute, backend.HealthFailing, []string{"ControllerDown", "lease"}},
		"controller behind": {func(f *fixture) {
			f.kube.Deny("list leases")
			f.karpenter.SetDown(true)
			f.karpenter.SetLimit("web", "cpu", "80")
		}, 3 * time.Minute, backend.HealthFailing, []string{"ControllerDown", "last change"}},
	} {
		t.Run(name, func(t *testing.T) {
			onEdge(t, func(f *fixture) {
				f.karpenter.AddPool(spec)
				f.karpenter.AddPool(karpentersim.PoolSpec{Name: "web-gpu", Nodes: 1, Pods: 1, Taints: []string{"dedicated=gpu:NoSchedule"}})
				time.Sleep(time.Minute)
				sick.cause(f)
				f.karpenter.SetPods("web", 6)
				time.Sleep(sick.after)
				f.wantIssue("web", sick.health, sick.words...)
				if !strings.HasPrefix(name, "controller") {
					f.wantIssue("web-gpu", backend.HealthOK)
				}
			})
		})
	}
}

func TestAPoolAtItsLimitIsNotBlamedForOthersPods(t *testing.T) {
	inStudio(t, func(f *fixture) {
		f.karpenter.AddPool(karpentersim.PoolSpec{Name: "full", Nodes: 1, Pods: 2, Limits: map[string]string{"cpu": "4"}})
		time.Sleep(6 * time.Minute)
		f.wantIssue("full", backend.HealthOK)
		f.wantIssue("compilers", backend.HealthFailing, "at its limit")
	})
}

func TestTheConsoleFollowsByWatchesAlone(t *testing.T) {
	onEdge(t, func(f *fixture) {
		var others atomic.Int32
		f.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
			if !request.URL.Query().Has("watch") {
				others.Add(1)
			}
			return send()
		}
		ctx, stop := context.WithCancel(f.Context())
		defer stop()
		go f.Fleet.Run(ctx)
		row := func(name string) *backend.Pool {
			synctest.Wait()
			for _, pool := range f.Fleet.Snapshot().Pools {
				if pool.Pool == name {
					return pool
				}
			}
			return &backend.Pool{}
		}
		time.Sleep(time.Minute)
		f.Fleet.SetPoolsOnScreen([]backend.Ref{row("kiosks").Ref, row("vision").Ref})
		before := others.Load()
		f.karpenter.SetLimit("kiosks", "cpu", "48")
		f.karpenter.Remove("relays")
		time.Sleep(2 * time.Second)
		f.equal("limit, and the pool that went", []string{row("kiosks").Sizes.Limits.Of("cpu"), row("relays").Pool}, "[48 ]")
		time.Sleep(20 * time.Minute)
		f.equal("health", row("kiosks").Health, backend.HealthOK)
		f.karpenter.SetDown(true)
		time.Sleep(3 * time.Minute)
		f.equal("health without a controller", row("kiosks").Health, backend.HealthFailing)
		f.equal("calls that were not watches", others.Load()-before, 0)

		f.kube.Silence(true)
		time.Sleep(2 * time.Minute)
		if !row("kiosks").Stale || f.Fleet.Snapshot().Sources[0].Regions[0].Failure == nil {
			f.Errorf("a silent cluster shows as %+v", f.Fleet.Snapshot().Sources[0])
		}
		f.kube.Silence(false)
		time.Sleep(time.Minute)
		f.equal("stale once it answers", row("kiosks").Stale, false)
	})
}

func TestAPoolThatFillsItsNewLimitSaysThatNodesAreJoining(t *testing.T) {
	inStudio(t, func(f *fixture) {
		f.Do(f.limit("compilers", "cpu=16"))
		for len(f.pool("compilers").Inside.Joining) == 0 && f.pool("compilers").Health != backend.HealthOK {
			time.Sleep(time.Second)
		}
		f.wantIssue("compilers", backend.HealthFailing, "Wait for 2 joining nodes")
	})
}
