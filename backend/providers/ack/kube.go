package ack

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// Without a duration, ACK issues a certificate that lasts three years.
const kubeconfigMinutes = "60"

// kubeconfig has only the fields that are safe to take from a reply: none
// that names a file, a proxy or a program to run.
type kubeconfig struct {
	Current  string `json:"current-context"`
	Contexts []struct {
		Name    string
		Context struct{ Cluster, User string }
	}
	Clusters []struct {
		Name    string
		Cluster struct {
			Server string
			CA     []byte `json:"certificate-authority-data"`
		}
	}
	Users []struct {
		Name string
		User struct {
			Cert  []byte `json:"client-certificate-data"`
			Key   []byte `json:"client-key-data"`
			Token string
		}
	}
}

func (p *provider) KubeAccess(ctx context.Context, cluster backend.Cluster) (backend.KubeAccess, error) {
	// A listing has no endpoints.
	if cluster.Endpoint == "" {
		var err error
		if cluster, err = p.Cluster(ctx, cluster.Ref); err != nil {
			return backend.KubeAccess{}, err
		}
	}
	issue := csCall("DescribeClusterUserKubeconfig", http.MethodGet, cluster.Region, "k8s", cluster.ClusterID, "user_config").expecting("config")
	issue.query["TemporaryDurationMinutes"] = kubeconfigMinutes
	issue.query["PrivateIpAddress"] = strconv.FormatBool(cluster.Private)
	reply, err := read[struct{ Config string }](ctx, p.client, issue)
	if err != nil {
		return backend.KubeAccess{}, err
	}
	var config kubeconfig
	// The parser's own message can quote the key.
	if yaml.Unmarshal([]byte(reply.Config), &config) != nil {
		return backend.KubeAccess{}, backend.Errorf(backend.KindUnreachable, "the kubeconfig from ACK cannot be read")
	}
	access := config.access()
	if err := p.checkAccess(access); err != nil {
		return backend.KubeAccess{}, err
	}
	return access, nil
}

func (p *provider) checkAccess(access backend.KubeAccess) error {
	const instead = "name a kubeconfig context for this cluster instead"
	switch {
	case access.Server == "" || access.Token == nil && len(access.Key) == 0:
		return backend.Errorf(backend.KindUnsupported, "the kubeconfig from ACK has no server, or neither a key nor a token; %s", instead)
	case !wire.MayDial(p.conn.Endpoint, access.Server):
		return backend.Errorf(backend.KindUnsupported, "the cluster's API is at %s, which is not this source's endpoint; %s", access.Server, instead)
	case p.conn.Endpoint == "" && !strings.HasPrefix(access.Server, "https://"):
		return backend.Errorf(backend.KindUnsupported, "the cluster's API at %s does not use HTTPS; %s", access.Server, instead)
	}
	return nil
}

// access follows the current context or, without one, the first.
func (k *kubeconfig) access() (access backend.KubeAccess) {
	var cluster, user string
	for i, entry := range k.Contexts {
		if i == 0 || entry.Name == k.Current {
			cluster, user = entry.Context.Cluster, entry.Context.User
		}
	}
	for _, entry := range k.Clusters {
		if entry.Name == cluster {
			access.Server, access.CA = entry.Cluster.Server, entry.Cluster.CA
		}
	}
	for _, entry := range k.Users {
		if entry.Name != user {
			continue
		}
		access.Cert, access.Key = entry.User.Cert, entry.User.Key
		if token := entry.User.Token; token != "" {
			access.Token = func(context.Context) (string, error) { return token, nil }
		}
	}
	return access
}
