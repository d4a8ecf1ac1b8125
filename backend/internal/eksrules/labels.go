// Package eksrules is what EKS asks of a node group, whether it is written
// directly or through Crossplane, whose schemas check none of it.
package eksrules

import (
	"maps"
	"slices"
	"strings"

	"pooldeck/backend"
)

const (
	mostTaints   = 50
	longestLabel = 63
)

var (
	// EKS refuses these exact prefixes, and lets their subdomains pass.
	reservedDomains = []string{"kubernetes.io", "k8s.io", "eks.amazonaws.com"}
	// Of the labels in Kubernetes' own domains, a kubelet starts only with these.
	kubeletDomains = []string{"node.kubernetes.io", "kubelet.kubernetes.io"}
	kubeletKeys    = []string{
		"topology.kubernetes.io/region", "topology.kubernetes.io/zone",
		"failure-domain.beta.kubernetes.io/region", "failure-domain.beta.kubernetes.io/zone",
		"beta.kubernetes.io/arch", "beta.kubernetes.io/instance-type", "beta.kubernetes.io/os",
	}
)

// ReviewEdits refuses the labels and taints that a change adds, and cloud would not take or could
// not start a node with. What the group has already is let be, so that it can be removed.
func ReviewEdits(v *backend.Preview, cloud string, before, after backend.Spec) {
	if len(after.Taints) > max(mostTaints, len(before.Taints)) {
		v.Refuse("%s allows %d taints on a group, and this makes %d; remove some", cloud, mostTaints, len(after.Taints))
	}
	for _, key := range slices.Sorted(maps.Keys(after.Labels)) {
		value := after.Labels[key]
		switch old, had := before.Labels[key]; {
		case had && old == value:
		case reservation(cloud, key) != "":
			v.Refuse("%s; use a prefix of your own", reservation(cloud, key))
		case value == "":
			v.Refuse("%s refuses a label without a value; write %s=true", cloud, key)
		case len(key) > longestLabel || len(value) > longestLabel:
			v.Refuse("label %s is too long; %s allows %d characters in a key, with its prefix, and in a value", key, cloud, longestLabel)
		}
	}
}

// ReviewCopiedLabels refuses a clone whose nodes the original's labels would keep out.
func ReviewCopiedLabels(v *backend.Preview, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if why := reservation("EKS", key); why != "" {
			v.Refuse("%s; remove it from the original first", why)
		}
	}
}

// reservation says why a key is not a node group's to set, or is "".
func reservation(cloud, key string) string {
	domain, _, prefixed := strings.Cut(key, "/")
	under := func(parent string) bool { return domain == parent || strings.HasSuffix(domain, "."+parent) }
	switch {
	case !prefixed:
	case slices.Contains(reservedDomains, domain):
		return cloud + " keeps labels under " + domain + "/ to itself, and refuses " + key
	case slices.ContainsFunc(kubeletDomains, under), slices.Contains(kubeletKeys, key):
	case under("kubernetes.io"), under("k8s.io"):
		return "a kubelet does not start with the label " + key + ", so no new node would join"
	}
	return ""
}
