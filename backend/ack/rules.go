package ack

import (
	"slices"

	"pooldeck/backend"
)

const mostNodes = 2000

var (
	allActions = []backend.Action{
		backend.Scale, backend.Suspend, backend.Resume, backend.SetTaints, backend.SetLabels, backend.Tune,
		backend.Clone, backend.Create, backend.Export, backend.Delete, backend.Cordon, backend.Replace,
	}
	needScalingGroup = []backend.Action{backend.Scale, backend.Suspend, backend.Resume, backend.Tune, backend.Clone, backend.Export, backend.Replace}
)

// blockedStates are those in which ACK answers InvalidNodePoolStatus.Forbidden.
var blockedStates = map[string]string{
	"removing_nodes": "ACK takes no change to a pool while it removes nodes; wait until the pool is active",
	"delete_failed":  "ACK takes no change to a pool whose deletion failed; finish deleting it in the ACK console",
}

func rulesFor(cluster *backend.Cluster, r *poolReply) backend.Rules {
	rules := backend.Rules{
		Unsupported: map[backend.Action]string{
			backend.Redeploy:  "ACK node pools have nothing to redeploy",
			backend.Reconcile: "ACK keeps its node pools at their size by itself",
		},
		Blocked:    blockedStates[r.Status.State],
		Sizes:      backend.SizeRules{Most: mostNodes, CanSwitch: r.scalable() && !r.AutoMode.Enable},
		Memory:     backend.MemoryTag,
		RecordRoom: recordRoom,
		SleepsLast: r.Info.IsDefault,
		Settings:   settingRules,

		GrowsToReplace: !r.AutoScaling.Enable,
	}
	if cluster.State == backend.StateDeleting {
		rules.Blocked = "its cluster is being deleted"
	}
	if r.Info.IsDefault {
		rules.Unsupported[backend.Delete] = "ACK does not delete a cluster's default pool; suspend it instead"
	}
	if !r.scalable() {
		for _, action := range needScalingGroup {
			rules.Unsupported[action] = "a pool of type " + r.Info.Type + " has no scaling group; its machines are added and removed in the ACK console"
		}
	}
	rules.Actions = slices.DeleteFunc(slices.Clone(allActions), func(action backend.Action) bool { return rules.Unsupported[action] != "" })
	return rules
}
