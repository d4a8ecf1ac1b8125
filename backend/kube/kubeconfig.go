package kube

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/internal/kubeauth"
	"pooldeck/backend/internal/wire"
)

// loadKubeconfig leaves the user's default alone where the source has an endpoint.
func loadKubeconfig(options Options) (*kubeauth.Kubeconfig, error) {
	if options.Kubeconfig == "" && options.Connection.Endpoint != "" {
		return kubeauth.None(), nil
	}
	return kubeauth.Load(options.Kubeconfig)
}

func namedContext(contexts map[string]string, cluster backend.Cluster) string {
	if name, ok := contexts[cluster.Cluster]; ok {
		return strings.TrimSpace(name)
	}
	// Letter case is not forgiven here: two clusters can differ by it alone.
	return strings.TrimSpace(contexts[cluster.ClusterID])
}

// matchingContext picks a context whose server is endpoint. Among several, the
// current one is the identity that the user last chose.
func matchingContext(config *kubeauth.Kubeconfig, endpoint string) string {
	wanted := canonicalServer(endpoint)
	if wanted == "" {
		return ""
	}
	for _, name := range append([]string{config.CurrentContext}, slices.Sorted(maps.Keys(config.Contexts))...) {
		if canonicalServer(config.Server(name)) == wanted {
			return name
		}
	}
	return ""
}

// canonicalServer is the same for every spelling of an address, and empty for
// what is not one.
func canonicalServer(address string) string {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return ""
	}
	port := cmp.Or(parsed.Port(), map[string]string{"http": "80", "https": "443"}[parsed.Scheme])
	return parsed.Scheme + "://" + strings.ToLower(parsed.Hostname()) + ":" + port + strings.TrimRight(parsed.Path, "/")
}

func contextRoute(file *kubeauth.Kubeconfig, name string, cluster backend.Cluster, connection backend.Connection) (route, error) {
	server := file.Server(name)
	if server == "" {
		return route{}, missingContext(name, file.Files)
	}
	// Credentials may go in plain HTTP where the source's others already do.
	trusted := connection.Transport != nil || connection.Endpoint != "" && wire.MayDial(connection.Endpoint, server)
	login, err := file.Login(name, server, trusted)
	if err != nil {
		return route{}, err
	}
	proven := cluster.Endpoint != "" && canonicalServer(server) == canonicalServer(cluster.Endpoint)
	return route{cluster: cluster.Cluster, context: name, files: file.Files, proven: proven, signIn: func(ctx context.Context) (granted session, err error) {
		granted.config, granted.expires, err = login.SignIn(ctx)
		return granted, err
	}}, nil
}

func missingContext(name string, files []string) *backend.Error {
	if len(files) == 0 {
		return &backend.Error{
			Kind:    backend.KindLogin,
			Message: fmt.Sprintf("context %s is named, but this source does not read the default kubeconfig", name),
			Remedy:  "set the source's kubeconfig: to the file that has it",
		}
	}
	return &backend.Error{
		Kind:    backend.KindLogin,
		Message: fmt.Sprintf("there is no context %s with a server in %s", name, strings.Join(files, " or ")),
		Remedy:  "correct the source's contexts: to a name from kubectl config get-contexts",
	}
}
