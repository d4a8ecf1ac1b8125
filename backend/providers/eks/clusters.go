package eks

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// clusterReply is a cluster as described, with the JSON that it came in.
type clusterReply struct {
	*types.Cluster
	body []byte
}

func (p *provider) Clusters(ctx context.Context, region string) ([]backend.Cluster, error) {
	c, err := p.in(ctx, region)
	if err != nil {
		return nil, err
	}
	names, err := c.clusterNames(ctx)
	if err != nil {
		return nil, err
	}
	return describeEach("cluster", names, func(name string) (backend.Cluster, error) {
		described, err := c.describeCluster(ctx, name)
		if backend.KindOf(err) == backend.KindDenied {
			at := backend.Address{Source: p.conn.Source, Region: c.region, Cluster: name}
			return backend.Cluster{
				Ref: backend.Ref{Address: at}, State: backend.StateUnknown, ConsoleURL: p.consoleURL(at),
				Gaps: []string{"Only the cluster's name is known, for lack of eks:DescribeCluster."},
			}, nil
		}
		if err != nil {
			return backend.Cluster{}, err
		}
		return p.clusterOf(c.region, described), nil
	})
}

func (p *provider) Cluster(ctx context.Context, ref backend.Ref) (backend.Cluster, error) {
	c, described, err := p.findCluster(ctx, ref)
	if err != nil {
		return backend.Cluster{}, err
	}
	return p.clusterOf(c.region, described), nil
}

func (c *client) clusterNames(ctx context.Context) ([]string, error) {
	input := &eks.ListClustersInput{}
	return everyPage(ctx, c, c.eks.ListClusters, input, &input.NextToken, func(page *eks.ListClustersOutput) ([]string, *string) {
		return page.Clusters, page.NextToken
	})
}

func (c *client) describeCluster(ctx context.Context, name string) (clusterReply, error) {
	got, err := read(ctx, c, c.eks.DescribeCluster, &eks.DescribeClusterInput{Name: &name})
	switch {
	case err != nil:
		return clusterReply{}, err
	case got.out.Cluster == nil || got.out.Cluster.Name == nil:
		return clusterReply{}, wire.Unanswered(errEmptyReply, false)
	case got.out.Cluster.Status == statusDeleted:
		return clusterReply{}, backend.Errorf(backend.KindNotFound, "cluster %s has been deleted", name)
	}
	return clusterReply{got.out.Cluster, got.body}, nil
}

// findCluster describes the cluster that ref names, by its name or its id.
func (p *provider) findCluster(ctx context.Context, ref backend.Ref) (*client, clusterReply, error) {
	c, err := p.in(ctx, ref.Region)
	if err != nil {
		return nil, clusterReply{}, err
	}
	name, id := nameAndID(ref.Cluster, ref.ClusterID, clusterInARN)
	found, err := c.describeCluster(ctx, name)
	if gone(err) && p.plainIDs && id == "" {
		names, listErr := c.clusterNames(ctx)
		all, readErr := describeEach("cluster", names, func(name string) (clusterReply, error) { return c.describeCluster(ctx, name) })
		for _, candidate := range all {
			if aws.ToString(candidate.Arn) == name {
				return c, candidate, nil
			}
		}
		return c, found, cmp.Or(listErr, readErr, err)
	}
	if err == nil && id != "" && aws.ToString(found.Arn) != id {
		return c, clusterReply{}, backend.Errorf(backend.KindNotFound, "the cluster now named %s is not %s", name, id)
	}
	return c, found, err
}

func (p *provider) clusterOf(region string, described clusterReply) backend.Cluster {
	at := backend.Address{Source: p.conn.Source, Region: region, Cluster: aws.ToString(described.Name)}
	return backend.Cluster{
		Ref:    backend.Ref{Address: at, ClusterID: aws.ToString(described.Arn)},
		Status: string(described.Status), State: stateOf(string(described.Status)),
		Version: aws.ToString(described.Version), Endpoint: aws.ToString(described.Endpoint),
		Created: aws.ToTime(described.CreatedAt), Tags: described.Tags,
		Issues: clusterIssues(described.Cluster), ConsoleURL: p.consoleURL(at), Details: clusterDetails(described),
	}
}

// The places of the names in an ARN's resource, nodegroup/CLUSTER/GROUP/UUID or cluster/CLUSTER.
const (
	clusterInARN = 1
	groupInARN   = 2
)

// nameAndID takes an ARN that was typed in place of a name for the id that it is.
func nameAndID(name, id string, place int) (string, string) {
	typed, _ := arn.Parse(name)
	if parts := strings.Split(typed.Resource, "/"); place < len(parts) {
		return parts[place], name
	}
	return name, id
}

// describeEach describes the things named, as fast as the budget allows.
func describeEach[T any](what string, names []string, describe func(name string) (T, error)) ([]T, error) {
	return wire.ReadEach(names, defaultBudget.InFlight, func(name string) (T, error) {
		found, err := describe(name)
		if err != nil {
			err = fmt.Errorf("%s %s: %w", what, name, err)
		}
		return found, err
	})
}

// orZero lets the optional parts of a reply be read without a test for each.
func orZero[T any](part *T) T {
	if part == nil {
		return *new(T)
	}
	return *part
}
