package karpenter

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"

	"pooldeck/backend"
	"pooldeck/backend/kube"
)

// signalsLast spares the events, which an API server does not cache, from each look at each write.
const signalsLast = 5 * time.Second

type resident struct {
	connect kube.Connector

	mu     sync.Mutex
	recent map[backend.Ref]*recentSignals
}

type recentSignals struct {
	at time.Time
	// read is closed once signals is set.
	read chan struct{}
	signals
}

var _ interface {
	backend.RecordKeeper
	backend.Stepper
	backend.Historian
	backend.NodeLister
	backend.Exporter
} = (*resident)(nil)

// Resident makes the API of the NodePools in one source's clusters.
func Resident(connect kube.Connector) kube.Resident {
	return &resident{connect: connect, recent: map[backend.Ref]*recentSignals{}}
}

func (*resident) Installed(ctx context.Context, client *kube.Client) (bool, error) {
	versions, err := client.Versions(ctx, group)
	if len(versions) > 0 && !slices.Contains(versions, version) {
		return true, backend.Errorf(backend.KindRejected, "the cluster serves %s only as %s", group, strings.Join(versions, " and ")).
			WithRemedy("pooldeck needs Karpenter 1.0 or later")
	}
	return len(versions) > 0, err
}

// place is a pool's name in a cluster that has been connected to.
type place struct {
	*kube.Client
	cluster backend.Cluster
	name    string
}

func (r *resident) find(ctx context.Context, ref backend.Ref) (place, error) {
	if name := ref.Name(); len(validation.IsDNS1123Subdomain(name)) > 0 {
		return place{}, backend.Errorf(backend.KindNotFound, "no NodePool can be called %.80q", name)
	}
	client, cluster, err := r.connect(ctx, ref)
	return place{client, cluster, ref.Name()}, err
}

func (p place) whole(ctx context.Context) (*unstructured.Unstructured, error) {
	return kube.Read(ctx, p.Client, "read NodePool "+p.name, func(api dynamic.Interface) (*unstructured.Unstructured, error) {
		return api.Resource(nodePools).Get(ctx, p.name, metav1.GetOptions{})
	})
}

func (p place) definition(ctx context.Context) (*nodePool, error) {
	whole, err := p.whole(ctx)
	if err != nil {
		return nil, err
	}
	return kube.Decode[*nodePool](whole)
}

func (p place) claims(ctx context.Context) ([]claim, error) {
	listed, err := kube.List[*nodeClaim](ctx, p.Client, kube.Query{Resource: nodeClaims, Labels: poolLabel + "=" + p.name})
	return backend.Map(listed, func(from *nodeClaim) claim {
		kept, _ := reduceClaim(from)
		return kept
	}), err
}
