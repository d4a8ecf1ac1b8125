package eks

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"pooldeck/backend"
)

// warmPool prefers Auto Scaling's account, which also has one that was attached behind EKS's back.
func (g *group) warmPool() *backend.WarmPool {
	if attached := orZero(g.live).warm; attached != nil {
		return attachedWarmPool(attached)
	}
	if own := orZero(g.WarmPoolConfig); aws.ToBool(own.Enabled) {
		return warmPoolOf(own.MinSize, own.MaxGroupPreparedCapacity, string(own.PoolState))
	}
	return nil
}

func attachedWarmPool(attached *scaling.WarmPoolConfiguration) *backend.WarmPool {
	if attached == nil {
		return nil
	}
	return warmPoolOf(attached.MinSize, attached.MaxGroupPreparedCapacity, string(attached.PoolState))
}

func warmPoolOf(least, prepared *int32, state string) *backend.WarmPool {
	warm := &backend.WarmPool{Least: int(aws.ToInt32(least)), State: cmp.Or(strings.ToLower(state), "stopped")}
	// -1 takes the limit off again.
	if aws.ToInt32(prepared) >= 0 {
		warm.Prepared = backend.CountOf(prepared)
	}
	return warm
}

// reviewWarmPool warns of a shrink that moves machines into the warm pool.
func (r *review) reviewWarmPool(change backend.Change) {
	warm := change.Pool.Warm
	if warm == nil {
		return
	}
	size := func(group backend.Sizes) int { return max(warm.Prepared.Or(group.Max).N-group.Desired.N, warm.Least) }
	before, after := size(change.Pool.Sizes), size(change.After.Sizes)
	cost := "whose disks are billed"
	if warm.State == "running" {
		cost = "billed in full"
	}
	switch machines := backend.Counted(after, warm.State+" machine"); {
	case after > before:
		r.Warn("Its warm pool grows from %d to %s, %s.", before, machines, cost)
	case after > 0 && change.Action == backend.Suspend:
		r.Warn("Its warm pool keeps %s, %s.", machines, cost)
	}
}
