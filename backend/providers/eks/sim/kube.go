package awssim

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pooldeck/backend/sim"
)

const clusterHeader = "x-k8s-aws-id"

func (c *Cloud) serveKube(w http.ResponseWriter, request *http.Request) {
	name, _, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/k8s/"), "/")
	c.mu.Lock()
	api, expired := c.kubeOf(c.clusters[name]), c.expired
	c.mu.Unlock()
	switch {
	case api == nil:
		writeKubeStatus(w, http.StatusNotFound, "NotFound")
	case expired || !c.admits(request.Header.Get("Authorization"), name):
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

func (c *Cloud) kubeAddress(home *cluster) string {
	return strings.TrimSuffix(c.options.URL, "/") + "/k8s/" + home.name
}

// wake tells the cluster's watches when its machines change.
func (home *cluster) wake(at time.Time) {
	if home.kube != nil {
		home.kube.Wake(at)
	}
}

func (c *Cloud) admits(authorization, cluster string) bool {
	if c.k2 {
		return authorization == "Bearer "+k2KubeToken(cluster)
	}
	return c.validToken(authorization, cluster)
}

// validToken checks an EKS token, which is a presigned GetCallerIdentity whose
// signature covers the cluster's name.
func (c *Cloud) validToken(header, cluster string) bool {
	encoded, found := strings.CutPrefix(header, "Bearer k8s-aws-v1.")
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if !found || err != nil {
		return false
	}
	address, err := url.Parse(string(text))
	if err != nil {
		return false
	}
	query := address.Query()
	request := signed{
		method: http.MethodGet, path: address.EscapedPath(), query: query,
		header:     func(name string) string { return map[string]string{"host": address.Host, clusterHeader: cluster}[name] },
		credential: query.Get("X-Amz-Credential"), date: query.Get("X-Amz-Date"),
		headerNames: query.Get("X-Amz-SignedHeaders"), signature: query.Get("X-Amz-Signature"),
	}
	query.Del("X-Amz-Signature")
	keyID, region, service := request.scope()
	c.mu.Lock()
	known, expired := c.checkKey(keyID, query.Get("X-Amz-Security-Token"), region)
	c.mu.Unlock()
	return known && !expired && service == "sts" && query.Get("Action") == "GetCallerIdentity" && query.Has("X-Amz-Expires") &&
		slices.Contains(strings.Split(request.headerNames, ";"), clusterHeader) && request.valid()
}

func writeKubeStatus(w http.ResponseWriter, code int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(object{
		"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": reason, "message": http.StatusText(code), "code": code,
	})
}

func (c *Cloud) machines(home *cluster) (machines []sim.Machine) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for _, g := range home.groups {
		if c.advance(g, now); g.pending != nil {
			home.wake(g.pending.ends)
		}
		for _, node := range g.instances {
			machines = append(machines, c.machine(g, node))
		}
	}
	return machines
}

func (c *Cloud) machine(g *group, node instance) sim.Machine {
	name := fmt.Sprintf("ip-10-0-%d-%d.%s.compute.internal", 1+node.number/240, 10+node.number%240, g.cluster.region)
	labels := map[string]string{
		"kubernetes.io/hostname":           name,
		"kubernetes.io/os":                 "linux",
		"node.kubernetes.io/instance-type": g.instanceType(),
		"topology.kubernetes.io/region":    g.cluster.region,
		"topology.kubernetes.io/zone":      node.zone,
	}
	if !c.k2 {
		labels["eks.amazonaws.com/nodegroup"], labels["eks.amazonaws.com/capacityType"] = g.Name, g.CapacityType
	}
	maps.Copy(labels, node.labels)
	return sim.Machine{
		Name: name, ProviderID: "aws:///" + node.zone + "/" + node.id, Pool: g.Name, Zone: node.zone, Type: g.instanceType(),
		Launched: node.launched, Kubelet: node.kubelet, Gone: node.goneAt, Labels: labels, Taints: kubeTaints(node.taints),
	}
}

func kubeTaints(taints []taint) (spelled []string) {
	for _, t := range taints {
		spelled = append(spelled, strings.TrimSuffix(t.Key+"="+t.Value, "=")+":"+kubeEffects[t.Effect])
	}
	slices.Sort(spelled)
	return spelled
}

func parseTaints(spelled ...string) (taints []taint) {
	for _, text := range spelled {
		pair, effect, _ := strings.Cut(text, ":")
		key, value, _ := strings.Cut(pair, "=")
		for wire, kube := range kubeEffects {
			if kube == effect {
				effect = wire
			}
		}
		taints = append(taints, taint{key, value, effect})
	}
	return taints
}
