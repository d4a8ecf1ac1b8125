package ops

import (
	"context"
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

// takesAllKinds is false of a request that a released script could have made, which must keep its targets.
func (r *Request) takesAllKinds() bool { return r.AllKinds || r.Filter.NamesKind() || r.Due }

// keepKinds leaves out the pools that a bulk request has not opted in to, and says what it leaves alone or cannot see.
func (p *planner) keepKinds(request Request, listing fleet.Listing) []*backend.Pool {
	all := request.takesAllKinds()
	p.listed = append(p.listed, listing.Pools...)
	for i, failure := range slices.Concat(listing.Failures, listing.Unseen, listing.Unentered) {
		noWayIn := failure.Err.Kind == backend.KindUnsupported
		switch {
		case failure.Kind == backend.Managed, all && !noWayIn, request.Filter.NamesKind() && failure.Err == fleet.ErrCloudOnly:
			p.plan.Unread = append(p.plan.Unread, failure)
		case all, i < len(listing.Failures)+len(listing.Unseen), request.Action == backend.Suspend && (!noWayIn || failure.Err == fleet.ErrCloudOnly):
			p.unseen = append(p.unseen, failure)
		}
	}
	return slices.DeleteFunc(slices.Clone(listing.Pools), func(pool *backend.Pool) bool {
		if pool.Kind.OptIn() && !request.Filter.NamesKind() && !request.Due {
			p.plan.OptIn = append(p.plan.OptIn, pool.Ref)
		}
		return pool.Kind.OptIn() && !all
	})
}

// warnOfKinds names the capacity that the plan does not reach.
func (p *planner) warnOfKinds(request Request) {
	if left := p.plan.OptIn; len(left) > 0 && !request.takesAllKinds() {
		p.plan.Warnings = append(p.plan.Warnings, warnLeftAlone.with(backend.Counted(len(left), "pool"), namesByCluster(left)))
		asleep := slices.DeleteFunc(slices.Clone(p.listed), func(pool *backend.Pool) bool { return !pool.Kind.OptIn() || !pool.Suspended() })
		if len(asleep) > 0 && request.Action == backend.Resume {
			p.plan.Warnings = append(p.plan.Warnings, warnStaySuspended.with(namesByCluster(backend.Map(asleep, func(pool *backend.Pool) backend.Ref { return pool.Ref }))))
		}
	}
}

// warnOfUnseen says where a kind of pool could not be listed.
func (p *planner) warnOfUnseen() {
	for _, kind := range backend.PoolKinds() {
		unseen := slices.DeleteFunc(slices.Clone(p.unseen), func(failure fleet.Failure) bool { return failure.Kind != kind })
		for _, cause := range fleet.Causes(unseen) {
			p.plan.Warnings = append(p.plan.Warnings, warnKindUnseen.with(kind.Plural(), cause.Places(), cause.Why()))
		}
	}
}

// warnOfAwake names the pools of the kinds that are opted in to, which a suspend leaves awake in its clusters.
func (p *planner) warnOfAwake(ctx context.Context, request Request, clusters []*backend.Cluster) {
	others := p.listed
	if request.ClusterName == "" && len(request.Clusters) == 0 {
		listing := p.fleet.OptInPools(ctx, clusters)
		others = listing.Pools
		for _, failure := range listing.Unseen {
			same := func(known fleet.Failure) bool { return known.Kind == failure.Kind && known.Place() == failure.Place() }
			if (p.plan.several || failure.Kind == backend.InCluster) && !slices.ContainsFunc(slices.Concat(p.unseen, p.plan.Unread), same) {
				p.unseen = append(p.unseen, failure)
			}
		}
	}
	planned, losesGroups := map[string]bool{}, map[backend.Ref]bool{}
	for _, step := range p.plan.Steps {
		if step.Pool != nil {
			planned[step.Pool.UID] = true
		}
		losesGroups[step.target.cluster()] = losesGroups[step.target.cluster()] || step.Ref.Kind != backend.InCluster && step.possible()
	}
	var unnamed, stranded []backend.Ref
	for _, pool := range others {
		if !pool.Kind.OptIn() || planned[pool.UID] || pool.AtZero() && pool.Total.N == 0 {
			continue
		}
		if !slices.Contains(p.plan.OptIn, pool.Ref) {
			unnamed = append(unnamed, pool.Ref)
		}
		if pool.Rules.Controlled && !pool.Rules.HostedController && losesGroups[pool.ClusterRef()] {
			stranded = append(stranded, pool.Ref)
		}
	}
	if len(unnamed) > 0 && p.plan.several {
		p.plan.Warnings = append(p.plan.Warnings, warnStayAwake.with(namesByCluster(unnamed)))
	}
	if len(stranded) > 0 {
		p.plan.Warnings = append(p.plan.Warnings, warnControllerStops.with(namesByCluster(stranded)))
	}
}

// namesByCluster reads like "a, b in aws/eu-west-1/shop; c in …". A cluster's pools lie together.
func namesByCluster(refs []backend.Ref) (text string) {
	for i, ref := range refs {
		switch text += ref.Pool; {
		case i == len(refs)-1:
			text += " in " + ref.ClusterRef().String()
		case refs[i+1].ClusterRef() != ref.ClusterRef():
			text += " in " + ref.ClusterRef().String() + "; "
		default:
			text += ", "
		}
	}
	return text
}

// withoutRepeats makes one choice of a pool that several sources show inside one cluster.
func withoutRepeats(choices []*choice) []*choice {
	first := map[string]*choice{}
	return slices.DeleteFunc(choices, func(c *choice) bool {
		if c.pool == nil || c.pool.Kind != backend.InCluster {
			return false
		}
		kept := first[c.pool.UID]
		if kept == nil {
			first[c.pool.UID] = c
		} else {
			kept.repeats = append(kept.repeats, c.ref)
		}
		return kept != nil
	})
}

// sharesCluster also goes by the other sources that show either pool.
func (t target) sharesCluster(other target) bool {
	in := func(t target, cluster backend.Ref) bool {
		return t.cluster() == cluster || slices.ContainsFunc(t.repeats, func(ref backend.Ref) bool { return ref.ClusterRef() == cluster })
	}
	return in(t, other.cluster()) || in(other, t.cluster())
}

// holdUndecided keeps a filter from taking, or passing over in silence, a pool whose labels and taints no node has told.
func (p *planner) holdUndecided(request Request, listing fleet.Listing, choices []*choice) {
	if !request.takesAllKinds() {
		return
	}
	for _, pool := range listing.Undecided {
		i := slices.IndexFunc(choices, func(c *choice) bool { return c.ref == pool.Ref })
		switch asleep := pool.Suspended() || pool.AtZero() && !pool.IdlesAwake(); {
		case i >= 0 && (request.Action == backend.Resume && !asleep && request.Resize.Empty() || request.Action == backend.Suspend && pool.Suspended()):
		case i >= 0:
			choices[i].refusals = []Refusal{{Note: refuseUndecided}}
		case request.Action == backend.Resume && asleep:
			p.plan.Unread = append(p.plan.Unread, fleet.FailureAt(pool.Ref, backend.Errorf(backend.KindUnsupported, "%s is at zero, and %s", pool.Pool, refuseUndecided)))
		case request.Action != backend.Resume && !pool.Suspended():
			p.plan.Warnings = append(p.plan.Warnings, warnUndecided.with(pool.String()))
		}
	}
}
