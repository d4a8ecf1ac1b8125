package karpenter

import (
	"context"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/internal/kubeauth"
	"pooldeck/backend/internal/mask"
)

// contextSource has one cluster, named as its context, and no managed pool. The cluster's resident has all the rest.
type contextSource struct {
	conn    backend.Connection
	context kubeauth.Context
}

var errNoManagedPool = backend.Errorf(backend.KindNotFound, "the source has only NodePools")

func (s contextSource) Login() backend.Login { return s.context.Identity("karpenter", s.conn) }

func (contextSource) Regions(context.Context) ([]string, error) { return []string{""}, nil }

func (s contextSource) Clusters(context.Context, string) ([]backend.Cluster, error) {
	login, _, err := s.context.Load(s.conn)
	if err != nil {
		return nil, err
	}
	name := strings.TrimSpace(s.context.Name)
	details := backend.Section{Title: "Cluster"}
	details.Add("Context", name)
	details.Add("Server", login.Server())
	return []backend.Cluster{{
		Ref:   backend.Ref{Address: backend.Address{Source: s.conn.Source, Cluster: name}, ClusterID: name},
		State: backend.StateActive, Context: name, Endpoint: login.Server(), Details: []backend.Section{details},
	}}, nil
}

func (s contextSource) Cluster(ctx context.Context, ref backend.Ref) (backend.Cluster, error) {
	clusters, err := s.Clusters(ctx, "")
	if err != nil {
		return backend.Cluster{}, err
	}
	if clusters[0].Cluster != ref.Cluster || ref.Region != "" {
		return backend.Cluster{}, backend.Errorf(backend.KindNotFound, "the source's only cluster is %s", clusters[0].Cluster)
	}
	return clusters[0], nil
}

func (contextSource) Pools(context.Context, backend.Cluster) ([]backend.Pool, error) { return nil, nil }

func (contextSource) Pool(context.Context, backend.Ref) (backend.Pool, error) {
	return backend.Pool{}, errNoManagedPool
}

func (s contextSource) Document(ctx context.Context, ref backend.Ref) ([]byte, error) {
	if ref.Pool != "" {
		return nil, errNoManagedPool
	}
	cluster, err := s.Cluster(ctx, ref)
	if err != nil {
		return nil, err
	}
	return mask.Document(map[string]string{"context": cluster.Context, "server": cluster.Endpoint})
}

func (contextSource) Preview(context.Context, backend.Change) (backend.Preview, error) {
	return backend.Preview{}, errNoManagedPool
}

func (contextSource) Apply(context.Context, backend.Change) (backend.Receipt, error) {
	return backend.Receipt{}, errNoManagedPool
}

func (contextSource) Task(context.Context, backend.Sent) (backend.Task, error) {
	return backend.Task{}, errNoManagedPool
}
