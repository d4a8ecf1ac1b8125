package app

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/descriptor"
	"pooldeck/backend/kube"
	"pooldeck/internal/config"
)

func TestAContextsTLSServerNameIsKept(t *testing.T) {
	var asked atomic.Value
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		asked.Store(request.TLS.ServerName)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	path := filepath.Join(t.TempDir(), "config")
	kubeconfig := fmt.Appendf(nil, `{clusters: [{name: c, cluster: {server: %q, tls-server-name: example.com, certificate-authority-data: %s}}],
		contexts: [{name: shop, context: {cluster: c, user: u}}], users: [{name: u, user: {token: t}}]}`, server.URL, authority)
	if err := os.WriteFile(path, kubeconfig, 0o600); err != nil {
		t.Fatal(err)
	}
	sources, err := Sources([]config.Source{{Name: "mgmt", Type: "crossplane", Kubeconfig: path, Values: descriptor.Values{"context": "shop"}}}, Options{})
	if err != nil {
		t.Fatal(err)
	}

	_, err = sources[0].Provider.Clusters(t.Context(), "")
	if name := asked.Swap(""); name != "example.com" {
		t.Errorf("Crossplane asked for %q: %v", name, err)
	}
	client, err := kube.Connect(t.Context(), sources[0].Kube, backend.Cluster{Endpoint: server.URL}, nil)
	if err == nil {
		_, err = client.Cordoned(t.Context(), []string{"any"})
	}
	if name := asked.Load(); name != "example.com" {
		t.Errorf("the cluster's client asked for %q: %v", name, err)
	}
}
