package eks

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// group is a node group, with as much as has been read of its machines.
type group struct {
	*types.Nodegroup
	body []byte
	scaled
}

func (p *provider) Pools(ctx context.Context, cluster backend.Cluster) ([]backend.Pool, error) {
	c, err := p.in(ctx, cluster.Region)
	if err != nil {
		return nil, err
	}
	groups, err := c.describeGroups(ctx, cluster.Cluster)
	err = cmp.Or(err, c.readCapacityAndCauses(ctx, groups))
	return backend.Map(groups, func(g *group) backend.Pool { return p.poolOf(cluster.Ref, g) }), err
}

func (p *provider) Pool(ctx context.Context, ref backend.Ref) (backend.Pool, error) {
	// One pool is read for a plan or a watch far more often than for a look.
	ctx = wire.Urgent(ctx)
	c, g, err := p.findGroup(ctx, ref)
	if err != nil {
		return backend.Pool{}, err
	}
	if err := c.readCapacityAndCauses(ctx, []*group{g}); err != nil {
		return backend.Pool{}, err
	}
	if p.rules.Memory == backend.MemoryTag && g.live != nil && g.live.desired == 0 && g.Tags[recordTag] == "" {
		// Someone may have suspended it between those two calls.
		later, err := c.describeGroup(ctx, aws.ToString(g.ClusterName), aws.ToString(g.NodegroupName), g.id())
		if err != nil {
			return backend.Pool{}, err
		}
		g.Nodegroup = later.Nodegroup
	}
	if p.hasUpdates && len(orZero(g.Health).Issues) > 0 {
		// What this finds is remembered, and shown with the pool's issues.
		_, _ = p.readUpdates(ctx, c, g, updatesWithPool)
	}
	cluster, err := p.clusterRefOf(ctx, c, ref, g)
	if err != nil {
		return backend.Pool{}, err
	}
	return p.poolOf(cluster, g), nil
}

// clusterRefOf completes the Ref of a group's cluster, with a call only if nothing else tells its id.
func (p *provider) clusterRefOf(ctx context.Context, c *client, asked backend.Ref, g *group) (backend.Ref, error) {
	home := backend.Ref{
		Address:   backend.Address{Source: p.conn.Source, Region: c.region, Cluster: aws.ToString(g.ClusterName)},
		ClusterID: asked.ClusterID,
	}
	if asked.ClusterID != "" || asked.PoolID != "" {
		return home, nil
	}
	if id, err := arn.Parse(g.id()); err == nil {
		id.Resource = "cluster/" + home.Cluster
		home.ClusterID = id.String()
		return home, nil
	}
	described, err := c.describeCluster(ctx, home.Cluster)
	if err == nil {
		home.ClusterID = aws.ToString(described.Arn)
	} else if !withheld(err) {
		return home, err
	}
	return home, nil
}

// findGroup describes the group that ref names, by its name or its id.
func (p *provider) findGroup(ctx context.Context, ref backend.Ref) (*client, *group, error) {
	c, err := p.in(ctx, ref.Region)
	if err != nil {
		return nil, nil, err
	}
	clusterName, _ := nameAndID(ref.Cluster, "", clusterInARN)
	name, id := nameAndID(ref.Pool, ref.PoolID, groupInARN)
	g, err := c.describeGroup(ctx, clusterName, name, id)
	if !gone(err) || !p.plainIDs || ref.PoolID != "" {
		return c, g, err
	}
	_, cluster, clusterErr := p.findCluster(ctx, ref)
	if clusterErr != nil {
		return nil, nil, clusterErr
	}
	all, listErr := c.describeGroups(ctx, aws.ToString(cluster.Name))
	if i := slices.IndexFunc(all, func(g *group) bool { return g.id() == name || aws.ToString(g.NodegroupName) == name }); i >= 0 {
		return c, all[i], nil
	}
	return nil, nil, cmp.Or(listErr, err)
}

func (c *client) describeGroups(ctx context.Context, cluster string) ([]*group, error) {
	input := &eks.ListNodegroupsInput{ClusterName: &cluster}
	names, err := everyPage(ctx, c, c.eks.ListNodegroups, input, &input.NextToken, func(page *eks.ListNodegroupsOutput) ([]string, *string) {
		return page.Nodegroups, page.NextToken
	})
	if err != nil {
		return nil, err
	}
	// K2 may list a name twice, if a deleted group had it too.
	slices.Sort(names)
	groups, err := describeEach("node group", slices.Compact(names), func(name string) (*group, error) {
		return c.describeGroup(ctx, cluster, name, "")
	})
	c.taken.note(cluster, groups, err == nil)
	return groups, err
}

// describeGroup reads a group by name. Given an id, it will have no other group of that name.
func (c *client) describeGroup(ctx context.Context, cluster, name, id string) (*group, error) {
	got, err := read(ctx, c, c.eks.DescribeNodegroup, &eks.DescribeNodegroupInput{ClusterName: &cluster, NodegroupName: &name})
	if err != nil {
		return nil, err
	}
	g := &group{Nodegroup: got.out.Nodegroup, body: got.body}
	switch {
	case g.Nodegroup == nil || g.NodegroupName == nil:
		return nil, wire.Unanswered(errEmptyReply, false)
	case g.Status == statusDeleted:
		return nil, backend.Errorf(backend.KindNotFound, "node group %s has been deleted", name)
	}
	g.ClusterName = cmp.Or(g.ClusterName, &cluster)
	if id != "" && g.id() != id {
		return nil, backend.Errorf(backend.KindNotFound, "the node group now named %s is not %s", name, id)
	}
	c.seen.note(g)
	return g, nil
}

// id is the group's ARN, which K2 does not promise to give.
func (g *group) id() string {
	if id := aws.ToString(g.NodegroupArn); id != "" {
		return id
	}
	return strings.Join([]string{aws.ToString(g.ClusterName), aws.ToString(g.NodegroupName), timeText(g.CreatedAt)}, "/")
}
