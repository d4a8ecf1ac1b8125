package ack

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
)

type nodeReply struct {
	ID           string  `json:"instance_id"`
	Name         string  `json:"node_name"`
	PoolID       string  `json:"nodepool_id"`
	Role         string  `json:"instance_role"`
	Type         string  `json:"instance_type"`
	ChargeType   string  `json:"instance_charge_type"`
	SpotStrategy string  `json:"spot_strategy"`
	Source       string  `json:"source"`
	State        string  `json:"state"`
	Readiness    string  `json:"node_status"`
	Error        string  `json:"error_message"`
	Created      instant `json:"creation_time"`
}

func (n nodeReply) key() string      { return n.ID + " " + n.Name }
func (n nodeReply) attached() bool   { return strings.Contains(strings.ToLower(n.Source), "attach") }
func (n nodeReply) subscribed() bool { return n.ChargeType == subscription }

func countNodes(nodes []nodeReply, matches func(nodeReply) bool) int {
	count := 0
	for _, node := range nodes {
		if matches(node) {
			count++
		}
	}
	return count
}

// listNodes lists the nodes in a state, of a pool or of a whole cluster.
func (p *provider) listNodes(ctx context.Context, ref backend.Ref, state string) ([]nodeReply, error) {
	list := csCall("DescribeClusterNodes", http.MethodGet, ref.Region, "clusters", ref.ClusterID, "nodes").expecting("nodes", "page")
	// This call alone spells its paging in camel case.
	list.query["state"], list.query["pageSize"] = state, "100"
	if ref.PoolID != "" {
		list.query["nodepool_id"] = ref.PoolID
	}
	return allPages[nodeReply](ctx, p.client, list, "pageNumber")
}

var nodePhases = map[string]backend.Phase{
	"initial": backend.Starting, "pending": backend.Starting, "starting": backend.Starting, "removing": backend.Leaving,
}

func (p *provider) Nodes(ctx context.Context, pool backend.Pool) ([]backend.Node, error) {
	listed, err := p.listNodes(ctx, pool.Ref, "all")
	var nodes []backend.Node
	for _, n := range listed {
		state := n.State
		if state == "running" && n.Readiness != "Ready" {
			state = cmp.Or(n.Readiness, state)
		}
		nodes = append(nodes, backend.Node{
			ID: n.ID, Name: n.Name, Type: n.Type, Spot: isSpot(n.SpotStrategy), State: state, Phase: nodePhases[n.State], Launched: n.Created.Time, Error: mask.Text(n.Error),
		})
	}
	return nodes, err
}

// Launches has only ESS's activities to go by: ACK does not list a machine that has not joined.
func (p *provider) Launches(ctx context.Context, pool backend.Pool) (launches backend.Launches, err error) {
	detail, err := p.readPool(ctx, pool.Ref)
	if err != nil || detail.Group.ID == "" {
		return launches, err
	}
	activities, err := p.activities(ctx, pool.Region, detail.Group.ID, 1)
	for _, a := range activities {
		if a.failed() && a.ScalingInstanceNumber == 0 {
			continue
		}
		launches.Latest = cmp.Or(launches.Latest, a.StartTime.Time)
		if a.DestroyedCapacity+a.StoppedCapacity == 0 {
			launches.Batches = append(launches.Batches, backend.Batch{At: a.StartTime.Time, Size: backend.Count{N: a.ScalingInstanceNumber, Known: a.ScalingInstanceNumber > 0}})
		}
	}
	return launches, err
}

func (p *provider) OtherCapacity(ctx context.Context, cluster backend.Cluster) []string {
	var other []string
	pools, err := p.listPools(ctx, cluster.Ref)
	if err != nil {
		other = append(other, fmt.Sprintf("edge and Lingjun pools (not checked: %v)", err))
	}
	for i := range pools {
		if pool := &pools[i]; !pool.scalable() {
			other = append(other, fmt.Sprintf("the machines of %s pool %s", pool.Info.Type, pool.Info.Name))
		}
	}
	nodes, err := p.listNodes(ctx, cluster.ClusterRef(), "all")
	if err != nil {
		other = append(other, fmt.Sprintf("nodes outside the pools (not checked: %v)", err))
	}
	for _, kind := range strayNodes {
		if count := countNodes(nodes, kind.matches); count > 0 {
			other = append(other, backend.Counted(count, kind.noun)+kind.note)
		}
	}
	return append(other, "pods on virtual nodes, if there are any (not checked)")
}

var strayNodes = []struct {
	noun, note string
	matches    func(nodeReply) bool
}{
	{"master node", "", func(n nodeReply) bool { return n.Role == "Master" }},
	{"node", " in no pool", func(n nodeReply) bool { return n.PoolID == "" && n.Role != "Master" }},
	{"instance", " attached by hand", func(n nodeReply) bool { return n.PoolID != "" && n.attached() }},
	{"subscription instance", ", removed but not released", func(n nodeReply) bool { return n.PoolID != "" && n.subscribed() }},
}
