package ack

import (
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/internal/sandbox/sim"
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
	for _, name := range []string{"default-nodepool", "workers", "db", "legacy"} {
		demoCase(t, name, func(b *bed) {
			b.configure(name, "scaling_group", map[string]any{"field_of_the_future": 7})
			b.cloud.SetRecord(keyOf(name), "kept")
			sent := b.complete(b.cloning(name, nil))
			copied := b.pool("copy")
			b.equal(b.configuration("copy"), b.configuration(name))
			b.equal([]any{copied.PoolID, copied.RecordText, copied.Rules.SleepsLast}, []any{sent.Receipt.PoolID, "", false})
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
		change := b.cloning("legacy", func(n *backend.NewPool) { n.InstanceTypes = []string{"ecs.g7.large"} })
		b.says(lines(b.preview(change).Warnings), "login password", "ack.aliyun.com", "market price")
		b.complete(change)
		b.equal(b.pool("copy").Tags, map[string]string{"team": "x"})
	})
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
			b.configure("api", "management", map[string]any{"auto_upgrade": true})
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
