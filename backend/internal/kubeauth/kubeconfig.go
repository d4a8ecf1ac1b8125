// Package kubeauth turns a kubeconfig context into credentials, without the
// logging, the file migration and the use of the terminal that client-go adds.
package kubeauth

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/textfile"
)

const maxFileBytes = 16 << 20

// Kubeconfig is the files that were searched, merged.
type Kubeconfig struct {
	*api.Config
	// Files starts with the one that wins.
	Files []string
	// named is the path that was asked for, if any.
	named string
}

// None is a kubeconfig for which no file was searched.
func None() *Kubeconfig { return &Kubeconfig{Config: api.NewConfig()} }

// Load reads the file at path. With an empty path it searches as kubectl does,
// and finding no file is not an error.
func Load(path string) (*Kubeconfig, error) {
	k := &Kubeconfig{Files: searchPath(path), named: path}
	for _, name := range k.Files {
		_, err := textfile.Read(name, maxFileBytes)
		if missing := errors.Is(err, fs.ErrNotExist); missing && path != "" {
			return nil, LoginError("correct the source's kubeconfig", "the kubeconfig %s does not exist", name)
		} else if err != nil && !missing {
			return nil, LoginError("check the source's kubeconfig, or KUBECONFIG", "cannot read the kubeconfig: %v", err)
		}
	}
	var err error
	k.Config, err = (&clientcmd.ClientConfigLoadingRules{Precedence: k.Files}).Load()
	if err != nil {
		// The parser may quote the file, which holds secrets.
		return nil, LoginError("run `kubectl config view` to see where", "the kubeconfig %s is not valid", strings.Join(k.Files, " or "))
	}
	return k, nil
}

func searchPath(path string) []string {
	if path != "" {
		return []string{path}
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

// Server is the address in a context, with its scheme, or "".
func (k *Kubeconfig) Server(context string) string {
	entry := k.Contexts[context]
	if entry == nil || k.Clusters[entry.Cluster] == nil {
		return ""
	}
	address := strings.TrimSpace(k.Clusters[entry.Cluster].Server)
	if address != "" && !strings.Contains(address, "://") {
		return "https://" + address
	}
	return address
}

// Login is how a context gets into a server.
type Login struct {
	config  *rest.Config
	context string
	// path is the kubeconfig that kubectl would have to be told of.
	path string
}

// Login prepares a context's credentials for server. client-go withholds them
// from plain HTTP, which trusted overrules.
func (k *Kubeconfig) Login(context, server string, trusted bool) (*Login, error) {
	overrides := clientcmd.ConfigOverrides{ClusterInfo: api.Cluster{Server: server}}
	// Overriding the server clears its name, even when the address is the same.
	if entry := k.Contexts[context]; entry != nil && k.Clusters[entry.Cluster] != nil {
		overrides.ClusterInfo.TLSServerName = strings.TrimSpace(k.Clusters[entry.Cluster].TLSServerName)
	}
	if trusted {
		overrides.ClusterInfo.Server = strings.Replace(server, "http://", "https://", 1)
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*k.Config, context, &overrides, nil).ClientConfig()
	if err != nil {
		return nil, Unusable(context, err)
	}
	if config.AuthProvider != nil {
		return nil, LoginError("use an exec plugin, such as kubelogin", "context %q logs in with the retired auth-provider %q", context, config.AuthProvider.Name)
	}
	config.Host, config.BearerToken = strings.TrimSuffix(server, "/"), strings.TrimSpace(config.BearerToken)
	// As in kubectl, a plugin is run only for want of other credentials.
	if config.BearerToken+config.Username+config.CertFile+string(config.CertData) != "" {
		config.ExecProvider = nil
	}
	return &Login{config: config, context: context, path: k.named}, nil
}

// Server is the address that the login is for.
func (l *Login) Server() string { return mask.Text(l.config.Host) }

// LoginError is a failure of [backend.KindLogin].
func LoginError(remedy, format string, args ...any) *backend.Error {
	return backend.Errorf(backend.KindLogin, format, args...).WithRemedy(remedy)
}

// Unusable blames a context for cause.
func Unusable(context string, cause error) *backend.Error {
	return LoginError("correct it in the kubeconfig", "context %q cannot be used: %s", context, mask.Text(cause.Error()))
}
