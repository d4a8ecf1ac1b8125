package kubeauth

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd/api"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// Context is a source that is a kubeconfig context. The current one is never followed.
type Context struct {
	// Kubeconfig is a path. If it is empty, KUBECONFIG and ~/.kube/config are searched.
	Kubeconfig, Name string
}

// Load gives the context's login, and the files that were read. The connection's endpoint, if it has one, replaces the server.
func (c Context) Load(conn backend.Connection) (*Login, []string, error) {
	name := strings.TrimSpace(c.Name)
	file, err := Load(c.Kubeconfig)
	if err != nil {
		return nil, nil, err
	}
	remedy := "the kubeconfig has no contexts; check its path"
	if len(file.Contexts) > 0 {
		remedy = "set context to one of " + strings.Join(slices.Sorted(maps.Keys(file.Contexts)), ", ")
	}
	server, err := url.Parse(cmp.Or(conn.Endpoint, file.Server(name)))
	switch {
	case name == "":
		return nil, nil, LoginError(remedy, "the source names no context, and pooldeck never uses kubectl's current one")
	case file.Contexts[name] == nil:
		return nil, nil, LoginError(remedy, "context %q does not exist", name)
	case err != nil || server.Host == "":
		return nil, nil, LoginError("correct it in the kubeconfig", "context %q has no valid server address", name)
	}
	// Credentials may go in plain HTTP where no network carries them.
	login, err := file.Login(name, server.String(), conn.Transport != nil || isLoopback(server.Hostname()))
	return login, file.Files, err
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// Identity leaves tokens and certificates out of the fingerprint: they are renewed.
func (c Context) Identity(sourceType string, conn backend.Connection) backend.Login {
	name := strings.TrimSpace(c.Name)
	facts := []string{sourceType, conn.Endpoint, c.Kubeconfig, name}
	if file, err := Load(c.Kubeconfig); err == nil && file.Contexts[name] != nil {
		userName := file.Contexts[name].AuthInfo
		user := cmp.Or(file.AuthInfos[userName], &api.AuthInfo{})
		facts = append(facts, file.Server(name), userName, user.Username, user.Impersonate)
		facts = append(facts, user.ImpersonateGroups...)
		if user.Exec != nil {
			facts = slices.Concat(facts, []string{user.Exec.Command, PluginVariable(user.Exec, "AWS_PROFILE")}, user.Exec.Args)
		}
	}
	return backend.Login{Label: "context " + cmp.Or(name, "(not named)"), Fingerprint: wire.Fingerprint(facts...)}
}
