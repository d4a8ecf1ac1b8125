package ack

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pooldeck/backend"
)

func (b *bed) sample(name string) string {
	dir := os.Getenv("POOLDECK_SAMPLES")
	if dir == "" {
		b.Skip("POOLDECK_SAMPLES is not set")
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	b.must(err)
	return string(data)
}

func TestVendorReplies(t *testing.T) {
	demoCase(t, "pools", func(b *bed) {
		b.can("DescribeClusterNodePools", 200, b.sample("ack/nodepools-doc.json"))
		pools, err := b.Pools(b.Context(), b.shop())
		b.must(err)
		pool := pools[0]
		b.equal(pool.Spec, backend.Spec{
			Sizes: autoscaled(2, 10), Taints: []backend.Taint{{Key: "key", Value: "value", Effect: backend.NoSchedule}}, Labels: map[string]string{"env": "prod"},
			Settings: map[string]string{
				managed: "true", autoRepair: "true", autoUpgrade: "true", autoVulFix: "false", surge: "5", surgePercentage: "50", maxUnavailable: "1", unschedulable: "false",
			},
		})
		b.equal([]any{pool.Pool, pool.State, pool.Ready, pool.Spot, pool.Rules.HostsSystem, pool.Modified.UTC().Format(time.DateTime)},
			[]any{"default-nodepool", backend.StateActive, backend.Known(3), false, true, "2020-09-27 12:37:46"})
		b.says(shown(pool.Details), "System disk: 120 GiB, cloud_efficiency", "Data disk 1: 40 GiB, cloud_ssd, encrypted", "Runtime: docker 19.03.5",
			"Price limit, ecs.c6.large: 0.39", "Elastic IP: bound, 5 Mbit/s, PayByBandwidth", "Confidential computing (TEE): false")
		b.hides(shown(pool.Details), "IyEvYmlu")
	})
	demoCase(t, "nodes", func(b *bed) {
		b.can("DescribeClusterNodes", 200, b.sample("ack/nodes-doc.json"))
		nodes, err := b.Nodes(b.Context(), b.pool("api"))
		b.must(err)
		node := nodes[0]
		b.equal([]any{len(nodes), node.ID, node.Name, node.Type, node.State, node.Spot, node.Launched.UTC().Format(time.DateTime)},
			[]any{1, "i-2vcckdmxp7u0urj2****", "cn-chengdu.192.168.0.36", "ecs.c5.xlarge", "running", false, "2020-08-25 03:25:35"})
	})
	demoCase(t, "task", func(b *bed) {
		b.can("DescribeTaskInfo", 200, b.sample("ack/task-doc.json"))
		b.equal(b.task(b.start(b.resize("api", fixed(5)))), backend.Task{State: backend.TaskRunning})
	})
	demoCase(t, "events", func(b *bed) {
		b.can("DescribeClusterEvents", 200, b.sample("ack/events-doc.json"))
		ref := b.shop().Ref
		ref.PoolID = "nodePool-id"
		events, err := b.poolEvents(b.Context(), ref)
		b.must(err)
		b.equal(events, []backend.Event{{
			At: time.Date(2020, 12, 1, 17, 31, 0, 0, time.UTC), Origin: "ACK", Status: "Started",
			Summary: "Start to upgrade NodePool nodePool/nodePool-A", Detail: "nodePool_upgrade",
		}})
	})
	demoCase(t, "errors", func(b *bed) {
		var replies []json.RawMessage
		b.must(json.Unmarshal([]byte(b.sample("ack/errors-reported.json")), &replies))
		kinds := []backend.Kind{backend.KindRejected, backend.KindBusy, backend.KindBusy, backend.KindRejected, backend.KindNotFound}
		b.equal(len(replies), len(kinds))
		for i, reply := range replies {
			var said struct{ Code, Message string }
			b.must(json.Unmarshal(reply, &said))
			b.can(modify, 400, string(reply))
			_, err := b.Apply(b.Context(), b.resize("api", fixed(5)))
			b.fails(err, kinds[i], said.Code, said.Message)
		}
	})
}

func TestVendorTemplatesMakeTheRightPool(t *testing.T) {
	for file, vswitch := range map[string]string{"autoscaled-ref-parameters.json": "VSwitchId", "whole-stack.json": "VSwitch"} {
		demoCase(t, file, func(b *bed) {
			b.complete(b.creating([]byte(b.sample("ros/"+file)), map[string]string{
				vswitch + "1": "vsw-1", vswitch + "2": "vsw-2", "InstanceType": "ecs.g7.large, ecs.g6.large", "InstancePassword": "Hunter-2222",
			}))
			pool := b.pool("k8s-hpa-cluster-nodepool")
			b.equal([]any{pool.Sizes, pool.Ready, pool.Subnets, pool.InstanceTypes},
				[]any{autoscaled(2, 10), backend.Known(2), []string{"vsw-1", "vsw-2"}, []string{"ecs.g7.large", "ecs.g6.large"}})
			b.says(shown(pool.Details), "System disk: 40 GiB, cloud_essd, PL0", "Runtime: containerd 1.6.28", "Image: aliyun_3_9_x64")
		})
	}
}
