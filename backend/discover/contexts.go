package discover

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd/api"

	"pooldeck/backend"
	"pooldeck/backend/descriptor"
	"pooldeck/backend/internal/kubeauth"
	"pooldeck/backend/kube"
	"pooldeck/backend/textfile"
)

type kubeContext struct {
	descriptor.KubeContext
	// server is the same for every spelling of an address. It may hold a secret.
	server string
	// file is the kubeconfig that has all of it, if one has.
	file string
	// cached lists the API groups that kubectl last saw there.
	cached []string

	// cloud is the provider of its cluster, if that can be told.
	cloud   *descriptor.Provider
	cluster descriptor.Cluster
	// listedBy is the account in which a probe found its cluster.
	listedBy *account
	// outdated is true where a probe found the cluster that it claims at another address.
	outdated bool
}

// readContexts gives those that have a server: the current one first, and the rest by name.
func readContexts(providers []descriptor.Provider) (contexts []*kubeContext, err error) {
	config, err := kubeauth.Load("")
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(config.Contexts)) {
		c := describeContext(config, name)
		if c == nil {
			continue
		}
		for _, provider := range providers {
			if provider.Recognize == nil || c.cloud != nil {
				continue
			}
			if cluster, ours := provider.Recognize(c.KubeContext); ours {
				c.cloud, c.cluster = &provider, cluster
			}
		}
		// Merged files that both call their cluster "kubernetes" all lead to the first one's.
		if entry := config.Contexts[name]; entry.LocationOfOrigin != config.Clusters[entry.Cluster].LocationOfOrigin {
			c.forgetCluster()
		}
		if name == config.CurrentContext {
			contexts = slices.Insert(contexts, 0, c)
		} else {
			contexts = append(contexts, c)
		}
	}
	for _, c := range slices.DeleteFunc(slices.Clone(contexts), func(c *kubeContext) bool { return !slices.ContainsFunc(contexts, c.contradicts) }) {
		c.forgetCluster()
	}
	return contexts, nil
}

// contradicts is true where two contexts have one server, and say that it is two clusters.
func (c *kubeContext) contradicts(other *kubeContext) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	return c.server == other.server && (differ(c.cluster.ID, other.cluster.ID) || differ(c.cluster.Name, other.cluster.Name))
}

// forgetCluster keeps a context from being named for a cluster that it may not lead to.
func (c *kubeContext) forgetCluster() { c.cluster.Name, c.cluster.ID = "", "" }

func describeContext(config *kubeauth.Kubeconfig, name string) *kubeContext {
	server, entry := kube.CanonicalServer(config.Server(name)), config.Contexts[name]
	address, err := url.Parse(server)
	if server == "" || err != nil {
		return nil
	}
	cluster := config.Clusters[entry.Cluster]
	user := cmp.Or(config.AuthInfos[entry.AuthInfo], &api.AuthInfo{LocationOfOrigin: entry.LocationOfOrigin})
	c := &kubeContext{
		KubeContext: descriptor.KubeContext{Name: name, Cluster: entry.Cluster, Host: address.Hostname(), Env: map[string]string{}},
		server:      server, cached: cachedGroups(cluster.Server),
	}
	if file := entry.LocationOfOrigin; file == cluster.LocationOfOrigin && file == user.LocationOfOrigin {
		c.file = asInConfig(file)
	}
	if user.Exec != nil {
		program := user.Exec.Command[strings.LastIndexAny(user.Exec.Command, `/\`)+1:]
		c.Plugin = append([]string{strings.TrimSuffix(strings.ToLower(program), ".exe")}, user.Exec.Args...)
		for _, variable := range user.Exec.Env {
			c.Env[variable.Name] = strings.TrimSpace(variable.Value)
		}
	}
	return c
}

// asInConfig spells a path so that it holds in any directory, or gives "".
func asInConfig(path string) string {
	path, err := filepath.Abs(path)
	if err != nil || !nameable(path) {
		return ""
	}
	if home, err := os.UserHomeDir(); err == nil {
		if within, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(within) {
			return "~/" + filepath.ToSlash(within)
		}
	}
	return path
}

// kubectl keeps each server's discovery in a directory named for it, with _ for the other characters.
var (
	scheme        = regexp.MustCompile(`^https?://`)
	notInCacheDir = regexp.MustCompile(`[^\w/.()]`)
)

// cachedGroups is empty where kubectl has left nothing that can be read.
func cachedGroups(server string) []string {
	const maxBytes = 4 << 20
	home, _ := os.UserHomeDir() // without one there is no cache
	cache := cmp.Or(os.Getenv("KUBECACHEDIR"), filepath.Join(home, ".kube", "cache"))
	dir := notInCacheDir.ReplaceAllString(scheme.ReplaceAllString(server, ""), "_")
	text, err := textfile.Read(filepath.Join(cache, "discovery", dir, "servergroups.json"), maxBytes)
	var list metav1.APIGroupList
	if err != nil || json.Unmarshal(text, &list) != nil {
		return nil
	}
	return backend.Map(list.Groups, func(group metav1.APIGroup) string { return group.Name })
}
