package kube

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

const shopServer = "https://shop.test"

const kubeconfig = `current-context: other
clusters:
- {name: shop, cluster: {server: "https://SHOP.test:443/"}}
- {name: other, cluster: {server: "http://other.test"}}
contexts:
- {name: shop, context: {cluster: shop, user: shop}}
- {name: other, context: {cluster: other, user: other}}
users:
- {name: other, user: {token: other-token}}
- {name: shop, user: %s}
`

func writeKubeconfig(t *testing.T, shopUser string) string {
	path := filepath.Join(t.TempDir(), "config")
	asNotepadSaves := "\ufeff" + strings.ReplaceAll(fmt.Sprintf(kubeconfig, shopUser), "\n", "\r\n")
	check(t, os.WriteFile(path, []byte(asNotepadSaves), 0o600))
	return path
}

// gateway grants a new token each time it is asked.
type gateway struct {
	server string
	grants int
}

func (g *gateway) KubeAccess(context.Context, backend.Cluster) (backend.KubeAccess, error) {
	g.grants++
	token := fmt.Sprint("cloud-", g.grants)
	return backend.KubeAccess{Server: g.server, Token: func(context.Context) (string, error) { return token, nil }}, nil
}

func shopAt(endpoint string) backend.Cluster {
	cluster := backend.Cluster{Endpoint: endpoint}
	cluster.Region, cluster.Cluster = "north", "shop"
	return cluster
}

// whoAmI answers with a node named for the caller's token.
func whoAmI(w http.ResponseWriter, request *http.Request) {
	token := strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Node","metadata":{"name":%q}}`, token)
}

func wantToken(t *testing.T, client *Client, token string) {
	t.Helper()
	seen, err := client.Cordoned(t.Context(), []string{"any"})
	check(t, err)
	if _, sent := seen[token]; !sent {
		t.Errorf("the server saw %v, want %s", seen, token)
	}
}

func TestHowAccessIsFound(t *testing.T) {
	file := writeKubeconfig(t, "{token: shop-token}")
	t.Setenv("KUBECONFIG", file)
	named := func(name string) map[string]string { return map[string]string{"shop": name} }
	pinned := backend.Connection{Endpoint: shopServer}
	for name, c := range map[string]struct {
		options         Options
		endpoint, cloud string
		token, refusal  string
		kind            backend.Kind
	}{
		"named context":           {options: Options{Contexts: named(" other ")}, endpoint: shopServer, token: "other-token"},
		"named with its region":   {options: Options{Contexts: map[string]string{"north/shop": "other", "shop": "shop"}}, endpoint: shopServer, token: "other-token"},
		"named in another region": {options: Options{Contexts: map[string]string{"south/shop": "other"}}, endpoint: shopServer, token: "shop-token"},
		"matching context":        {endpoint: shopServer, cloud: shopServer, token: "shop-token"},
		"cloud":                   {endpoint: "https://new.test", cloud: "https://new.test", token: "cloud-1"},
		"never the current":       {kind: backend.KindUnsupported, refusal: "contexts: {shop: CONTEXT}"},
		"misnamed context":        {options: Options{Contexts: named("shpo")}, cloud: shopServer, kind: backend.KindLogin, refusal: "shpo"},
		"missing file":            {options: Options{Kubeconfig: file + "x"}, cloud: shopServer, kind: backend.KindLogin, refusal: "does not exist"},
		"endpoint, default file":  {options: Options{Connection: pinned}, endpoint: shopServer, cloud: shopServer, token: "cloud-1"},
		"endpoint, named file":    {options: Options{Connection: pinned, Kubeconfig: file}, endpoint: shopServer, token: "shop-token"},
		"endpoint, other server":  {options: Options{Connection: pinned}, cloud: "https://new.test", kind: backend.KindUnsupported, refusal: "new.test"},
	} {
		t.Run(name, func(t *testing.T) {
			var cloud backend.KubeGateway
			if c.cloud != "" {
				cloud = &gateway{server: c.cloud}
			}
			c.options.Connection.Transport = sim.Direct(http.HandlerFunc(whoAmI))
			client, err := Connect(t.Context(), c.options, shopAt(c.endpoint), cloud)
			if c.refusal != "" {
				wantFailure(t, err, c.kind, c.refusal)
				return
			}
			check(t, err)
			wantToken(t, client, c.token)
		})
	}
}

func TestExpiredSessionIsRenewed(t *testing.T) {
	expiring := func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") == "Bearer cloud-1" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		whoAmI(w, request)
	}
	wantToken(t, connectTo(t, http.HandlerFunc(expiring)), "cloud-2")
}

func connectTo(t *testing.T, handler http.Handler) *Client {
	options := Options{Connection: backend.Connection{Endpoint: shopServer, Transport: sim.Direct(handler)}}
	client, err := Connect(t.Context(), options, shopAt(shopServer), &gateway{server: shopServer})
	check(t, err)
	return client
}

func TestLoginPlugin(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the plugin is a shell script")
	}
	connect := func(script string) (*Client, error) {
		user := fmt.Sprintf(`{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: IfAvailable, command: sh, args: [-c, %q], env: [{name: WHO, value: plugged}]}}`, script)
		options := Options{Kubeconfig: writeKubeconfig(t, user), Connection: backend.Connection{Transport: sim.Direct(http.HandlerFunc(whoAmI))}}
		return Connect(t.Context(), options, shopAt(shopServer), nil)
	}
	client, err := connect(`printf '{"status":{"token":"%s"}}' "$WHO"`)
	check(t, err)
	wantToken(t, client, "plugged")

	_, err = connect(`echo the session has expired >&2; exit 3`)
	wantFailure(t, err, backend.KindLogin, "the session has expired")
	_, err = connect(`echo bare-secret`)
	wantFailure(t, err, backend.KindLogin, "no credential")
	if strings.Contains(err.Error(), "bare-secret") {
		t.Error(err)
	}
}

// childKubeconfig prepares a command, and reads its kubeconfig as it would.
func childKubeconfig(t *testing.T, client *Client) (config clientcmd.ClientConfig, written string, cleanup func()) {
	cmd, err := client.Command(os.Args[0])
	check(t, err)
	cleanup = cmd.Close
	files := filepath.SplitList(strings.TrimPrefix(cmd.Env[len(cmd.Env)-1], "KUBECONFIG="))
	text, err := os.ReadFile(files[0])
	check(t, err)
	t.Cleanup(func() {
		cleanup()
		if _, err := os.Stat(files[0]); err == nil {
			t.Error("the kubeconfig is left behind")
		}
	})
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{Precedence: files}, nil), string(text), cleanup
}

func TestCommandSelectsTheContextWithoutCopyingIt(t *testing.T) {
	client, err := Connect(t.Context(), Options{Kubeconfig: writeKubeconfig(t, "{token: shop-token}")}, shopAt(shopServer), nil)
	check(t, err)
	child, written, _ := childKubeconfig(t, client)
	merged, err := child.RawConfig()
	check(t, err)
	if merged.CurrentContext != "shop" || merged.AuthInfos["shop"] == nil || strings.Contains(written, "shop-token") {
		t.Errorf("context %s, from:\n%s", merged.CurrentContext, written)
	}
	_, err = client.Command("no-such-program")
	wantFailure(t, err, backend.KindUnsupported, "not installed")
}

func TestCommandLendsTheCloudsLoginThroughAProxy(t *testing.T) {
	server := httptest.NewServer(http.StripPrefix("/k8s/shop", http.HandlerFunc(whoAmI)))
	defer server.Close()
	options := Options{Connection: backend.Connection{Endpoint: server.URL}}
	client, err := Connect(t.Context(), options, shopAt(""), &gateway{server: server.URL + "/k8s/shop"})
	check(t, err)
	child, written, cleanup := childKubeconfig(t, client)
	raw, err := child.RawConfig()
	check(t, err)
	config, err := clientcmd.NewDefaultClientConfig(raw, nil).ClientConfig()
	check(t, err)
	ask := func() (string, error) {
		stream, err := kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient().Get().Resource("nodes").MaxRetries(0).Stream(t.Context())
		if err != nil {
			return "", err
		}
		defer func() { _ = stream.Close() }()
		body, err := io.ReadAll(stream)
		return string(body), err
	}

	answer, err := ask()
	check(t, err)
	wantWords(t, answer, "cloud-1")
	if strings.Contains(written, "cloud-1") {
		t.Error("the cloud's token is on disk")
	}
	token := config.BearerToken
	config.BearerToken = "wrong"
	if _, err := ask(); err == nil {
		t.Error("the proxy let a wrong token through")
	}
	config.BearerToken = token
	cleanup()
	if _, err := ask(); err == nil {
		t.Error("the proxy outlived the program")
	}
}
