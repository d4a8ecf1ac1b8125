package ops

import (
	"context"
	"slices"
	"time"

	"pooldeck/backend"
)

// chooseDue takes every kind of pool: whoever gave one an end asked for it to be woken.
func (p *planner) chooseDue(ctx context.Context, request Request) ([]*choice, error) {
	if request.namesPools() || request.ClusterName != "" || len(request.Clusters) > 0 || !request.Filter.Empty() {
		choices, err := p.choose(ctx, request)
		return slices.DeleteFunc(choices, func(c *choice) bool { return !request.namesPools() && c.pool != nil && !p.isDue(c.pool) }), err
	}
	due := slices.DeleteFunc(p.keepKinds(request, p.fleet.Pools(ctx, request.Filter)), func(pool *backend.Pool) bool { return !pool.Due(time.Now()) })
	return choicesOf(request, due), nil
}

// isDue also goes by the pool's definition, which has the record of a bulk suspend, and may lie outside the request's cluster or filter.
func (p *planner) isDue(pool *backend.Pool) bool {
	if due := pool.Due(time.Now()); due || pool.Owner == nil || pool.Manages != "" {
		return due
	}
	definer := p.definers()[pool.UID]
	return definer != nil && definer.Due(time.Now())
}

// warnOfNoWayIn is brief, since a timer says it at every run. Any other failure to list is among the plan's Unread.
func (p *planner) warnOfNoWayIn() {
	var sources []string
	for _, failure := range p.unseen {
		if failure.Kind == backend.InCluster && !slices.Contains(sources, failure.Source) {
			sources = append(sources, failure.Source)
		}
	}
	if len(sources) > 0 {
		p.plan.Warnings = append(p.plan.Warnings, warnDueUnseen.with(backend.InCluster.Plural(), backend.Some(sources)))
	}
}

// whyNotDue is nil for a pool whose time has come.
func whyNotDue(pool *backend.Pool) Note {
	switch {
	case pool.Due(time.Now()):
		return nil
	case pool.Suspended():
		return skipNotDue.with(endText(pool.SuspendedUntil()))
	}
	return skipNotSuspended
}
