package eks

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/eksrules"
)

const (
	crossplaneKindTag = "crossplane-kind"
	crossplaneNameTag = "crossplane-name"
)

func (p *provider) poolOf(cluster backend.Ref, g *group) backend.Pool {
	ref := cluster
	ref.Pool, ref.PoolID = aws.ToString(g.NodegroupName), g.id()
	pool := backend.Pool{
		Ref: ref, UID: g.id(), Status: string(g.Status), State: stateOf(string(g.Status)),
		Spec:          backend.Spec{Sizes: g.storedSizes(), Taints: taintsFrom(g.Taints), Labels: g.Labels, Settings: p.settingsOf(g)},
		InstanceTypes: g.InstanceTypes, Spot: g.CapacityType == types.CapacityTypesSpot, Subnets: g.Subnets,
		Version: aws.ToString(g.Version), Created: aws.ToTime(g.CreatedAt), Modified: aws.ToTime(g.ModifiedAt), Tags: g.Tags,
		Issues: append(g.issues(), p.updates.issues(g.id())...), Gaps: g.gaps,
		ConsoleURL: p.consoleURL(ref.Address), Rules: p.rules, Details: g.details(), Warm: g.warmPool(),
	}
	if g.live != nil {
		pool.Sizes.Desired = backend.Known(g.live.desired)
		g.live.countInto(&pool)
	}
	pool.Billing = g.billing(pool)
	if p.rules.Memory == backend.MemoryTag {
		pool.RecordText = g.Tags[recordTag]
	}
	if p.poolLabel != "" {
		pool.NodeLabels = map[string]string{p.poolLabel: ref.Pool}
	}
	if kind := g.Tags[crossplaneKindTag]; kind != "" {
		pool.Owner = &backend.Owner{Kind: "Crossplane", Name: cmp.Or(g.Tags[crossplaneNameTag], kind)}
	}
	return pool
}

// storedSizes are the node group's own, whose desired follows an autoscaler late.
func (g *group) storedSizes() backend.Sizes {
	stored := orZero(g.ScalingConfig)
	return backend.Sizes{
		Mode: backend.Bounded, Min: backend.CountOf(stored.MinSize), Desired: backend.CountOf(stored.DesiredSize), Max: backend.CountOf(stored.MaxSize),
	}
}

func plainTaint(t types.Taint) eksrules.Taint {
	return eksrules.Taint{Key: aws.ToString(t.Key), Value: aws.ToString(t.Value), Effect: string(t.Effect)}
}

func taintsFrom(given []types.Taint) (taints []backend.Taint) {
	for _, t := range given {
		taints = append(taints, plainTaint(t).Read())
	}
	return taints
}

func wireTaint(t backend.Taint) types.Taint {
	return types.Taint{Key: &t.Key, Value: optional(t.Value), Effect: types.TaintEffect(eksrules.Spell(t).Effect)}
}
