//go:build integration

// Package kubetest runs a real etcd and kube-apiserver on loopback for tests.
// No controller, scheduler or kubelet runs until a test asks for it.
package kubetest

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

const loopback = "127.0.0.1"

// Server is a running Kubernetes API.
type Server struct {
	// Config logs in as an administrator.
	Config *rest.Config
	// Kubeconfig is the path of a file with the contexts "admin" and "nobody".
	// The user "nobody" has no rights until a test binds a role to it.
	Kubeconfig string
}

// Start returns once the API is ready, and stops it when the test ends.
// It fails the test if etcd or kube-apiserver is not on PATH.
func Start(t testing.TB) *Server {
	t.Helper()
	dir := t.TempDir()
	ports := freePorts(t, 3)
	store, peer := "http://"+loopback+":"+ports[0], "http://"+loopback+":"+ports[1]
	etcd := run(t, dir, "etcd", "--data-dir="+filepath.Join(dir, "data"),
		"--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	check(t, err)
	tokens := map[string]string{"admin": rand.Text(), "nobody": rand.Text()}
	users := fmt.Sprintf("%s,admin,1,system:masters\n%s,nobody,2\n", tokens["admin"], tokens["nobody"])
	signer := write(t, dir, "accounts.key", signingKey(t))
	apiserver := run(t, dir, "kube-apiserver", "--etcd-servers="+store,
		"--bind-address="+loopback, "--advertise-address="+loopback, "--secure-port="+ports[2],
		// The reconciler refuses to publish a loopback address.
		"--endpoint-reconciler-type=none",
		"--tls-cert-file="+write(t, dir, "serving.crt", certificate),
		"--tls-private-key-file="+write(t, dir, "serving.key", key),
		"--token-auth-file="+write(t, dir, "tokens.csv", []byte(users)), "--authorization-mode=RBAC",
		"--service-account-key-file="+signer, "--service-account-signing-key-file="+signer,
		"--service-account-issuer=https://"+loopback, "--service-cluster-ip-range=10.0.0.0/24",
		// No controller makes the accounts that pods need, or lifts the taint put on new nodes.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition")

	server := &Server{
		Config: &rest.Config{
			Host: "https://" + loopback + ":" + ports[2], BearerToken: tokens["admin"],
			TLSClientConfig: rest.TLSClientConfig{CAData: certificate}, QPS: -1,
		},
		Kubeconfig: filepath.Join(dir, "kubeconfig"),
	}
	check(t, clientcmd.WriteToFile(server.logins(tokens), server.Kubeconfig))
	await(t, "the API server to be ready", server.ready, etcd, apiserver)
	return server
}

func (s *Server) logins(tokens map[string]string) api.Config {
	config := api.NewConfig()
	config.Clusters["test"] = &api.Cluster{Server: s.Config.Host, CertificateAuthorityData: s.Config.CAData}
	for user, token := range tokens {
		config.AuthInfos[user] = &api.AuthInfo{Token: token}
		config.Contexts[user] = &api.Context{Cluster: "test", AuthInfo: user}
	}
	return *config
}

func (s *Server) ready(ctx context.Context) error {
	client, err := discovery.NewDiscoveryClientForConfig(s.Config)
	if err != nil {
		return err
	}
	// The default namespace is made a moment after the server says it is ready.
	for _, path := range []string{"/readyz", "/api/v1/namespaces/default"} {
		if body, err := client.RESTClient().Get().AbsPath(path).DoRaw(ctx); err != nil {
			return fmt.Errorf("%w: %s", err, bytes.TrimSpace(body))
		}
	}
	return nil
}

// freePorts holds every port until all are chosen, so that they differ.
func freePorts(t testing.TB, count int) []string {
	ports := make([]string, count)
	for i := range ports {
		listener, err := net.Listen("tcp", loopback+":0")
		check(t, err)
		defer func() { _ = listener.Close() }()
		_, ports[i], err = net.SplitHostPort(listener.Addr().String())
		check(t, err)
	}
	return ports
}

func signingKey(t testing.TB) []byte {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
}

func write(t testing.TB, dir, name string, data []byte) string {
	path := filepath.Join(dir, name)
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
