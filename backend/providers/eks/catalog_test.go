package eks

import (
	"slices"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

func namesOf(types []backend.InstanceType) []string {
	return backend.Map(types, func(t backend.InstanceType) string { return t.Name })
}

func TestSubnetsAreTheClustersAndThoseAskedForThatExist(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		catalog, pool := f.Provider.(backend.Catalog), f.pool(gpu)
		f.cloud.ShortenPages(2)
		subnets := must(catalog.Subnets(t.Context(), pool))
		equal(t, backend.Map(subnets, func(s backend.Subnet) string { return s.Zone }), []string{"eu-west-1a", "eu-west-1b", "eu-west-1c"})
		equal(t, subnets[0], backend.Subnet{ID: pool.Subnets[0], Name: "shop-private-a", Zone: "eu-west-1a", FreeAddresses: backend.Known(3400)})

		typed, elsewhere := pool, f.pool(ingress).Subnets[0]
		typed.Subnets = []string{"subnet-*", "", "no&such=thing", elsewhere}
		foreign := slices.DeleteFunc(must(catalog.Subnets(t.Context(), typed)), func(s backend.Subnet) bool { return slices.Contains(subnets, s) })
		equal(t, len(foreign) == 1 && foreign[0].ID == elsewhere && foreign[0].Foreign, true)
		equal(t, must(catalog.Subnets(t.Context(), f.pool(ledger)))[1].FreeAddresses, backend.Known(0))

		// Without the cluster's own list, its other groups tell the rest.
		f.cloud.Deny("eks:DescribeCluster")
		equal(t, must(catalog.Subnets(t.Context(), pool)), subnets[:1])
		f.pool(web)
		equal(t, must(catalog.Subnets(t.Context(), pool)), subnets)
		f.cloud.Deny("ec2:DescribeSubnets")
		fails(t, errorOf(catalog.Subnets(t.Context(), pool)), backend.KindDenied, "ec2:DescribeSubnets")
	})
}

func TestInstanceTypesComeWithTheirHardwareAndZones(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		catalog, pool := f.Provider.(backend.Catalog), f.pool(gpu)
		f.seen("")
		equal(t, len(must(catalog.InstanceTypes(t.Context(), pool, []string{"*"}))), 0)
		equal(t, len(f.seen("")), 0)

		f.cloud.ShortenPages(7)
		everywhere := []string{"eu-west-1a", "eu-west-1b", "eu-west-1c"}
		types := must(catalog.InstanceTypes(t.Context(), pool, []string{"m7g.large", "inf2.xlarge", "g6e.xlarge", "g5.huge"}))
		equal(t, types, []backend.InstanceType{
			{Name: "g6e.xlarge", Arch: "amd64", CPUs: 4, MemoryMiB: 32768, GPUs: 1, GPUMaker: "nvidia", Zones: everywhere[1:]},
			{Name: "inf2.xlarge", Arch: "amd64", CPUs: 4, MemoryMiB: 16384, GPUs: 1, GPUMaker: "aws", Zones: everywhere},
			{Name: "m7g.large", Arch: "arm64", CPUs: 2, MemoryMiB: 8192, Zones: everywhere},
		})
		equal(t, namesOf(must(catalog.TypesLike(t.Context(), pool, types[2]))), []string{"c7g.large", "m6g.large", "m7g.large", "r6g.large", "t4g.large"})
		alike := namesOf(must(catalog.TypesLike(t.Context(), pool, types[0])))
		holds(t, alike, "g4dn.xlarge", "g6.xlarge", "t3a.xlarge")
		lacks(t, alike, "g5g")
		lacks(t, alike, "2xlarge")

		f.cloud.Deny("ec2:DescribeInstanceTypeOfferings")
		equal(t, must(catalog.InstanceTypes(t.Context(), pool, pool.InstanceTypes))[0].Zones, nil)
		f.cloud.Deny("ec2:DescribeInstanceTypes")
		fails(t, errorOf(catalog.TypesLike(t.Context(), pool, types[0])), backend.KindDenied)
	})
}

func TestACloneFailsOnlyWhereTheShortageIs(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		pool, full := f.pool(gpu), f.pool(ledger)
		soldOut := []backend.Shortage{{Type: "g5.xlarge", Zone: "eu-west-1a"}}
		equal(t, pool.Issues[0].Shortages, soldOut)
		equal(t, full.Issues[0].Shortages, []backend.Shortage{{Subnet: full.Subnets[0]}})
		subnets := f.pool(web).Subnets
		for name, test := range map[string]struct {
			types, subnets []string
			lacks          []backend.Shortage
			runs           string
		}{
			"same":        {pool.InstanceTypes, pool.Subnets, soldOut, ""},
			"not-offered": {[]string{"g6e.xlarge"}, pool.Subnets, []backend.Shortage{{Type: "g6e.xlarge", Zone: "eu-west-1a"}}, ""},
			"other-zone":  {pool.InstanceTypes, subnets[1:2], nil, "g5.xlarge eu-west-1b"},
			"both-zones":  {pool.InstanceTypes, subnets[:2], nil, "g5.xlarge eu-west-1b"},
			"both-types":  {[]string{"g5.xlarge", "g6.xlarge"}, pool.Subnets, nil, "g6.xlarge eu-west-1a"},
		} {
			task := f.carryOut(cloneOf(pool, name, func(p *backend.NewPool) { p.InstanceTypes, p.Subnets = test.types, test.subnets }))
			clone := f.pool(sim.Key{Region: gpu.Region, Cluster: gpu.Cluster, Name: name})
			if test.lacks != nil {
				equal(t, task.State, backend.TaskFailed)
				equal(t, clone.Issues[0].Shortages, test.lacks)
				continue
			}
			equal(t, task.State, backend.TaskDone)
			equal(t, backend.Map(clone.Members, func(n backend.Node) string { return n.Type + " " + n.Zone }), slices.Repeat([]string{test.runs}, 4))
		}

		// EKS's own message is all that there is without the activities.
		f.cloud.Deny("autoscaling:DescribeScalingActivities")
		equal(t, f.pool(gpu).Issues[0].Shortages, soldOut)
	})
}
