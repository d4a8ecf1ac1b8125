package kube

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"pooldeck/backend"
)

// session is one grant of credentials.
type session struct {
	config  *rest.Config
	expires time.Time // zero if only a 401 will tell
}

// link is a session ready for calls.
type link struct {
	server    *url.URL
	transport http.RoundTripper
	expires   time.Time
}

// login is a transport that signs in again when its session ends, since a
// drain or a k9s can outlast a token or a certificate.
type login struct {
	signIn     func(context.Context) (session, error)
	connection backend.Connection
	// turn lets one caller sign in while the others wait, or give up.
	turn chan struct{}
	link atomic.Pointer[link]
}

func newLogin(way route, connection backend.Connection) *login {
	return &login{signIn: way.signIn, connection: connection, turn: make(chan struct{}, 1)}
}

func (l *login) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.send(request)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	// A call that was refused at the door did nothing, and is safe to repeat.
	again := request.Clone(request.Context())
	if request.Body != nil && request.Body != http.NoBody {
		if request.GetBody == nil {
			return response, nil
		}
		if again.Body, err = request.GetBody(); err != nil {
			return response, nil
		}
	}
	_ = response.Body.Close()
	return l.send(again)
}

func (l *login) send(request *http.Request) (*http.Response, error) {
	used, err := l.current(request.Context())
	if err != nil {
		return nil, err
	}
	response, err := used.transport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		l.link.CompareAndSwap(used, nil)
	}
	return response, err
}

func (l *login) current(ctx context.Context) (*link, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, &backend.Error{Kind: backend.KindUnreachable, Message: "the login to Kubernetes did not finish in time", Remedy: "try again"}
	}
	if held := l.link.Load(); held != nil && (held.expires.IsZero() || time.Now().Before(held.expires)) {
		return held, nil
	}
	granted, err := l.signIn(ctx)
	if err != nil {
		return nil, err
	}
	fresh, err := l.open(granted)
	if err != nil {
		return nil, unusableLogin(err)
	}
	l.link.Store(fresh)
	return fresh, nil
}

func (l *login) open(granted session) (*link, error) {
	config := rest.CopyConfig(granted.config)
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	config.UserAgent = l.connection.UserAgent
	// The upgrades behind exec and port-forward do not pass over HTTP/2.
	config.NextProtos = []string{"http/1.1"}
	config.Transport = l.connection.Transport
	if config.Transport != nil || server.Scheme == "http" {
		config.TLSClientConfig = rest.TLSClientConfig{}
	}
	// Given the files' names, client-go would watch them in goroutines that never end.
	if err := rest.LoadTLSFiles(config); err != nil {
		return nil, err
	}
	config.CAFile, config.CertFile, config.KeyFile = "", "", ""
	transport, err := rest.TransportFor(config)
	return &link{server: server, transport: transport, expires: granted.expires}, err
}

func unusableLogin(err error) *backend.Error {
	return &backend.Error{
		Kind:    backend.KindLogin,
		Message: fmt.Sprintf("the Kubernetes login cannot be used: %v", err),
		Remedy:  "get a new kubeconfig for this cluster from its cloud",
	}
}
