package kube

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"io"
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

// Program is a command whose current context is one cluster, with what was set up for it.
type Program struct {
	*exec.Cmd
	dir   string
	proxy []io.Closer
}

// Close removes the program's kubeconfig, and stops lending it a login.
func (p *Program) Close() {
	for _, part := range p.proxy {
		_ = part.Close()
	}
	_ = os.RemoveAll(p.dir)
}

// Command prepares a program, such as k9s or a shell, whose current context is
// this cluster. The user's own current context stays as it is, and none of
// their credentials is copied. Close the program once it has ended.
func (c *Client) Command(name string, args ...string) (program *Program, err error) {
	if _, err := exec.LookPath(name); err != nil {
		return nil, &backend.Error{Kind: backend.KindUnsupported, Message: name + " is not installed", Remedy: "install it, or add it to PATH"}
	}
	program = &Program{Cmd: exec.Command(name, args...)}
	// The first file in KUBECONFIG decides the current context, and takes any change of it.
	overlay := &clientcmdapi.Config{CurrentContext: c.route.context}
	if c.route.context == "" {
		overlay, program.proxy, err = c.serveProxy()
	}
	if err == nil {
		program.dir, err = os.MkdirTemp("", "pooldeck-kube-")
	}
	files := []string{filepath.Join(program.dir, "config")}
	if err == nil {
		err = clientcmd.WriteToFile(*overlay, files[0])
	}
	if err != nil {
		program.Close()
		return nil, backend.Errorf(backend.KindUnsupported, "cannot prepare a kubeconfig for %s: %v", name, err).
			WithRemedy("check that the temporary directory is writable and a loopback port can be opened")
	}
	// A shell can change directory.
	for _, file := range c.route.files {
		if absolute, err := filepath.Abs(file); err == nil && file != "" {
			files = append(files, absolute)
		}
	}
	program.Env = append(os.Environ(), clientcmd.RecommendedConfigPathEnvVar+"="+strings.Join(files, string(filepath.ListSeparator)))
	return program, nil
}

// serveProxy lends the cloud's login, which stays in memory, to whoever holds
// the kubeconfig it returns, until its parts are closed. It speaks TLS because kubectl sends
// no token without it.
func (c *Client) serveProxy() (config *clientcmdapi.Config, parts []io.Closer, err error) {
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
	}, []io.Closer{server, listener}, nil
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
