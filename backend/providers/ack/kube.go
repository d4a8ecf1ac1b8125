package ack

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// Without a duration, ACK issues a certificate that lasts three years.
const kubeconfigMinutes = "60"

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
	var config clientcmdv1.Config
	// The parser's own message can quote the key.
	if yaml.Unmarshal([]byte(reply.Config), &config) != nil {
		return backend.KubeAccess{}, backend.Errorf(backend.KindUnreachable, "the kubeconfig from ACK cannot be read")
	}
	access := accessIn(&config)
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

// accessIn follows the current context or, without one, the first. It takes only the
// fields that are safe to take from a reply: none that names a file, a proxy or a program to run.
func accessIn(config *clientcmdv1.Config) (access backend.KubeAccess) {
	var chosen clientcmdv1.Context
	for i, entry := range config.Contexts {
		if i == 0 || entry.Name == config.CurrentContext {
			chosen = entry.Context
		}
	}
	for _, entry := range config.Clusters {
		if entry.Name == chosen.Cluster {
			access.Server, access.CA = entry.Cluster.Server, entry.Cluster.CertificateAuthorityData
		}
	}
	for _, entry := range config.AuthInfos {
		if entry.Name != chosen.AuthInfo {
			continue
		}
		access.Cert, access.Key = entry.AuthInfo.ClientCertificateData, entry.AuthInfo.ClientKeyData
		if token := entry.AuthInfo.Token; token != "" {
			access.Token = func(context.Context) (string, error) { return token, nil }
		}
	}
	return access
}
