package crossplane

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/internal/wire"
)

// client calls the Kubernetes API. It decodes replies into the few fields that
// are needed, and never repeats a write, as client-go's would after Retry-After.
type client struct {
	conn    backend.Connection
	options Options
	current atomic.Pointer[session]

	opening turn
	gate    *wire.Gate // guarded by opening
}

func newClient(conn backend.Connection, options Options) *client {
	options.Context = strings.TrimSpace(options.Context)
	return &client{conn: conn, options: options, opening: newTurn()}
}

type call struct {
	method, path string
	query        url.Values
	body         any
}

func (c call) writes() bool { return c.method != http.MethodGet }

// reply is a body that can tell whether it came from a Kubernetes API.
type reply interface{ genuine() bool }

var errNotKubernetes = errors.New("the reply is not from a Kubernetes API; a proxy may be in the way")

// get reads path into a new T, trying again after passing faults.
func get[T any, R interface {
	*T
	reply
}](ctx context.Context, c *client, path string, query url.Values) (*T, error) {
	return wire.Read(ctx, func() (*T, error) {
		into := new(T)
		_, err := c.do(ctx, call{method: http.MethodGet, path: path, query: query}, R(into))
		return into, err
	})
}

func (c *client) do(ctx context.Context, asked call, into reply) (requestID string, err error) {
	response, err := c.send(ctx, asked)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	if json.NewDecoder(response.Body).Decode(into) != nil || !into.genuine() {
		return "", wire.Unanswered(errNotKubernetes, asked.writes())
	}
	return response.Header.Get(requestIDHeader), nil
}

// send returns only a successful response.
func (c *client) send(ctx context.Context, asked call) (*http.Response, error) {
	open, err := c.session(ctx)
	if err != nil {
		return nil, err
	}
	request, err := asked.request(ctx, open.server)
	if err != nil {
		return nil, backend.Errorf(backend.KindRejected, "the request cannot be made: %v", err)
	}
	transport := open.calls
	if asked.query.Has("watch") {
		transport = open.streams
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		// The kubeconfig may have been given a new address or authority.
		if ctx.Err() == nil {
			c.current.CompareAndSwap(open, nil)
		}
		return nil, wire.Unanswered(err, asked.writes())
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, c.refused(open, asked, response)
}

func (c call) request(ctx context.Context, server string) (*http.Request, error) {
	var body []byte
	if c.body != nil {
		var err error
		if body, err = json.Marshal(c.body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, c.method, server+c.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = c.query.Encode()
	request.Header.Set("Accept", "application/json")
	if c.method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/json-patch+json")
	} else if c.writes() {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, nil
}

const (
	requestIDHeader = "Audit-Id"
	maxStatusBytes  = 64 << 10
	codeNotServed   = "NotServed"
)

// apiStatus is how the API explains a failure.
type apiStatus struct {
	Kind    string `json:"kind"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Code    int    `json:"code"`
	Details struct {
		Name string `json:"name"`
	} `json:"details"`
}

func (c *client) refused(open *session, asked call, response *http.Response) error {
	var status apiStatus
	_ = json.NewDecoder(io.LimitReader(response.Body, maxStatusBytes)).Decode(&status)
	status.Code = response.StatusCode
	status.Message = mask.Text(status.Message, open.token)
	failure := status.failure(asked.writes())
	failure.RequestID = response.Header.Get(requestIDHeader)
	switch failure.Kind {
	case backend.KindLogin:
		failure.Message = fmt.Sprintf("the cluster refused the credentials of context %q", c.options.Context)
		c.current.CompareAndSwap(open, nil)
	case backend.KindThrottled:
		open.gate.Throttled()
	}
	return failure
}

func (s apiStatus) failure(write bool) *backend.Error {
	message := cmp.Or(s.Message, fmt.Sprintf("the API answered %d %s", s.Code, http.StatusText(s.Code)))
	failure := &backend.Error{Kind: backend.KindRejected, Code: s.Reason, Message: message}
	switch {
	case s.Code == http.StatusUnauthorized, s.Code == http.StatusForbidden && strings.Contains(message, "system:anonymous"):
		failure.Kind, failure.Remedy = backend.KindLogin, "log in again, or renew them in the kubeconfig"
	case s.Code == http.StatusForbidden && !strings.Contains(message, "denied"):
		// Admission control also answers 403, saying that it "denied" the request.
		failure.Kind, failure.Remedy = backend.KindDenied, "ask for a role that allows it"
	case s.Code == http.StatusNotFound && s.Details.Name != "":
		failure.Kind = backend.KindNotFound
	case s.Code == http.StatusNotFound:
		// This is about the path, and does not prove that an object is gone.
		failure.Kind, failure.Code, failure.Remedy = backend.KindUnsupported, codeNotServed, "check the server's address, and that the Crossplane provider is installed"
	case s.Code == http.StatusConflict && s.Reason != "AlreadyExists":
		failure.Kind = backend.KindBusy
	case s.Code == http.StatusTooManyRequests:
		failure.Kind = backend.KindThrottled
	case s.Code/100 != 4, s.Code == http.StatusRequestTimeout, s.Code == http.StatusGone && !write:
		failure.Kind = wire.Unanswered(failure, write).Kind
	}
	return failure
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*backend.Error](err); ok {
		return failure.Code
	}
	return ""
}

func abandoned(ctx context.Context) error { return wire.Unanswered(ctx.Err(), false) }
