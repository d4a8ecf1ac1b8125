package acksim

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"pooldeck/backend/sim"
)

func (c *Cloud) kubeAddress(home *cluster) string {
	return strings.TrimSuffix(c.options.URL, "/") + "/k8s/" + home.name
}

// issueKubeconfig gives a token where ACK gives a client certificate, which
// the sandbox's plain HTTP could not carry.
func (c *Cloud) issueKubeconfig(asked *call) (object, *refusal) {
	home, refused := c.findCluster(asked.PathValue("cluster"), asked.now)
	if refused != nil {
		return nil, refused
	}
	expires := asked.now.AddDate(3, 0, 0)
	if asked.params.Has("TemporaryDurationMinutes") {
		minutes, _ := strconv.Atoi(asked.params.Get("TemporaryDurationMinutes"))
		if minutes < 15 || minutes > 4320 {
			return nil, badRequest("InvalidParameter", "TemporaryDurationMinutes must be from 15 to 4320")
		}
		expires = asked.now.Add(time.Duration(minutes) * time.Minute)
	}
	token := c.newID("", 32)
	home.tokens[token] = expires
	config, _ := yaml.Marshal(object{
		"apiVersion": "v1", "kind": "Config", "current-context": home.id,
		"clusters": []object{{"name": "kubernetes", "cluster": object{"server": c.kubeAddress(home)}}},
		"users":    []object{{"name": "sandbox", "user": object{"token": token}}},
		"contexts": []object{{"name": home.id, "context": object{"cluster": "kubernetes", "user": "sandbox"}}},
	})
	return object{"config": string(config), "expiration": expires.UTC().Format(time.RFC3339)}, nil
}

func (c *Cloud) serveKube(w http.ResponseWriter, request *http.Request) {
	name, token := request.PathValue("name"), strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
	c.mu.Lock()
	home := c.clusterNamed(name)
	api, admitted := c.kubeOf(home), home != nil && !c.expired && time.Now().Before(home.tokens[token])
	c.mu.Unlock()
	switch {
	case api == nil:
		writeKubeStatus(w, http.StatusNotFound, "NotFound")
	case !admitted:
		writeKubeStatus(w, http.StatusUnauthorized, "Unauthorized")
	default:
		http.StripPrefix("/k8s/"+name, api).ServeHTTP(w, request)
	}
}

// kubeOf is nil if there is no such cluster, or no host for its API.
func (c *Cloud) kubeOf(home *cluster) sim.KubeAPI {
	if home == nil || c.options.Kube == nil {
		return nil
	}
	if home.kube == nil {
		home.kube = c.options.Kube.Cluster(home.name, func() []sim.Machine { return c.machines(home) })
	}
	return home.kube
}

// wake tells the cluster's watches when its machines change.
func (home *cluster) wake(at time.Time) {
	if home.kube != nil {
		home.kube.Wake(at)
	}
}

func writeKubeStatus(w http.ResponseWriter, code int, reason string) {
	writeJSON(w, code, object{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": reason, "message": http.StatusText(code), "code": code})
}

func (c *Cloud) machines(home *cluster) (machines []sim.Machine) {
	c.mu.Lock()
	defer c.mu.Unlock()
	home.advance(time.Now())
	for _, p := range home.pools {
		for _, n := range p.nodes {
			machines = append(machines, p.machine(n))
		}
	}
	return machines
}

func (p *pool) machine(n *node) sim.Machine {
	region := p.cluster.region
	name, zone := n.name(region), region+"-"+string(rune('a'+n.number%len(p.Group.VSwitches)%26))
	labels := map[string]string{
		"alibabacloud.com/nodepool-id":     p.id,
		"kubernetes.io/hostname":           name,
		"kubernetes.io/os":                 "linux",
		"node.kubernetes.io/instance-type": n.instanceType,
		"topology.kubernetes.io/region":    region,
		"topology.kubernetes.io/zone":      zone,
	}
	maps.Copy(labels, labelMap(n.labels))
	return sim.Machine{
		Name: name, ProviderID: region + "." + n.id, Pool: p.Info.Name, Zone: zone, Type: n.instanceType,
		Launched: n.launched, Kubelet: n.kubelet, Gone: n.goneAt, Cordoned: n.cordoned, Labels: labels, Taints: spelled(n.taints),
	}
}

func labelMap(labels []pair) map[string]string {
	byKey := map[string]string{}
	for _, label := range labels {
		byKey[label.Key] = label.Value
	}
	return byKey
}

func spelled(taints []taint) (texts []string) {
	for _, t := range taints {
		texts = append(texts, strings.TrimSuffix(t.Key+"="+t.Value, "=")+":"+cmp.Or(t.Effect, "NoSchedule"))
	}
	slices.Sort(texts)
	return texts
}
