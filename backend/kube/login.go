package kube

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"k8s.io/client-go/rest"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// signInFunc gives credentials that are good now. They expire at the zero time if only a 401 will tell.
type signInFunc func(context.Context) (config *rest.Config, expires time.Time, err error)

// session is one grant of credentials, ready for calls.
type session struct {
	server    *url.URL
	transport http.RoundTripper
	// user is who the cluster takes the credentials for.
	user *wire.Session[string]
}

// login is a transport that signs in again when its session ends, since a
// drain or a k9s can outlast a token or a certificate.
type login struct {
	signIn     signInFunc
	connection backend.Connection
	session    *wire.Session[session]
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
		again.Body, err = request.GetBody()
		if err != nil {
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
		l.session.Drop(used)
	}
	return response, err
}

func (l *login) current(ctx context.Context) (*session, error) {
	hadTurn := false
	held, err := l.session.Get(ctx, func(ctx context.Context) (*session, time.Time, error) {
		hadTurn = true
		config, expires, err := l.signIn(ctx)
		if err != nil {
			return nil, expires, err
		}
		opened, err := l.open(rest.CopyConfig(config))
		return opened, expires, unusableLogin(err)
	})
	if err != nil && !hadTurn {
		return nil, backend.Errorf(backend.KindUnreachable, "the login to Kubernetes did not finish in time").WithRemedy("try again")
	}
	return held, err
}

func (l *login) open(config *rest.Config) (*session, error) {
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
	return &session{server: server, transport: transport, user: wire.NewSession[string]()}, err
}

func unusableLogin(err error) error {
	if err == nil {
		return nil
	}
	return backend.Errorf(backend.KindLogin, "the Kubernetes login cannot be used: %v", err).
		WithRemedy("get a new kubeconfig for this cluster from its cloud")
}
