package awssim

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pooldeck/backend/sim"
)

const (
	clusterHeader = "x-k8s-aws-id"
	poolLabel     = "eks.amazonaws.com/nodegroup"
)

func (c *Cloud) serveKube(w http.ResponseWriter, request *http.Request) {
	name, _, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/k8s/"), "/")
	c.Lock()
	admitted := !c.LoginExpired && c.admits(request.Header.Get("Authorization"), name)
	c.Unlock()
	sim.ServeKube(w, request, name, c.Kube(name), admitted)
}

// admits checks K2's fixed token or an EKS token, which is a presigned GetCallerIdentity whose
// signature covers the cluster's name.
func (c *Cloud) admits(header, cluster string) bool {
	if c.k2 {
		return header == "Bearer "+k2KubeToken(cluster)
	}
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
	known, expired := c.checkKey(keyID, query.Get("X-Amz-Security-Token"), region)
	return known && !expired && service == "sts" && query.Get("Action") == "GetCallerIdentity" && query.Has("X-Amz-Expires") &&
		slices.Contains(strings.Split(request.headerNames, ";"), clusterHeader) && request.valid()
}

func (c *Cloud) machines(home *cluster) (machines []sim.Machine) {
	c.Lock()
	defer c.Unlock()
	now := time.Now()
	for _, g := range home.allGroups() {
		c.advance(g, now)
		if g.pending != nil {
			home.kube.Wake(g.pending.ends)
		}
		if next := g.nextScheduled(); next >= 0 {
			home.kube.Wake(g.self.Schedule[next].At)
		}
		for _, node := range g.instances {
			machines = append(machines, c.machine(g, node))
		}
	}
	return machines
}

func (c *Cloud) machine(g *group, node instance) sim.Machine {
	name := fmt.Sprintf("ip-10-0-%d-%d.%s.compute.internal", 1+node.number/240, 10+node.number%240, g.cluster.region)
	labels := map[string]string{"topology.kubernetes.io/region": g.cluster.region}
	if !c.k2 && g.self == nil {
		labels[poolLabel], labels["eks.amazonaws.com/capacityType"] = g.Name, g.CapacityType
	}
	maps.Copy(labels, node.labels)
	marker := poolLabel
	if g.self != nil {
		marker = "role"
	}
	return sim.Machine{
		Name: name, ProviderID: "aws:///" + node.zone + "/" + node.id, Pool: g.Name, Zone: node.zone, Type: node.instanceType,
		Launched: node.launched, Kubelet: node.kubelet, Gone: node.goneAt, Labels: labels, PoolLabel: marker, Taints: kubeTaints(node.taints),
	}
}

func kubeTaints(taints []taint) (spelled []string) {
	for _, t := range taints {
		spelled = append(spelled, sim.SpellTaint(t.Key, t.Value, KubeEffects[t.Effect]))
	}
	slices.Sort(spelled)
	return spelled
}

func parseTaints(spelled ...string) (taints []taint) {
	for _, text := range spelled {
		key, value, effect := sim.SplitTaint(text)
		for wire, kube := range KubeEffects {
			if kube == effect {
				effect = wire
			}
		}
		taints = append(taints, taint{key, value, effect})
	}
	return taints
}
