package crossplane

import (
	"context"
	"net"
	"net/http"
	"time"

	"k8s.io/client-go/rest"

	"pooldeck/backend"
	"pooldeck/backend/internal/kubeauth"
	"pooldeck/backend/internal/wire"
)

var defaultBudget = backend.Budget{InFlight: 16, PerSecond: 50, Burst: 100}

// session is one reading of the kubeconfig. It is dropped when its credentials
// expire or are refused.
type session struct {
	server  string
	token   string
	expires time.Time
	gate    *wire.Gate
	// calls keeps to the budget and the limits on replies; streams is for watches.
	calls, streams http.RoundTripper
}

func (c *client) session(ctx context.Context) (*session, error) {
	if err := c.opening.take(ctx); err != nil {
		return nil, err
	}
	defer c.opening.release()
	if open := c.current.Load(); open != nil && (open.expires.IsZero() || time.Now().Before(open.expires)) {
		return open, nil
	}
	open, err := c.open(ctx)
	c.current.Store(open)
	return open, err
}

func (c *client) open(ctx context.Context) (*session, error) {
	login, err := c.options.load(c.conn)
	if err != nil {
		return nil, err
	}
	config, expires, err := login.SignIn(ctx)
	if err != nil {
		return nil, err
	}
	// The token has been read. A new one is fetched after a refusal.
	config.UserAgent, config.BearerTokenFile = c.conn.UserAgent, ""
	open := &session{server: config.Host, token: config.BearerToken, expires: expires}

	network := c.conn.Transport
	if network == nil {
		if network, err = dialer(config); err != nil {
			return nil, kubeauth.Unusable(c.options.Context, err)
		}
	}
	if open.streams, err = rest.HTTPWrappersForConfig(config, network); err != nil {
		return nil, kubeauth.Unusable(c.options.Context, err)
	}
	if c.gate == nil {
		c.gate = wire.SharedGate(c.conn, "kubernetes "+config.Host, defaultBudget)
	}
	open.gate = c.gate
	open.calls = wire.Transport(backend.Connection{Endpoint: config.Host, Transport: open.streams}, c.gate)
	return open, nil
}

// dialer stands in for client-go's transport, which reloads files in
// goroutines that log and never end.
func dialer(config *rest.Config) (http.RoundTripper, error) {
	if err := rest.LoadTLSFiles(config); err != nil {
		return nil, err
	}
	security, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	proxy := config.Proxy
	if proxy == nil {
		proxy = http.ProxyFromEnvironment
	}
	return &http.Transport{
		Proxy:               proxy,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     security,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     50 * time.Second,
		MaxIdleConnsPerHost: defaultBudget.InFlight,
		DisableCompression:  config.DisableCompression,
		ForceAttemptHTTP2:   true,
		// Pings tell a quiet watch from a dead one, as after a laptop's sleep.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}, nil
}
