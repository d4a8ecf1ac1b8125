package kube

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// kubeconfigFiles lists the files to search, the one that wins first.
func kubeconfigFiles(options Options) []string {
	if options.Kubeconfig != "" {
		return []string{options.Kubeconfig}
	}
	if options.Connection.Endpoint != "" {
		return nil
	}
	if list := os.Getenv(clientcmd.RecommendedConfigPathEnvVar); list != "" {
		return filepath.SplitList(list)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	return []string{filepath.Join(home, clientcmd.RecommendedHomeDir, clientcmd.RecommendedFileName)}
}

func loadKubeconfig(files []string, required bool) (*clientcmdapi.Config, error) {
	rules := clientcmd.ClientConfigLoadingRules{Precedence: files}
	if required {
		rules.ExplicitPath = files[0]
	}
	config, err := rules.Load()
	if err == nil {
		return config, nil
	}
	// A parser's complaint can quote the file, and so a secret.
	cause := "is not a readable kubeconfig"
	if os.IsNotExist(err) {
		cause = "does not exist"
	}
	return nil, &backend.Error{
		Kind:    backend.KindLogin,
		Message: strings.Join(files, " or ") + " " + cause,
		Remedy:  "check it with kubectl config view, or set the source's kubeconfig: to another file",
	}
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
func matchingContext(config *clientcmdapi.Config, endpoint string) string {
	wanted := canonicalServer(endpoint)
	if wanted == "" {
		return ""
	}
	for _, name := range append([]string{config.CurrentContext}, slices.Sorted(maps.Keys(config.Contexts))...) {
		if canonicalServer(serverOf(config, name)) == wanted {
			return name
		}
	}
	return ""
}

func serverOf(config *clientcmdapi.Config, contextName string) string {
	if entry := config.Contexts[contextName]; entry != nil && config.Clusters[entry.Cluster] != nil {
		return strings.TrimSpace(config.Clusters[entry.Cluster].Server)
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

func contextSignIn(file *clientcmdapi.Config, name string, files []string, connection backend.Connection) (func(context.Context) (session, error), error) {
	server := serverOf(file, name)
	if server == "" {
		return nil, missingContext(name, files)
	}
	// client-go withholds credentials from plain HTTP. That is right, except
	// where the source's other credentials already go.
	trusted := connection.Transport != nil || connection.Endpoint != "" && wire.MayDial(connection.Endpoint, server)
	overrides := &clientcmd.ConfigOverrides{ClusterInfo: clientcmdapi.Cluster{Server: server}}
	if trusted {
		overrides.ClusterInfo.Server = strings.Replace(server, "http://", "https://", 1)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, name, overrides, nil).ClientConfig()
	if err != nil {
		return nil, unusableLogin(fmt.Errorf("context %s: %w", name, err))
	}
	config.Host = server
	return func(ctx context.Context) (session, error) {
		if config.ExecProvider == nil {
			return session{config: config}, nil
		}
		return pluginSession(ctx, config)
	}, nil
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
