package ack

import (
	"context"
	"net/http"
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// removal asks for no drain: the node has had one, and ACK's own would wait
// half an hour for the pods of a dead node.
func removal(change backend.Change) call {
	remove := poolCall("RemoveNodePoolNodes", http.MethodDelete, change.Pool.Ref)
	remove.path = append(remove.path, "nodes")
	remove.query["instance_ids"] = string(wire.JSON(change.Machines))
	remove.query["drain_node"], remove.query["release_node"] = "false", "true"
	return remove
}

func (p *provider) reviewRemoval(ctx context.Context, preview *review, change backend.Change) error {
	pool := change.Pool
	preview.Calls = []string{removal(change).action + " release_node=true, which lowers the pool's size by one"}
	detail, err := p.readPool(ctx, pool.Ref)
	if err != nil {
		return err
	}
	if !change.Shrink && pool.Rules.GrowsToReplace {
		preview.checkMode(detail, change)
	}
	if !change.Shrink && detail.Group.ChargeType == subscription {
		preview.Alarm(buysSubscriptions)
	}
	nodes, err := p.listNodes(ctx, pool.Ref, "all")
	for _, node := range nodes {
		switch {
		case !slices.Contains(change.Machines, node.ID):
		case node.subscribed():
			preview.Refusals = append(preview.Refusals, backend.Refusal{
				Override: backend.OverrideBilling,
				Reason:   node.ID + " is on subscription, which ACK removes but does not release, so billing goes on; change it to pay-as-you-go in the ECS console first",
			})
		case node.attached():
			preview.Alarm("%s was attached by hand. It is released with its system disk all the same, and its replacement gets the pool's settings, not its own.", node.ID)
		}
	}
	return err
}
