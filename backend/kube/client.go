package kube

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// client-go logs to stderr, where the console draws. Its logger can only be
// set safely before any goroutine uses it.
func init() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) }

var callBudget = backend.Budget{InFlight: 16, PerSecond: 100, Burst: 200}

// Options say how a source reaches its clusters.
type Options struct {
	Connection backend.Connection
	// Kubeconfig is a file to search in place of the user's default.
	Kubeconfig string
	// Contexts maps a cluster's name to its kubeconfig context.
	Contexts map[string]string
}

// Client is a way into one cluster. Its methods are safe to call at once, and
// fail with a [*backend.Error].
type Client struct {
	route  route
	server *url.URL
	login  http.RoundTripper
	// api is made when first needed: most clusters are only ever listed and watched.
	api func() kubernetes.Interface
	// core makes single calls, and streams watches, whose replies never end.
	core, streams rest.Interface
}

// route is how a cluster is reached.
type route struct {
	cluster string
	// context and files are empty for a route through the cloud.
	context string
	files   []string
	// proven is true unless only the config says that it leads to this cluster.
	proven bool
	// signIn gives credentials that are good now.
	signIn func(context.Context) (session, error)
}

// Connect finds a way into a cluster: the context that options name for it,
// else a context whose server is its endpoint, else gateway, which may be nil.
// A way that is found and fails never gives way to another identity.
func Connect(ctx context.Context, options Options, cluster backend.Cluster, gateway backend.KubeGateway) (*Client, error) {
	way, err := findRoute(options, cluster, gateway)
	if err != nil {
		return nil, err
	}
	login := newLogin(way, options.Connection)
	first, err := login.current(ctx)
	if err != nil {
		return nil, err
	}
	client := &Client{route: way, server: first.server, login: login}
	pinned := backend.Connection{Endpoint: first.server.String(), Transport: singleTry{listening{login}}}
	config := &rest.Config{
		Host:           first.server.String(),
		QPS:            -1, // the gate paces calls
		WarningHandler: rest.NoWarnings{},
		ContentConfig: rest.ContentConfig{
			ContentType:        runtime.ContentTypeJSON,
			AcceptContentTypes: runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON,
		},
	}
	calls := wire.Client(pinned, wire.NewGate(backend.Budget{}, callBudget))
	core, err := corev1client.NewForConfigAndClient(config, calls)
	if err != nil {
		return nil, unusableLogin(err)
	}
	streams, err := corev1client.NewForConfigAndClient(config, &http.Client{Transport: pinned.Transport, CheckRedirect: calls.CheckRedirect})
	if err != nil {
		return nil, unusableLogin(err)
	}
	client.core, client.streams = core.RESTClient(), streams.RESTClient()
	client.api = sync.OnceValue(func() kubernetes.Interface {
		all, _ := kubernetes.NewForConfigAndClient(config, calls) // the same config has just been accepted
		return all
	})
	return client, nil
}

// Via says how the client got in, as a phrase to follow "through".
func (c *Client) Via() string {
	if c.route.context == "" {
		return "the cloud's login"
	}
	return "kubeconfig context " + c.route.context
}

// Proven reports whether the client reached the cluster's own address. A context
// that is named for a cluster may go through a tunnel, or to another cluster.
func (c *Client) Proven() bool { return c.route.proven }

func findRoute(options Options, cluster backend.Cluster, gateway backend.KubeGateway) (route, error) {
	config, unread := loadKubeconfig(options)
	name := namedContext(options.Contexts, cluster)
	// A broken file that nobody asked for should not bar the way through the cloud.
	if unread != nil && (name != "" || options.Kubeconfig != "" || gateway == nil) {
		return route{}, unread
	}
	if name == "" && unread == nil {
		name = matchingContext(config, cluster.Endpoint)
	}
	switch {
	case name != "":
		return contextRoute(config, name, cluster, options.Connection)
	case gateway != nil:
		return route{cluster: cluster.Cluster, proven: true, signIn: cloudSignIn(gateway, cluster, options.Connection)}, nil
	}
	return route{}, &backend.Error{
		Kind:    backend.KindUnsupported,
		Message: fmt.Sprintf("no kubeconfig context points at cluster %s, and this source cannot log in to it", cluster.Cluster),
		Remedy:  nameAContext(cluster),
	}
}

func nameAContext(cluster backend.Cluster) string {
	return fmt.Sprintf("name a kubeconfig context in the source's config, as contexts: {%s: CONTEXT}", cluster.Cluster)
}

func cloudSignIn(gateway backend.KubeGateway, cluster backend.Cluster, connection backend.Connection) func(context.Context) (session, error) {
	return func(ctx context.Context) (session, error) {
		access, err := gateway.KubeAccess(ctx, cluster)
		if err != nil {
			return session{}, cloudRefusal(err, cluster)
		}
		if access.Server == "" {
			return session{}, cloudRefusal(errors.New("the cloud gives no address for the cluster's Kubernetes API"), cluster)
		}
		if !wire.MayDial(connection.Endpoint, access.Server) {
			return session{}, &backend.Error{
				Kind:    backend.KindUnsupported,
				Message: fmt.Sprintf("the Kubernetes API is at %s, and a source with an endpoint dials no other address", access.Server),
				Remedy:  "set kubeconfig: and " + nameAContext(cluster),
			}
		}
		config := &rest.Config{
			Host:            access.Server,
			TLSClientConfig: rest.TLSClientConfig{CAData: access.CA, CertData: access.Cert, KeyData: access.Key},
		}
		if access.Token != nil {
			config.Wrap(func(next http.RoundTripper) http.RoundTripper { return cloudToken{access.Token, cluster, next} })
		}
		return session{config: config}, nil
	}
}

// cloudRefusal keeps what the provider said, and makes sure of a remedy.
func cloudRefusal(err error, cluster backend.Cluster) *backend.Error {
	refusal := *backend.Errorf(backend.KindUnreachable, "%v", err)
	if failure, ok := errors.AsType[*backend.Error](err); ok {
		refusal = *failure
	}
	if refusal.Remedy == "" {
		refusal.Remedy = nameAContext(cluster)
	}
	return &refusal
}

type cloudToken struct {
	token   func(context.Context) (string, error)
	cluster backend.Cluster
	next    http.RoundTripper
}

func (c cloudToken) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := c.token(request.Context())
	if err != nil {
		return nil, cloudRefusal(err, c.cluster)
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	return c.next.RoundTrip(request)
}

// singleTry hides Retry-After, on which client-go would repeat a call, writes
// too, for minutes and in silence.
type singleTry struct{ next http.RoundTripper }

func (s singleTry) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	if err == nil {
		response.Header.Del("Retry-After")
	}
	return response, err
}
