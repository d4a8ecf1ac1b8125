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

	"pooldeck/internal/sandbox/sim"
)

const clusterHeader = "x-k8s-aws-id"

func (c *Cloud) serveKube(w http.ResponseWriter, request *http.Request) {
	name, _, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/k8s/"), "/")
	c.mu.Lock()
	home, expired := c.clusters[name], c.expired
	c.mu.Unlock()
	switch {
	case home == nil || c.k2 || c.options.Kube == nil:
		writeKubeStatus(w, http.StatusNotFound, "NotFound")
	case expired || !validToken(request.Header.Get("Authorization"), name):
		writeKubeStatus(w, http.StatusUnauthorized, "Unauthorized")
	default:
		home.kubeOnce.Do(func() {
			home.kube = c.options.Kube.Cluster(name, func() []sim.Machine { return c.machines(home) })
		})
		http.StripPrefix("/k8s/"+name, home.kube).ServeHTTP(w, request)
	}
}

// validToken checks an EKS token, which is a presigned GetCallerIdentity whose
// signature covers the cluster's name.
func validToken(header, cluster string) bool {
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
	keyID, _, service := request.scope()
	return keyID == awsKeyID && service == "sts" && query.Get("Action") == "GetCallerIdentity" && query.Has("X-Amz-Expires") &&
		slices.Contains(strings.Split(request.headerNames, ";"), clusterHeader) && request.valid()
}

func writeKubeStatus(w http.ResponseWriter, code int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(object{
		"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": reason, "message": http.StatusText(code), "code": code,
	})
}

func (c *Cloud) machines(home *cluster) (joined []sim.Machine) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for _, g := range home.groups {
		c.advance(g, now)
		if g.neverJoins {
			continue
		}
		for _, node := range g.inService(now) {
			joined = append(joined, g.machine(node))
		}
	}
	return joined
}

func (g *group) machine(node instance) sim.Machine {
	name := fmt.Sprintf("ip-10-0-%d-%d.%s.compute.internal", 1+node.number/240, 10+node.number%240, g.cluster.region)
	labels := map[string]string{
		"eks.amazonaws.com/nodegroup":      g.Name,
		"eks.amazonaws.com/capacityType":   g.CapacityType,
		"kubernetes.io/hostname":           name,
		"kubernetes.io/os":                 "linux",
		"node.kubernetes.io/instance-type": g.instanceType(),
		"topology.kubernetes.io/region":    g.cluster.region,
		"topology.kubernetes.io/zone":      node.zone,
	}
	maps.Copy(labels, g.Labels)
	return sim.Machine{
		Name: name, ProviderID: "aws:///" + node.zone + "/" + node.id, Pool: g.Name, Zone: node.zone,
		Type: g.instanceType(), Launched: node.launched, Labels: labels, Taints: kubeTaints(g.Taints),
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
