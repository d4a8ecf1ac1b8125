package kube

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"pooldeck/backend"
)

// Command prepares a program, such as k9s or a shell, whose current context is
// this cluster. The user's own current context stays as it is, and none of
// their credentials is copied. Call cleanup once the program has ended.
func (c *Client) Command(program string, args ...string) (cmd *exec.Cmd, cleanup func(), err error) {
	if _, err := exec.LookPath(program); err != nil {
		return nil, nil, &backend.Error{Kind: backend.KindUnsupported, Message: program + " is not installed", Remedy: "install it, or add it to PATH"}
	}
	// The first file in KUBECONFIG decides the current context, and takes any change of it.
	overlay, stop := &clientcmdapi.Config{CurrentContext: c.route.context}, func() {}
	if c.route.context == "" {
		overlay, stop, err = c.serveProxy()
		if err != nil {
			return nil, nil, cannotPrepare(program, err)
		}
	}
	dir, err := os.MkdirTemp("", "pooldeck-kube-")
	if err != nil {
		stop()
		return nil, nil, cannotPrepare(program, err)
	}
	cleanup = func() {
		stop()
		_ = os.RemoveAll(dir)
	}
	files := []string{filepath.Join(dir, "config")}
	if err := clientcmd.WriteToFile(*overlay, files[0]); err != nil {
		cleanup()
		return nil, nil, cannotPrepare(program, err)
	}
	// A shell can change directory.
	for _, file := range c.route.files {
		if absolute, err := filepath.Abs(file); err == nil && file != "" {
			files = append(files, absolute)
		}
	}
	cmd = exec.Command(program, args...)
	cmd.Env = append(os.Environ(), clientcmd.RecommendedConfigPathEnvVar+"="+strings.Join(files, string(filepath.ListSeparator)))
	return cmd, cleanup, nil
}

func cannotPrepare(program string, err error) *backend.Error {
	return backend.Errorf(backend.KindUnsupported, "cannot prepare a kubeconfig for %s: %v", program, err).
		WithRemedy("check that the temporary directory is writable and a loopback port can be opened")
}

// serveProxy lends the cloud's login, which stays in memory, to whoever holds
// the kubeconfig it returns, until stop. It speaks TLS because kubectl sends
// no token without it.
func (c *Client) serveProxy() (config *clientcmdapi.Config, stop func(), err error) {
	const loopback = "127.0.0.1"
	certificate, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return nil, nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, nil, err
	}
	listener, err := tls.Listen("tcp", net.JoinHostPort(loopback, "0"), &tls.Config{Certificates: []tls.Certificate{pair}})
	if err != nil {
		return nil, nil, err
	}
	token := rand.Text()
	server := &http.Server{
		Handler:           c.proxy(token),
		ReadHeaderTimeout: 10 * time.Second,
		ErrorLog:          slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	go func() { _ = server.Serve(listener) }()

	name := c.route.cluster
	return &clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: "https://" + listener.Addr().String(), CertificateAuthorityData: certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
	}, func() { _ = server.Close(); _ = listener.Close() }, nil
}

func (c *Client) proxy(token string) http.Handler {
	forward := &httputil.ReverseProxy{
		Transport: c.login,
		ErrorLog:  slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(c.server)
			request.Out.Header.Del("Authorization")
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, backend.Printable(c.failure("reach the cluster", err, false).Error()), http.StatusBadGateway)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
			return
		}
		forward.ServeHTTP(w, request)
	})
}
