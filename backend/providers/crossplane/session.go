package crossplane

import (
	"context"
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
	server string
	token  string
	user   *wire.Session[string]
	gate   *wire.Gate
	// calls keeps to the budget and the limits on replies; streams is for watches.
	calls, streams http.RoundTripper
}

func (c *client) signIn(ctx context.Context) (open *session, expires time.Time, err error) {
	login, _, err := c.options.context().Load(c.conn)
	if err != nil {
		return nil, expires, err
	}
	config, expires, err := login.SignIn(ctx)
	if err != nil {
		return nil, expires, err
	}
	// The token has been read. A new one is fetched after a refusal.
	config.UserAgent, config.BearerTokenFile = c.conn.UserAgent, ""
	network := c.conn.Transport
	if network == nil {
		network, err = dialer(config)
	}
	if err == nil {
		network, err = rest.HTTPWrappersForConfig(config, network)
	}
	if err != nil {
		return nil, expires, kubeauth.Unusable(c.options.Context, err)
	}
	gate := c.gates.For(c.conn, "kubernetes "+config.Host, defaultBudget)
	calls := wire.Transport(backend.Connection{Endpoint: config.Host, Transport: network}, gate)
	return &session{server: config.Host, token: config.BearerToken, user: wire.NewSession[string](), gate: gate, calls: calls, streams: network}, expires, nil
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
	network := wire.Network()
	network.TLSClientConfig, network.DisableCompression, network.ForceAttemptHTTP2 = security, config.DisableCompression, true
	// Pings tell a quiet watch from a dead one, as after a laptop's sleep.
	network.HTTP2 = &http.HTTP2Config{SendPingTimeout: 30 * time.Second}
	if config.Proxy != nil {
		network.Proxy = config.Proxy
	}
	return network, nil
}
