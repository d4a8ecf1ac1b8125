package crossplane

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
	"pooldeck/internal/textfile"
)

const maxKubeconfigBytes = 16 << 20

// Contexts lists the contexts in a kubeconfig, sorted. With an empty path it
// searches as kubectl does, and finding no file is not an error.
func Contexts(kubeconfig string) ([]string, error) {
	file, err := loadKubeconfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(file.Contexts)), nil
}

func loadKubeconfig(path string) (*api.Config, error) {
	// The rules are our own because the default ones move old files and log.
	rules := clientcmd.ClientConfigLoadingRules{
		ExplicitPath: path, Precedence: clientcmd.NewDefaultClientConfigLoadingRules().Precedence,
	}
	for _, name := range rules.GetLoadingPrecedence() {
		if _, err := textfile.Read(name, maxKubeconfigBytes); err != nil && (path != "" || !errors.Is(err, fs.ErrNotExist)) {
			return nil, loginError("check the source's kubeconfig, or KUBECONFIG", "cannot read the kubeconfig: %v", err)
		}
	}
	file, err := rules.Load()
	if err != nil {
		// The parser may quote the file, which holds secrets.
		return nil, loginError("`kubectl config view` says where", "the kubeconfig %s is not valid", strings.Join(rules.GetLoadingPrecedence(), " or "))
	}
	return file, nil
}

func loginError(remedy, format string, args ...any) *backend.Error {
	failure := backend.Errorf(backend.KindLogin, format, args...)
	failure.Remedy = remedy
	return failure
}

func (o Options) restConfig(conn backend.Connection) (*rest.Config, error) {
	file, err := loadKubeconfig(o.Kubeconfig)
	if err != nil {
		return nil, err
	}
	server, err := o.server(file, conn.Endpoint)
	if err != nil {
		return nil, err
	}
	// client-go leaves out the credentials for plain HTTP. They may go where no network carries them.
	asked := *server
	if conn.Transport != nil || isLoopback(server.Hostname()) {
		asked.Scheme = "https"
	}
	overrides := clientcmd.ConfigOverrides{ClusterInfo: api.Cluster{Server: asked.String()}}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, o.Context, &overrides, nil).ClientConfig()
	if err != nil {
		return nil, o.unusable(err)
	}
	if config.AuthProvider != nil {
		return nil, loginError("use an exec plugin, such as kubelogin", "context %q logs in with the retired auth-provider %q", o.Context, config.AuthProvider.Name)
	}
	config.Host, config.UserAgent = strings.TrimSuffix(server.String(), "/"), conn.UserAgent
	// The token has been read. A new one is fetched after a refusal.
	config.BearerToken, config.BearerTokenFile = strings.TrimSpace(config.BearerToken), ""
	return config, nil
}

func (o Options) unusable(cause error) error {
	return loginError("mend the kubeconfig", "context %q cannot be used: %s", o.Context, maskText(cause.Error()))
}

func (o Options) server(file *api.Config, endpoint string) (*url.URL, error) {
	remedy := "the kubeconfig has no contexts; check its path"
	if len(file.Contexts) > 0 {
		remedy = "set context to one of " + strings.Join(slices.Sorted(maps.Keys(file.Contexts)), ", ")
	}
	named := file.Contexts[o.Context]
	switch {
	case o.Context == "":
		return nil, loginError(remedy, "the source names no context, and the current one is never followed")
	case named == nil:
		return nil, loginError(remedy, "context %q does not exist", o.Context)
	}
	address := cmp.Or(endpoint, cmp.Or(file.Clusters[named.Cluster], &api.Cluster{}).Server)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	server, err := url.Parse(address)
	if err != nil || server.Host == "" {
		return nil, loginError("mend the kubeconfig", "cluster %q of context %q has no valid server address", named.Cluster, o.Context)
	}
	return server, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// login leaves tokens and certificates out of the fingerprint: they are renewed.
func (o Options) login(conn backend.Connection) backend.Login {
	facts := []string{"crossplane", conn.Endpoint, o.Kubeconfig, o.Context}
	if file, err := loadKubeconfig(o.Kubeconfig); err == nil && file.Contexts[o.Context] != nil {
		named := file.Contexts[o.Context]
		user := cmp.Or(file.AuthInfos[named.AuthInfo], &api.AuthInfo{})
		facts = append(facts, cmp.Or(file.Clusters[named.Cluster], &api.Cluster{}).Server, named.AuthInfo, user.Username, user.Impersonate)
		facts = append(facts, user.ImpersonateGroups...)
		if user.Exec != nil {
			facts = slices.Concat(facts, []string{user.Exec.Command, pluginVariable(user.Exec, "AWS_PROFILE")}, user.Exec.Args)
		}
	}
	return backend.Login{Label: "context " + cmp.Or(o.Context, "(not named)"), Fingerprint: wire.Fingerprint(facts...)}
}
