package awssim

import "pooldeck/backend/sim"

func k2KubeToken(cluster string) string { return "sandbox-token-for-" + cluster }

// writeKubeconfig writes the only way into K2's clusters, whose API gives no
// endpoint. It returns the file's path, and each cluster's context.
func (c *Cloud) writeKubeconfig(dir string) (path string, contexts map[string]string, err error) {
	c.Lock()
	defer c.Unlock()
	contexts = map[string]string{}
	var servers, users, pairs []object
	for _, region := range c.regions {
		for _, home := range c.inRegion[region] {
			name := "k2-" + home.name
			contexts[home.name] = name
			servers = append(servers, object{"name": name, "cluster": object{"server": c.options.KubeAddress(home.name)}})
			users = append(users, object{"name": name, "user": object{"token": k2KubeToken(home.name)}})
			pairs = append(pairs, object{"name": name, "context": object{"cluster": name, "user": name}})
		}
	}
	path, err = sim.WriteFile(dir, "k2-kubeconfig", sim.JSON(object{"apiVersion": "v1", "kind": "Config", "clusters": servers, "users": users, "contexts": pairs}))
	return path, contexts, err
}
