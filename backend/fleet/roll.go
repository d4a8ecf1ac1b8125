package fleet

import (
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

// roll is a pool's machines set against its nodes. It takes no account of time.
type roll struct {
	ready, notReady []kube.Node
	// absent are running, and starting not yet; neither has a node.
	absent, starting []kube.Node
	// strays are Ready and have the pool's labels, but the cloud lists no such machine.
	strays []kube.Node
	// unnamed is by how many the cloud's count of machines passes the nodes, where it lists none.
	unnamed int
	// missing is how many more the pool should have than all of those.
	missing int
}

// callRoll goes by the cloud's count alone if inventory is nil.
func callRoll(pool *backend.Pool, inventory *kube.Inventory) roll {
	if inventory == nil {
		if !pool.Ready.Known {
			return roll{}
		}
		return roll{missing: shortBy(pool, pool.Ready.N)}
	}
	var r roll
	for _, node := range inventory.Nodes(*pool, pool.Members) {
		r.add(node, pool.Members != nil)
	}
	nodes := len(r.ready) + len(r.notReady)
	if pool.Members == nil && pool.Machines.Known {
		r.unnamed = pool.Machines.N - nodes
	}
	r.missing = shortBy(pool, nodes+len(r.absent)+max(r.unnamed, 0))
	return r
}

// add takes the pool's machines before the nodes that only its labels pick.
func (r *roll) add(node kube.Node, machinesListed bool) {
	switch {
	// A node stays Ready for up to a minute after its machine has gone.
	case node.Phase == backend.Leaving:
	case node.Unlisted && machinesListed && node.ID != "":
		if node.Ready() {
			r.strays = append(r.strays, node)
		}
	case node.Live == nil && node.Phase == backend.Starting:
		r.starting = append(r.starting, node)
	case node.Live == nil:
		r.absent = append(r.absent, node)
	default:
		if node.Ready() {
			r.ready = append(r.ready, node)
		} else {
			r.notReady = append(r.notReady, node)
		}
		// A node without an instance id is the node of one of them.
		if node.Unlisted && len(r.absent) > 0 {
			r.absent = r.absent[1:]
		}
	}
}

// shortBy is 0 where the cloud has already said why, or the sizes cannot be trusted to be current.
func shortBy(pool *backend.Pool, present int) int {
	needed := pool.Sizes.Desired
	if pool.Sizes.Mode == backend.Autoscaled || pool.Unpinned {
		needed = pool.Sizes.Min
	}
	unsettled := !pool.Machines.Known && pool.State != backend.StateActive
	if !wantsNodes(pool) || unsettled || slices.ContainsFunc(pool.Issues, isFailing) {
		return 0
	}
	return max(needed.N-present, 0)
}

func wantsNodes(pool *backend.Pool) bool {
	return pool.State != backend.StateDeleting && !pool.Asleep && !pool.Sizes.AtZero()
}

func keysOf(nodes []kube.Node) []string {
	keys := make([]string, len(nodes))
	for i, node := range nodes {
		keys[i] = node.Key()
	}
	return keys
}

func labelsOf(nodes []kube.Node) []string {
	labels := make([]string, len(nodes))
	for i, node := range nodes {
		labels[i] = node.Label()
	}
	return labels
}
