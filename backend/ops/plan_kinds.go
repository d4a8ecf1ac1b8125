package ops

import (
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

// takesAllKinds is false of a request that a released script could have made, which must keep its targets.
func (r *Request) takesAllKinds() bool { return r.AllKinds || r.Filter.NamesKind() }

// keepKinds leaves out the pools that a bulk request has not opted in to, and says what it leaves alone or cannot see.
func (p *planner) keepKinds(request Request, listing fleet.Listing) []*backend.Pool {
	all := request.takesAllKinds()
	for i, failure := range slices.Concat(listing.Failures, listing.Unseen, listing.Unentered) {
		noWayIn := failure.Err.Kind == backend.KindUnsupported
		switch {
		case failure.Kind == backend.Managed, all && !noWayIn:
			p.plan.Unread = append(p.plan.Unread, failure)
		case all, i < len(listing.Failures)+len(listing.Unseen), request.Action == backend.Suspend && (!noWayIn || failure.Err == fleet.ErrCloudOnly):
			p.unseen = append(p.unseen, failure)
		}
	}
	return slices.DeleteFunc(slices.Clone(listing.Pools), func(pool *backend.Pool) bool {
		if pool.Kind.OptIn() && !request.Filter.NamesKind() {
			p.plan.OptIn = append(p.plan.OptIn, pool.Ref)
		}
		return pool.Kind.OptIn() && !all
	})
}

// warnOfKinds names the capacity that the plan does not reach.
func (p *planner) warnOfKinds(request Request) {
	if left := p.plan.OptIn; len(left) > 0 && !request.takesAllKinds() {
		p.plan.Warnings = append(p.plan.Warnings, warnLeftAlone.with(backend.Counted(len(left), "pool"), namesByCluster(left)))
	}
	for _, kind := range backend.PoolKinds() {
		unseen := slices.DeleteFunc(slices.Clone(p.unseen), func(failure fleet.Failure) bool { return failure.Kind != kind })
		if len(unseen) > 0 {
			p.plan.Warnings = append(p.plan.Warnings, warnKindUnseen.with(kind.Plural(), backend.Some(backend.Map(unseen, fleet.Failure.Place)), unseen[0].Err.Error()))
		}
	}
	if stranded := p.stranded(request); len(stranded) > 0 {
		p.plan.Warnings = append(p.plan.Warnings, warnControllerStops.with(namesByCluster(stranded)))
	}
}

// stranded are the pools that stay awake in a cluster whose groups, where their controller may run, are suspended.
func (p *planner) stranded(request Request) (refs []backend.Ref) {
	if !request.takesAllKinds() {
		refs = slices.Clone(p.plan.OptIn)
	}
	losesGroups := map[backend.Ref]bool{}
	for _, step := range p.plan.Steps {
		switch {
		case step.Action != backend.Suspend || step.Skips():
		case step.Ref.Kind == backend.InCluster && !step.Goes(nil):
			refs = append(refs, step.Ref)
		case step.Ref.Kind != backend.InCluster && step.possible():
			losesGroups[step.target.cluster()] = true
		}
	}
	return slices.DeleteFunc(refs, func(ref backend.Ref) bool { return ref.Kind != backend.InCluster || !losesGroups[ref.ClusterRef()] })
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

// withoutRepeats keeps one choice of a pool that several sources show inside one cluster.
func withoutRepeats(choices []*choice) []*choice {
	seen := map[string]bool{}
	return slices.DeleteFunc(choices, func(c *choice) bool {
		if c.pool == nil || c.pool.Kind != backend.InCluster {
			return false
		}
		twice := seen[c.pool.UID]
		seen[c.pool.UID] = true
		return twice
	})
}
