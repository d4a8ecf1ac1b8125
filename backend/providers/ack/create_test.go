package ack

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

const create = "CreateClusterNodePool"

func (b *bed) cloning(name string, edit func(*backend.NewPool)) backend.Change {
	change := b.change(backend.Clone, name, nil)
	pool := change.Pool
	change.New = &backend.NewPool{Name: "copy", InstanceTypes: pool.InstanceTypes, Spot: pool.Spot, Subnets: pool.Subnets, Sizes: pool.Sizes}
	if edit != nil {
		edit(change.New)
	}
	return change
}

func (b *bed) creating(template []byte, params map[string]string) backend.Change {
	b.Helper()
	wanted, _, err := b.ReadTemplate(backend.Template{Body: template, Params: params})
	b.must(err)
	return backend.Change{Action: backend.Create, Pool: backend.Pool{Ref: typed("").ClusterRef()}, New: &wanted}
}

// configuration is all that a copy of a pool should share with it.
func (b *bed) configuration(name string) []any {
	pool := b.pool(name)
	var details []backend.Section
	for _, section := range pool.Details {
		if section.Title != "Pool" && section.Title != "Nodes" {
			details = append(details, section)
		}
	}
	details[0].Fields = details[0].Fields[1:] // the scaling group's id
	return []any{pool.Sizes.Mode, pool.Wanted(), pool.Sizes.Min, pool.Sizes.Max, pool.Taints, pool.Labels, pool.Settings, shown(details)}
}

func TestCloneCarriesEverythingElseOver(t *testing.T) {
	for _, name := range []string{"default-nodepool", "workers", "db", "render"} {
		demoCase(t, name, func(b *bed) {
			b.configure(name, "scaling_group", map[string]any{"field_of_the_future": 7})
			b.cloud.SetRecord(keyOf(name), "kept")
			sent := b.complete(b.cloning(name, nil))
			copied := b.pool("copy")
			b.equal(b.configuration("copy"), b.configuration(name))
			b.equal([]any{copied.PoolID, copied.RecordText, copied.Rules.HostsSystem}, []any{sent.Receipt.PoolID, "", false})
			b.says(b.last(create).body, `"field_of_the_future":7`)
			b.hides(b.last(create).body, "******", "scaling_group_id", "nodepool_id", "status")
		})
	}
}

func TestCloneChangesWhatWasAsked(t *testing.T) {
	demoCase(t, "subscription to spot", func(b *bed) {
		b.complete(b.cloning("db", func(n *backend.NewPool) {
			n.InstanceTypes, n.Subnets, n.Spot, n.Sizes = []string{"ecs.g8i.large"}, []string{"vsw-new"}, true, autoscaled(1, 4)
		}))
		copied := b.pool("copy")
		b.equal([]any{copied.InstanceTypes, copied.Subnets, copied.Spot, copied.Sizes}, []any{[]string{"ecs.g8i.large"}, []string{"vsw-new"}, true, autoscaled(1, 4)})
		b.hides(b.last(create).body, subscription, "period")
	})
	demoCase(t, "spot to on-demand", func(b *bed) {
		b.complete(b.cloning("workers", func(n *backend.NewPool) { n.Spot, n.Sizes = false, fixed(0) }))
		b.equal([]any{b.pool("copy").Spot, b.pool("copy").Sizes}, []any{false, fixed(0)})
	})
}

func TestCloneSaysWhatItCannotCopy(t *testing.T) {
	inDemo(t, func(b *bed) {
		b.configure("legacy", "scaling_group", map[string]any{
			"tags":          []map[string]string{{"key": "ack.aliyun.com", "value": "c1"}, {"key": "team", "value": "x"}},
			"spot_strategy": "SpotWithPriceLimit", "spot_price_limit": []map[string]string{{"instance_type": "ecs.g6.large", "price_limit": "0.4"}},
		})
		b.configure("legacy", "node_config", map[string]any{"node_os_config": map[string]any{"hugepage": map[string]any{"transparentEnabled": "never"}}})
		b.configure("legacy", "management", map[string]any{"auto_repair_policy": map[string]any{"auto_repair_policy_id": "r-1"}})
		change := b.cloning("legacy", func(n *backend.NewPool) { n.InstanceTypes = []string{"ecs.g7.large"} })
		b.says(lines(b.preview(change).Warnings), "has no login", "ack.aliyun.com", "market price", "node_os_config")
		b.complete(change)
		b.hides(b.last(create).body, "login_password", "node_os_config", "auto_repair_policy_id")
		b.equal(b.pool("copy").Tags, map[string]string{"team": "x"})
	})
}

func TestCloneKeepsComponentsAndEdgeFields(t *testing.T) {
	inDemo(t, func(b *bed) {
		kept := map[string]any{
			"node_components": []any{map[string]any{"name": "kubelet", "version": "1.33.3-aliyun.1", "config": map[string]any{"custom_config": map[string]any{"maxPods": "64"}}}},
			"host_network":    false, "intranet": true, "interconnect_mode": "private",
		}
		b.equal(b.cloud.Configure(keyOf("api"), kept), true)
		b.complete(b.cloning("api", nil))
		copied, err := b.readWholePool(b.Context(), b.pool("copy").Ref)
		b.must(err)
		for key, value := range kept {
			b.equal(copied[key], value)
		}
		b.hides(b.last(create).body, "max_nodes")
	})
}

func TestSwitchesThatAreOffStayOff(t *testing.T) {
	const described = `{"nodepool_info":{"name":"api","nodepool_id":"np-1"},"management":%s,"scaling_group":{"desired_size":1,"instance_types":["ecs.g7.large"],
		"vswitch_ids":["vsw-1"],"instance_charge_type":"PostPaid","key_pair":"ops","image_type":"AliyunLinux3","system_disk_size":40}}`
	for management, want := range map[string]string{
		`{"enable":true}`: "false false false",
		`{"enable":true,"auto_repair":false,"auto_upgrade":false,"auto_vul_fix":false}`: "false false false",
		`{"enable":true,"auto_repair":true,"upgrade_config":{"auto_upgrade":false}}`:    "true false false",
		`{"enable":true,"auto_upgrade":false,"upgrade_config":{"auto_upgrade":true}}`:   "false false false",
		`{"enable":true,"auto_vul_fix":true,"upgrade_config":{"auto_upgrade":true}}`:    "false true true",
	} {
		demoCase(t, management, func(b *bed) {
			original := b.pool("api")
			b.can("DescribeClusterNodePoolDetail", 200, fmt.Sprintf(described, management))
			clone := b.cloning("api", nil)
			clone.Pool.Ref = original.Ref
			b.complete(clone)
			file, _, err := b.Export(b.Context(), original)
			b.must(err)
			clear(b.canned)
			b.cloud.Remove(keyOf("api"))
			b.complete(b.creating(file, nil))
			for _, name := range []string{"copy", "api"} {
				set := b.pool(name).Settings
				b.equal(name+": "+set[autoRepair]+" "+set[autoUpgrade]+" "+set[autoVulFix], name+": "+want)
			}
		})
	}
}

func TestAutoModeRefusesWhatItWouldIgnore(t *testing.T) {
	inDemo(t, func(b *bed) {
		rules := b.pool("storefront").Rules
		b.says(rules.WhyNot(backend.Tune), "auto mode")
		for option, edit := range map[string]func(*backend.NewPool){
			"--spot":        func(n *backend.NewPool) { n.Spot = true },
			"--autoscaling": func(n *backend.NewPool) { n.Sizes = fixed(2) },
			"the image":     func(n *backend.NewPool) { n.InstanceTypes = []string{"ecs.g8y.large"} },
		} {
			b.refuses(b.cloning("storefront", edit), "auto mode", option)
		}
		b.complete(b.cloning("storefront", func(n *backend.NewPool) {
			n.Name, n.InstanceTypes, n.Subnets, n.Sizes = "storefront-2", []string{"ecs.g7.large"}, []string{"vsw-new"}, autoscaled(1, 3)
		}))
		copied := b.pool("storefront-2")
		b.equal([]any{copied.InstanceTypes, copied.Subnets, copied.Sizes}, []any{[]string{"ecs.g7.large"}, []string{"vsw-new"}, autoscaled(1, 3)})
		b.says(shown(copied.Details), "Sizing: auto mode")
	})
}

// refuses holds both the plan and the write to a refusal.
func (b *bed) refuses(change backend.Change, parts ...string) {
	b.Helper()
	preview, err := b.Preview(b.Context(), change)
	b.says(fmt.Sprint(preview.Refusals, err), parts...)
	writes := len(b.front.Writes())
	_, err = b.Apply(b.Context(), change)
	b.fails(err, backend.KindRejected, parts...)
	b.equal(len(b.front.Writes()), writes)
}

func TestACloneNeedsANameThatACKTakes(t *testing.T) {
	inDemo(t, func(b *bed) {
		for _, name := range []string{"a\tb", "<b>", "-a", "a_b", "a.b", strings.Repeat("a", 64)} {
			b.refuses(b.cloning("api", func(n *backend.NewPool) { n.Name = name }), "1 to 63")
		}
		b.complete(b.cloning("api", func(n *backend.NewPool) { n.Name = "9-" + strings.Repeat("A", 61) }))
	})
}

func TestACloneGetsAnImageThatBoots(t *testing.T) {
	const x64 = "aliyun_3_x64_20G_alibase_20241218.vhd"
	for _, c := range []struct{ from, image, id, to, want, refusal string }{
		{from: "ecs.c7.large", image: "AliyunLinux3", id: x64, to: "ecs.g8y.large ecs.c6r.large", want: "AliyunLinux3Arm64"},
		{from: "ecs.g8y.large", image: "AliyunLinux3Arm64", to: "ecs.c7.large", want: "AliyunLinux3"},
		{from: "ecs.g8y.large", image: "AliyunLinux3Arm64", to: "ecs.r8y.large", want: "AliyunLinux3Arm64"},
		{from: "ecs.c7.large", image: "AliyunLinux3", id: x64, to: "ecs.i4r.4xlarge", want: "AliyunLinux3\nImage: " + x64},
		{from: "ecs.c7.large", image: "CentOS", to: "ecs.g8y.large", refusal: "no counterpart for ARM"},
		{from: "ecs.c7.large", image: "AliyunLinux3", id: "m-custom", to: "ecs.g8y.large", refusal: "(m-custom) is for x86"},
		{from: "ecs.c7.large", image: "AliyunLinux3", to: "ecs.g8y.large ecs.g7.large", refusal: "mix ARM and x86"},
	} {
		demoCase(t, c.image+" on "+c.to, func(b *bed) {
			b.configure("api", "scaling_group", map[string]any{"instance_types": []string{c.from}, "image_type": c.image, "image_id": c.id})
			change := b.cloning("api", func(n *backend.NewPool) { n.InstanceTypes = strings.Fields(c.to) })
			if c.refusal != "" {
				b.refuses(change, c.refusal)
				return
			}
			b.complete(change)
			b.says(shown(b.pool("copy").Details), "Image type: "+c.want+"\n")
		})
	}
	demoCase(t, "as a template must", func(b *bed) {
		file, _, err := b.Export(b.Context(), b.pool("render"))
		b.must(err)
		b.refuses(b.creating([]byte(strings.Replace(string(file), "ecs.c7.", "ecs.c8y.", 1)), nil), "AliyunLinux3Arm64")
	})
}

func TestACloneTellsTheAutoscalerItsKindOfInstance(t *testing.T) {
	const cpu, gpu = "ecs.g7.large", "ecs.gn6i-c8g1.2xlarge"
	for _, c := range []struct {
		kind, from, to string
		spot           bool
		want           string
	}{{"cpu", cpu, gpu, true, "gpu"}, {"gpu", gpu, cpu, true, "cpu"}, {"gpushare", gpu, gpu, true, "gpushare"}, {"spot", cpu, cpu, false, "cpu"}, {"spot", cpu, gpu, true, "spot"}} {
		demoCase(t, c.kind+" to "+c.want, func(b *bed) {
			b.configure("workers", "auto_scaling", map[string]any{"enable": true, "max_instances": 9, "type": c.kind})
			b.configure("workers", "scaling_group", map[string]any{"instance_types": []string{c.from}})
			b.complete(b.cloning("workers", func(n *backend.NewPool) { n.InstanceTypes, n.Spot = []string{c.to}, c.spot }))
			b.says(shown(b.pool("copy").Details), "Autoscaling type: "+c.want+"\n")
		})
	}
}

func TestALostAnswerNeverMakesTwoPools(t *testing.T) {
	inDemo(t, func(b *bed) {
		change, pools := b.cloning("api", nil), len(b.cloud.Pools())
		b.faultOnWrites(sim.LostAnswer)
		_, err := b.Apply(b.Context(), change)
		b.fails(err, backend.KindLost)
		b.equal([]int{len(b.sent(create)), len(b.cloud.Pools())}, []int{1, pools + 1})
		b.equal(b.pool("copy").Sizes, fixed(4))
		b.says(b.preview(change).Refusals[0].Reason, "already has a pool named copy")
	})
}

func TestAnExportedPoolIsAcceptedByCreate(t *testing.T) {
	for name, params := range map[string]map[string]string{
		"api": nil, "workers": nil, "db": nil, "render": nil, "legacy": {"LoginPassword": "Other-pass-2", "UserData": "#!/bin/sh"},
	} {
		demoCase(t, name, func(b *bed) {
			b.configure("api", "management", map[string]any{"auto_upgrade": true, "auto_vul_fix": true})
			want := b.configuration(name)
			file, omitted, err := b.Export(b.Context(), b.pool(name))
			b.must(err)
			b.equal(len(omitted), len(params))
			b.cloud.Remove(keyOf(name))
			change := b.creating(file, params)
			b.equal(len(b.preview(change).Refusals), 0)
			b.complete(change)
			b.equal(b.configuration(name), want)
		})
	}
}

func TestExportLeavesOutTheOwnersTags(t *testing.T) {
	inDemo(t, func(b *bed) {
		b.configure("api", "scaling_group", map[string]any{"tags": []map[string]string{{"key": "ack.aliyun.com", "value": "c1"}}})
		file, omitted, err := b.Export(b.Context(), b.pool("api"))
		b.must(err)
		b.hides(string(file), "ack.aliyun.com")
		b.says(lines(omitted), "ack.aliyun.com")
	})
}

func TestHiddenValuesThatTheCloudQuotesAreMasked(t *testing.T) {
	const template = `
Parameters:
  Password: {Type: String, NoEcho: true}
  Token: {Type: String, NoEcho: true}
Resources:
  Pool:
    Type: ALIYUN::CS::ClusterNodePool
    Properties:
      ScalingGroup:
        {InstanceTypes: [ecs.g7.large], VSwitchIds: [vsw-1], SystemDiskSize: 40, ImageType: AliyunLinux3, LoginPassword: !Ref Password,
         Tags: [{Key: auth, Value: !Sub "bearer ${Token}"}]}
`
	const quoted = `AliyunLinux3 rejects Hunter-2222 and t0ps3cret`
	masked := strings.NewReplacer("Hunter-2222", backend.Masked, "t0ps3cret", backend.Masked).Replace(quoted)
	inDemo(t, func(b *bed) {
		change := b.creating([]byte(template), map[string]string{"Password": "Hunter-2222", "Token": "t0ps3cret"})
		sent := b.start(change)
		time.Sleep(step)
		b.can("DescribeTaskInfo", 200, `{"state":"failed","error":{"message":"`+quoted+`"}}`)
		b.equal(b.task(sent).Detail, masked)
		b.can(create, 400, `{"code":"InvalidParameter","message":"`+quoted+`"}`)
		_, err := b.Apply(b.Context(), change)
		b.fails(err, backend.KindRejected, masked)
	})
}
