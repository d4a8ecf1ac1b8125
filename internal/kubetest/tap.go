//go:build integration

package kubetest

import (
	"bytes"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Call is one request to the API.
type Call struct {
	Method, Path, Body string
	Query              url.Values
}

func (c Call) String() string {
	return strings.TrimSpace(c.Method + " " + c.Path + "?" + c.Query.Encode() + " " + c.Body)
}

// Writes reports whether the call could change something.
func (c Call) Writes() bool {
	return c.Method != http.MethodGet && !c.Query.Has("dryRun") && !strings.HasSuffix(c.Path, "reviews")
}

// Watches reports whether the call opens a watch.
func (c Call) Watches() bool { return c.Query.Get("watch") == "true" }

// Tap is a way into the server that notes every call, and changes none.
type Tap struct {
	// Kubeconfig has the server's own contexts.
	Kubeconfig string

	mu     sync.Mutex
	calls  []Call
	before func(Call)
}

// Tap opens one, until the test ends.
func (s *Server) Tap(t testing.TB) *Tap {
	t.Helper()
	target, err := url.Parse(s.Config.Host)
	check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(rest.AnonymousClientConfig(s.Config))
	check(t, err)

	tap := &Tap{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		tap.note(Call{Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Body: string(body)})
		proxy.ServeHTTP(w, r)
	}))
	front.EnableHTTP2, front.Config.ErrorLog = true, proxy.ErrorLog
	front.StartTLS()
	t.Cleanup(func() {
		front.CloseClientConnections()
		front.Close()
	})

	logins, err := clientcmd.LoadFromFile(s.Kubeconfig)
	check(t, err)
	for _, cluster := range logins.Clusters {
		cluster.Server = front.URL
		cluster.CertificateAuthorityData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	}
	check(t, clientcmd.WriteToFile(*logins, tap.Kubeconfig))
	return tap
}

func (t *Tap) note(call Call) {
	t.mu.Lock()
	t.calls = append(t.calls, call)
	before := t.before
	t.mu.Unlock()
	if before != nil {
		before(call)
	}
}

// Before has each call wait for act, in which a test can get in ahead of it.
func (t *Tap) Before(act func(Call)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.before = act
}

// Take returns the calls made since it was last called.
func (t *Tap) Take() (calls []Call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	calls, t.calls = t.calls, nil
	return calls
}

// TakeWrites is Take, less the calls that only read.
func (t *Tap) TakeWrites() []Call {
	return slices.DeleteFunc(t.Take(), func(call Call) bool { return !call.Writes() })
}
