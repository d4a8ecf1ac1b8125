package ack

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

func (f *fixture) subnets(pool string) []backend.Subnet {
	f.Helper()
	subnets, err := f.Subnets(f.Context(), f.pool(pool))
	f.must(err)
	return subnets
}

func (f *fixture) described(names ...string) []backend.InstanceType {
	f.Helper()
	types, err := f.InstanceTypes(f.Context(), f.pool("api"), names)
	f.must(err)
	return types
}

func (f *fixture) like(pool, name string) []string {
	f.Helper()
	types, err := f.TypesLike(f.Context(), f.pool(pool), f.described(name)[0])
	f.must(err)
	return backend.Map(types, func(t backend.InstanceType) string { return t.Name })
}

func TestCatalog(t *testing.T) {
	demoCase(t, "the cluster's vSwitches, not the VPC's", func(f *fixture) {
		f.cloud.ShortenPages(1)
		f.cloud.FillVSwitch(f.pool("transcode").Subnets[0])
		f.equal(backend.Map(f.subnets("transcode"), func(s backend.Subnet) string { return fmt.Sprint(s.Name, " ", s.Zone, " ", s.FreeAddresses) }),
			[]string{"shop-sg-nodes-a ap-southeast-1a 0", "shop-sg-nodes-b ap-southeast-1b 4089", "shop-sg-nodes-c ap-southeast-1c 4092"})
	})
	demoCase(t, "another pool's vSwitch", func(f *fixture) {
		f.can("DescribeVSwitches", 200, `{"TotalCount":2,"VSwitches":{"VSwitch":[{"VSwitchId":"vsw-x"},{"VSwitchId":"vsw-y"}]}}`)
		f.configure("render", "scaling_group", map[string]any{"vswitch_ids": []string{"vsw-x"}})
		f.equal(f.subnets("api"), []backend.Subnet{{ID: "vsw-x"}})
	})
	t.Run("vSwitches that were typed", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, sim.Options{Pools: 2, Clusters: 2})
			clusters, err := f.Clusters(f.Context(), "cn-hangzhou")
			f.must(err)
			all, err := f.vSwitches(f.Context(), "cn-hangzhou", "", map[string]string{})
			f.must(err)
			subnets, err := f.Subnets(f.Context(), backend.Pool{Ref: clusters[0].Ref, Subnets: []string{all[3].ID, all[5].ID, "vsw-absent", "a b&c"}})
			f.must(err)
			foreign := map[string]bool{}
			for _, subnet := range subnets {
				foreign[subnet.Name] = subnet.Foreign
			}
			f.equal(foreign, map[string]bool{
				"cluster-001-nodes-a": false, "cluster-001-nodes-b": false, "cluster-001-nodes-c": false, "cluster-001-databases": false, "cluster-002-nodes-b": true,
			})
		})
	})
	demoCase(t, "types by name", func(f *fixture) {
		f.cloud.SellOut("ecs.g8y.large", "cn-hangzhou-b")
		f.equal(f.described("ecs.g8y.large", "ecs.nope.large", "ecs.gn7i-c8g1.2xlarge"), []backend.InstanceType{
			{Name: "ecs.g8y.large", Arch: "arm64", CPUs: 2, MemoryMiB: 8192, Zones: []string{"cn-hangzhou-a", "cn-hangzhou-c"}},
			{Name: "ecs.gn7i-c8g1.2xlarge", Arch: "amd64", CPUs: 8, MemoryMiB: 30720, GPUs: 1, GPUMaker: "nvidia", Zones: []string{}},
		})
		f.equal(len(f.described()), 0)
		f.equal(len(f.described("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "ecs.g7.large")), 1)
	})
	demoCase(t, "like types share the architecture, are in stock and take the pool's disk", func(f *fixture) {
		f.cloud.ShortenPages(4)
		f.equal(f.like("api", "ecs.g8y.large"), []string{"ecs.c8y.large", "ecs.g8y.large", "ecs.r8y.large"})
		f.hides(lines(f.like("transcode", "ecs.gn7i-c8g1.2xlarge")), "gn7i")
		f.configure("api", "scaling_group", map[string]any{"system_disk_category": "cloud_efficiency"})
		f.equal(f.like("api", "ecs.g6.large"), []string{"ecs.c6.large", "ecs.g6.large", "ecs.r6.large"})
		f.configure("api", "scaling_group", map[string]any{"system_disk_categories": []string{"cloud_efficiency", "cloud_essd"}})
		f.says(lines(f.like("api", "ecs.g6.large")), "ecs.g7.large")
	})
	demoCase(t, "stock is asked for as the pool is billed", func(f *fixture) {
		f.like("workers", "ecs.g7.large")
		f.says(f.last("DescribeAvailableResource").URL.RawQuery, "SpotStrategy=SpotAsPriceGo")
		f.like("db", "ecs.g7.large")
		f.says(f.last("DescribeAvailableResource").URL.RawQuery, "InstanceChargeType=PrePaid")
	})
	demoCase(t, "denied", func(f *fixture) {
		f.cloud.Deny("ecs:DescribeAvailableResource", "vpc:DescribeVSwitches")
		f.equal(f.described("ecs.g7.large")[0].Zones == nil, true)
		f.equal(len(f.like("api", "ecs.g8y.large")), 3)
		_, err := f.Subnets(f.Context(), f.pool("api"))
		f.fails(err, backend.KindDenied, "allow vpc:DescribeVSwitches")
	})
}

func TestACloneIntoTheSameShortageFailsTheSameWay(t *testing.T) {
	const machine = "ecs.c7.xlarge"
	for name, test := range map[string]struct {
		runOut func(*fixture, backend.Subnet)
		want   func(in backend.Subnet) backend.Shortage
		// moves is true where another zone mends it, and false where another type does.
		moves bool
	}{
		"stock": {
			func(f *fixture, in backend.Subnet) { f.cloud.SellOut(machine, in.Zone) },
			func(in backend.Subnet) backend.Shortage { return backend.Shortage{Type: machine, Subnet: in.ID} }, true},
		"addresses": {
			func(f *fixture, in backend.Subnet) { f.cloud.FillVSwitch(in.ID) },
			func(in backend.Subnet) backend.Shortage { return backend.Shortage{Subnet: in.ID} }, true},
		"quota": {
			func(f *fixture, _ backend.Subnet) { f.cloud.ExhaustQuota(machine) },
			func(backend.Subnet) backend.Shortage { return backend.Shortage{Type: machine} }, false},
	} {
		demoCase(t, name, func(f *fixture) {
			subnets := f.subnets("api")
			f.configure("api", "scaling_group", map[string]any{"vswitch_ids": []string{subnets[0].ID}})
			test.runOut(f, subnets[0])
			f.start(f.resize("api", fixed(5)))
			f.start(f.cloning("api", nil))
			time.Sleep(time.Minute)
			for _, pool := range []string{"api", "copy"} {
				f.equal(f.pool(pool).Issues[0].Shortages, []backend.Shortage{test.want(subnets[0])})
			}
			f.complete(f.cloning("api", func(wanted *backend.NewPool) {
				if wanted.Name = "mended"; test.moves {
					wanted.Subnets = []string{subnets[0].ID, subnets[2].ID}
				} else {
					wanted.InstanceTypes = []string{machine, "ecs.c6.xlarge"}
				}
			}))
			f.equal(f.pool("mended").Ready, backend.Known(5))
		})
	}
}

func TestAShortageIsWhatTheMessageNames(t *testing.T) {
	pool := &backend.Pool{InstanceTypes: []string{"ecs.g7.large", "ecs.g7.xlarge"}, Subnets: []string{"vsw-1", "vsw-12"}}
	pool.Region = "ap-southeast-1"
	for _, test := range []struct{ code, message, want string }{
		{"OperationDenied.NoStock", "sold out", "[{ecs.g7.large  vsw-1} {ecs.g7.large  vsw-12} {ecs.g7.xlarge  vsw-1} {ecs.g7.xlarge  vsw-12}]"},
		{"Zone.NotOnSale", `"ecs.g7.xlarge" is not sold in ap-southeast-1b of ap-southeast-1.`, "[{ecs.g7.xlarge ap-southeast-1b }]"},
		{"InvalidVSwitchId.IpNotEnough", `"vsw-12" has not enough`, "[{  vsw-12}]"},
		{"QuotaExceed.PostPaidInstance", "", "[{ecs.g7.large  } {ecs.g7.xlarge  }]"},
		{"InvalidAccountStatus.NotEnoughBalance", "ecs.g7.large", "[]"},
	} {
		if got := fmt.Sprint(activity{ErrorCode: test.code, ErrorMessage: test.message}.issue(pool).Shortages); got != test.want {
			t.Errorf("%s: got %s, want %s", test.code, got, test.want)
		}
	}
}
