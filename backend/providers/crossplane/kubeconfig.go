package crossplane

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd/api"

	"pooldeck/backend"
	"pooldeck/backend/internal/kubeauth"
	"pooldeck/backend/internal/wire"
)

// Contexts lists the contexts in a kubeconfig, sorted. With an empty path it
// searches as kubectl does, and finding no file is not an error.
func Contexts(kubeconfig string) ([]string, error) {
	file, err := kubeauth.Load(kubeconfig)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(file.Contexts)), nil
}

func (o Options) load(conn backend.Connection) (*kubeauth.Login, error) {
	file, err := kubeauth.Load(o.Kubeconfig)
	if err != nil {
		return nil, err
	}
	remedy := "the kubeconfig has no contexts; check its path"
	if len(file.Contexts) > 0 {
		remedy = "set context to one of " + strings.Join(slices.Sorted(maps.Keys(file.Contexts)), ", ")
	}
	server, err := url.Parse(cmp.Or(conn.Endpoint, file.Server(o.Context)))
	switch {
	case o.Context == "":
		return nil, kubeauth.LoginError(remedy, "the source names no context, and the current one is never followed")
	case file.Contexts[o.Context] == nil:
		return nil, kubeauth.LoginError(remedy, "context %q does not exist", o.Context)
	case err != nil || server.Host == "":
		return nil, kubeauth.LoginError("mend the kubeconfig", "context %q has no valid server address", o.Context)
	}
	// Credentials may go in plain HTTP where no network carries them.
	return file.Login(o.Context, server.String(), conn.Transport != nil || isLoopback(server.Hostname()))
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// login leaves tokens and certificates out of the fingerprint: they are renewed.
func (o Options) login(conn backend.Connection) backend.Login {
	facts := []string{"crossplane", conn.Endpoint, o.Kubeconfig, o.Context}
	if file, err := kubeauth.Load(o.Kubeconfig); err == nil && file.Contexts[o.Context] != nil {
		name := file.Contexts[o.Context].AuthInfo
		user := cmp.Or(file.AuthInfos[name], &api.AuthInfo{})
		facts = append(facts, file.Server(o.Context), name, user.Username, user.Impersonate)
		facts = append(facts, user.ImpersonateGroups...)
		if user.Exec != nil {
			facts = slices.Concat(facts, []string{user.Exec.Command, kubeauth.PluginVariable(user.Exec, "AWS_PROFILE")}, user.Exec.Args)
		}
	}
	return backend.Login{Label: "context " + cmp.Or(o.Context, "(not named)"), Fingerprint: wire.Fingerprint(facts...)}
}
