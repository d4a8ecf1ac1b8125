package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"pooldeck/backend"
)

const (
	clusterTagPrefix = "kubernetes.io/cluster/"
	// mostFilterValues is as many as Auto Scaling is known to take.
	mostFilterValues = 5
	longestGroupName = 255
)

// scalingGroup is an Auto Scaling group, read as a pool of its own.
type scalingGroup struct {
	scaling.AutoScalingGroup
	scaled
	tags map[string]string
	// defunct are the clusters that its tags name, and that do not exist.
	defunct []string
}

func newScalingGroup(found scaling.AutoScalingGroup) *scalingGroup {
	g := &scalingGroup{AutoScalingGroup: found, tags: make(map[string]string, len(found.Tags))}
	for _, tag := range found.Tags {
		g.tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	if found.DesiredCapacity == nil {
		g.gaps = []string{"Nodes are not counted: Auto Scaling gave no desired capacity."}
		return g
	}
	g.live = &capacity{}
	g.live.add(found)
	return g
}

func (g *scalingGroup) name() string { return aws.ToString(g.AutoScalingGroupName) }

func (g *scalingGroup) id() string {
	return cmp.Or(aws.ToString(g.AutoScalingGroupARN), g.name()+"/"+timeText(g.CreatedTime))
}

// clusters lists those that its tags name, the ones that own it first.
func (g *scalingGroup) clusters() []string {
	var owning, sharing []string
	for key, value := range g.tags {
		if name, found := strings.CutPrefix(key, clusterTagPrefix); !found || slices.Contains(g.defunct, name) {
			continue
		} else if value == "owned" {
			owning = append(owning, name)
		} else {
			sharing = append(sharing, name)
		}
	}
	slices.Sort(owning)
	slices.Sort(sharing)
	return append(owning, sharing...)
}

// home is the one cluster that lists it, so that it is never two pools.
func (g *scalingGroup) home() string { return cmp.Or(g.clusters()...) }

// forgetDefunct keeps a tag that is left from a deleted cluster from hiding a group of the clusters that are wanted.
func (c *client) forgetDefunct(ctx context.Context, wanted []string, groups ...*scalingGroup) error {
	isWanted := func(cluster string) bool { return slices.Contains(wanted, cluster) }
	shared := slices.DeleteFunc(slices.Clone(groups), func(g *scalingGroup) bool { return isWanted(g.home()) || !slices.ContainsFunc(g.clusters(), isWanted) })
	if len(shared) == 0 {
		return nil
	}
	existing, err := c.clusterNames(ctx)
	if err != nil {
		return fmt.Errorf("finding which of its clusters has %s: %w", shared[0].name(), err)
	}
	for _, g := range shared {
		g.defunct = slices.DeleteFunc(g.clusters(), func(name string) bool { return slices.Contains(existing, name) })
	}
	return nil
}

// scalingGroupsOf lists the groups, managed ones too, that are tagged for any of the clusters.
func (c *client) scalingGroupsOf(ctx context.Context, clusters []string) (groups []*scalingGroup, err error) {
	keys := backend.Map(clusters, func(name string) string { return clusterTagPrefix + name })
	var input autoscaling.DescribeAutoScalingGroupsInput
	if len(keys) <= mostFilterValues {
		input.Filters = []scaling.Filter{{Name: new("tag-key"), Values: keys}}
	}
	found, err := c.scalingGroups(ctx, input)
	for _, one := range found {
		if slices.ContainsFunc(one.Tags, func(tag scaling.TagDescription) bool { return slices.Contains(keys, aws.ToString(tag.Key)) }) {
			groups = append(groups, newScalingGroup(one))
		}
	}
	return groups, cmp.Or(err, c.forgetDefunct(ctx, clusters, groups...))
}

// find describes the group that ref names, by its name or its ARN.
func (s selfManaged) find(ctx context.Context, ref backend.Ref) (*client, *scalingGroup, error) {
	c, err := s.sessions.in(ctx, ref.Region)
	if err != nil {
		return nil, nil, err
	}
	cluster, _ := nameAndID(ref.Cluster, "", clusterInARN)
	name, id := ref.Name(), ref.PoolID
	if _, inARN, cut := strings.Cut(name, ":autoScalingGroupName/"); cut && id == "" && arn.IsARN(name) {
		name, id = inARN, name
	}
	missing := backend.Errorf(backend.KindNotFound, "cluster %s has no self-managed group named %s", cluster, name)
	// Auto Scaling would refuse such a name, and with it those of the pools that share the call.
	if name == "" || len([]rune(name)) > longestGroupName {
		return nil, nil, missing
	}
	byName, err := c.scalingGroupsTogether(ctx, []string{name})
	if err != nil {
		return nil, nil, err
	}
	found, there := byName[name]
	g := newScalingGroup(found)
	if err := c.forgetDefunct(ctx, []string{cluster}, g); err != nil {
		return nil, nil, err
	}
	switch {
	case !there, g.home() != cluster:
		return nil, nil, missing
	case id != "" && g.id() != id:
		return nil, nil, backend.Errorf(backend.KindNotFound, "the Auto Scaling group now named %s is not %s", name, id)
	}
	managed, err := c.isManaged(ctx, g)
	if managed {
		err = backend.Errorf(backend.KindNotFound, "%s belongs to a managed node group", name).WithRemedy("name the node group instead")
	}
	return c, g, err
}

// isManaged reports whether a node group owns the group. EKS's tags can be taken off,
// so one that is named as EKS names its own is also looked for in the node groups.
func (c *client) isManaged(ctx context.Context, g *scalingGroup) (bool, error) {
	if g.tags["eks:nodegroup-name"] != "" && g.tags["eks:cluster-name"] != "" {
		return true, nil
	}
	taken, known := c.taken.has(g.home(), g.name())
	if taken || known || !strings.HasPrefix(g.name(), "eks-") {
		return taken, nil
	}
	_, err := c.describeGroups(ctx, g.home())
	if taken, _ = c.taken.has(g.home(), g.name()); taken || err == nil {
		return taken, nil
	}
	return false, fmt.Errorf("checking that %s does not belong to a managed node group: %w", g.name(), err)
}

// takenNames remembers the Auto Scaling groups that node groups have named. Such a name holds a UUID, and never passes to another.
type takenNames struct {
	mu sync.Mutex
	// listed are the clusters whose node groups have all been read.
	names, listed map[string]bool
}

func (t *takenNames) note(cluster string, groups []*group, whole bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.names == nil {
		t.names, t.listed = map[string]bool{}, map[string]bool{}
	}
	t.listed[cluster] = t.listed[cluster] || whole
	for _, g := range groups {
		for _, name := range g.scalingNames() {
			t.names[name] = true
		}
	}
}

func (t *takenNames) has(cluster, name string) (taken, known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.names[name], t.listed[cluster]
}
