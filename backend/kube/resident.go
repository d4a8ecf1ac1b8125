package kube

import (
	"context"

	"pooldeck/backend"
)

// Resident is the API of the pools that a cluster itself defines, whatever cloud it is in.
type Resident interface {
	backend.PoolAPI
	// Installed reports whether the cluster has such pools' definitions. It is true, with
	// an error, of definitions that cannot be read.
	Installed(ctx context.Context, client *Client) (bool, error)
	// Pools lists them, and gives up on a cluster that is silent for [SilenceLimit].
	Pools(ctx context.Context, client *Client, cluster backend.Cluster) ([]backend.Pool, error)
	// Watch tells them whenever they would differ, on the caller's goroutine, until ctx ends or they cannot be read.
	Watch(ctx context.Context, client *Client, cluster backend.Cluster, tell func([]backend.Pool)) error
}

// Connector opens the cluster that ref is in. A ref that was typed need not have its ids.
type Connector func(ctx context.Context, ref backend.Ref) (*Client, backend.Cluster, error)
