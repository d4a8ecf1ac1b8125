package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"pooldeck/backend"
)

// Limits on what a cloud may send, each far above real use.
const (
	MaxReplyBytes = 64 << 20
	CallTimeout   = 30 * time.Second
)

const dialTimeout = 10 * time.Second

var errReplyTooLarge = fmt.Errorf("the reply is larger than the limit of %d MiB", MaxReplyBytes>>20)

// notSent marks a failure that came before any byte of the request left.
type notSent struct{ error }

func (e notSent) Unwrap() error { return e.error }

var network = Network()

// Network makes a transport with our limits on dialling, for a caller that must set more.
func Network() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout: dialTimeout,
		IdleConnTimeout:     50 * time.Second,
		MaxIdleConnsPerHost: 64,
	}
}

// Transport makes single calls: it waits at the gate, allows [CallTimeout],
// reads the whole reply within [MaxReplyBytes], and refuses any address but
// the connection's endpoint, if it has one. It is not for watches.
func Transport(conn backend.Connection, gate *Gate) http.RoundTripper {
	t := &transport{endpoint: conn.Endpoint, gate: gate, next: conn.Transport}
	if t.next == nil {
		t.next = network
	}
	return t
}

// Client is an HTTP client over [Transport] that follows no redirect.
func Client(conn backend.Connection, gate *Gate) *http.Client {
	return &http.Client{
		Transport:     Transport(conn, gate),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// Reply is a whole answer, of any status.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Send makes one call through [Client]. Its error is from [Unanswered].
func Send(conn backend.Connection, gate *Gate, request *http.Request, write bool) (Reply, error) {
	response, err := Client(conn, gate).Do(request)
	if err != nil {
		return Reply{}, Unanswered(err, write)
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body) // the transport has it in memory
	return Reply{response.StatusCode, response.Header, body}, nil
}

type transport struct {
	endpoint string
	gate     *Gate
	next     http.RoundTripper
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !MayDial(t.endpoint, request.URL.String()) {
		return nil, notSent{fmt.Errorf("%s is not this source's endpoint", request.URL.Host)}
	}
	leave, err := t.gate.Enter(request.Context())
	if err != nil {
		return nil, notSent{err}
	}
	defer leave()

	ctx, cancel := context.WithTimeout(request.Context(), CallTimeout)
	defer cancel()
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	stream := response.Body
	defer func() { _ = stream.Close() }()
	body, err := io.ReadAll(io.LimitReader(stream, MaxReplyBytes+1))
	if err != nil {
		return nil, fmt.Errorf("the reply was cut short: %w", err)
	}
	if len(body) > MaxReplyBytes {
		return nil, errReplyTooLarge
	}
	if response.StatusCode < http.StatusBadRequest {
		t.gate.succeeded()
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// MayDial reports whether a source with the given endpoint may call address.
// A source without one may call any.
func MayDial(endpoint, address string) bool {
	if endpoint == "" {
		return true
	}
	allowed, err := url.Parse(endpoint)
	if err != nil {
		return false
	}
	asked, err := url.Parse(address)
	return err == nil && asked.Scheme == allowed.Scheme && asked.Host == allowed.Host
}

// Unanswered describes a call that got no usable answer: a network fault, a
// 5xx, or a reply that could not be read. A write is [backend.KindLost] unless
// it is certain that it never left.
func Unanswered(err error, write bool) *backend.Error {
	kind := backend.KindUnreachable
	if write && !neverSent(err) {
		kind = backend.KindLost
	}
	// The URL of a signed request can hold a session token.
	for {
		wrapped, ok := errors.AsType[*url.Error](err)
		if !ok {
			break
		}
		err = wrapped.Err
	}
	failure, ok := errors.AsType[net.Error](err)
	if errors.Is(err, context.DeadlineExceeded) || ok && failure.Timeout() {
		return backend.Errorf(kind, "no answer in time")
	}
	return backend.Errorf(kind, "%v", err)
}

// KindOfStatus is what a failure's HTTP status says by itself. A 404 alone never
// means that a pool is gone: any proxy or wrong address gives one.
func KindOfStatus(status int, write bool) backend.Kind {
	switch refused := status/100 == 4 && status != http.StatusRequestTimeout; {
	case refused:
		return cmp.Or(refusals[status], backend.KindRejected)
	case write:
		return backend.KindLost
	}
	return backend.KindUnreachable
}

var refusals = map[int]backend.Kind{
	http.StatusUnauthorized: backend.KindLogin, http.StatusForbidden: backend.KindDenied, http.StatusNotFound: backend.KindUnsupported,
	http.StatusConflict: backend.KindBusy, http.StatusTooManyRequests: backend.KindThrottled,
}

func neverSent(err error) bool {
	if _, ok := errors.AsType[notSent](err); ok {
		return true
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return true
	}
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && (failure.Op == "dial" || failure.Op == "proxyconnect")
}
