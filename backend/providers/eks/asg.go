package eks

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

// selfManaged is the API of the Auto Scaling groups that no node group owns. It
// does not embed the provider, whose methods would take them for node groups.
type selfManaged struct{ sessions *sessions }

var _ interface {
	backend.GroupAPI
	backend.Historian
	backend.NodeLister
	backend.LaunchDater
	backend.RecordKeeper
	backend.ZeroDater
} = selfManaged{}

func (a amazon) Groups() backend.GroupAPI { return selfManaged{a.sessions} }

func (s selfManaged) GroupsOf(ctx context.Context, clusters []backend.Cluster) ([]backend.Pool, error) {
	if len(clusters) == 0 {
		return nil, nil
	}
	c, err := s.sessions.in(ctx, clusters[0].Region)
	if err != nil {
		return nil, err
	}
	homes := map[string]backend.Ref{}
	for _, cluster := range clusters {
		homes[cluster.Cluster] = cluster.Ref
	}
	tagged, err := c.scalingGroupsOf(ctx, backend.Map(clusters, func(cluster backend.Cluster) string { return cluster.Cluster }))
	var groups []*scalingGroup
	for _, g := range tagged {
		if _, wanted := homes[g.home()]; !wanted {
			continue
		}
		if managed, unsure := c.isManaged(ctx, g); unsure == nil && !managed {
			groups = append(groups, g)
		} else {
			err = cmp.Or(err, unsure)
		}
	}
	spawn.Each(groups, defaultBudget.InFlight, func(g *scalingGroup) { c.explain(ctx, g) })
	return backend.Map(groups, func(g *scalingGroup) backend.Pool { return g.pool(homes[g.home()]) }), err
}

// Pool reads the sizes and the record in one call.
func (s selfManaged) Pool(ctx context.Context, ref backend.Ref) (backend.Pool, error) {
	ctx = wire.Urgent(ctx)
	c, g, err := s.find(ctx, ref)
	if err != nil {
		return backend.Pool{}, err
	}
	c.explain(ctx, g)
	home := backend.Ref{Address: backend.Address{Source: s.sessions.conn.Source, Region: c.region, Cluster: g.home()}, ClusterID: ref.ClusterID}
	if id, err := arn.Parse(g.id()); err == nil && ref.ClusterID == "" && ref.PoolID == "" {
		id.Service, id.Resource = "eks", "cluster/"+home.Cluster
		home.ClusterID = id.String()
	}
	return g.pool(home), nil
}

func (c *client) explain(ctx context.Context, g *scalingGroup) {
	if g.short() || g.atMax() {
		c.readCauses(ctx, &g.scaled, g.id(), g.atMax())
	}
}

func (s selfManaged) Nodes(ctx context.Context, pool backend.Pool) ([]backend.Node, error) {
	c, g, err := s.find(ctx, pool.Ref)
	if err != nil {
		return nil, err
	}
	return c.dated(ctx, []string{g.name()}, slices.Clone(g.pool(pool.Ref).Members)), nil
}

func (s selfManaged) Launches(ctx context.Context, pool backend.Pool) (backend.Launches, error) {
	c, err := s.sessions.in(ctx, pool.Region)
	if err != nil {
		return backend.Launches{}, err
	}
	return c.launches(ctx, []string{pool.Name()})
}

func (s selfManaged) Events(ctx context.Context, pool backend.Pool) ([]backend.Event, error) {
	c, g, err := s.find(ctx, pool.Ref)
	if err != nil {
		return nil, err
	}
	return c.scalingEvents(ctx, []string{g.name()})
}
