package backend

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Limits gives resources their quantities, verbatim. A resource that is absent
// is unlimited. It is a sorted query string, so that [Sizes] stays comparable.
type Limits string

// CPU is the limit that a suspend sets to 0.
const CPU = "cpu"

// With sets one resource's quantity. In the edits of a [Resize], "" removes the limit.
func (l Limits) With(resource, quantity string) Limits {
	values := l.values()
	values.Set(resource, quantity)
	return Limits(values.Encode())
}

// Of is a resource's quantity, or "" if it is unlimited.
func (l Limits) Of(resource string) string { return l.values().Get(resource) }

// Resources lists the resources that are named, in order.
func (l Limits) Resources() []string { return slices.Sorted(maps.Keys(l.values())) }

func (l Limits) values() url.Values {
	values, _ := url.ParseQuery(string(l)) // only With writes it
	return values
}

// edited sets the quantities of edits, and removes the limits that are left without one.
func (l Limits) edited(edits Limits) Limits {
	values := l.values()
	maps.Copy(values, edits.values())
	maps.DeleteFunc(values, func(_ string, quantity []string) bool { return quantity[0] == "" })
	return Limits(values.Encode())
}

// cpuAlone is the edit that gives other limits this one's cpu, or its absence.
func (l Limits) cpuAlone() Limits { return Limits("").With(CPU, l.Of(CPU)) }

var (
	quantityPattern = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$`)
	// Any other resource is a size of huge page, or has its vendor's domain.
	otherResource  = regexp.MustCompile(`^(hugepages-\d+[KMG]i|[a-z0-9-]+(\.[a-z0-9-]+)+/[\w.-]+)$`)
	knownResources = []string{CPU, "memory", "nodes", "pods", "ephemeral-storage", "nvidia.com/gpu", "amd.com/gpu"}
)

// IsQuantity reports whether text is a quantity as Kubernetes writes one.
func IsQuantity(text string) bool { return quantityPattern.MatchString(text) }

func isZeroQuantity(text string) bool {
	parts := quantityPattern.FindStringSubmatch(text)
	return parts != nil && strings.Trim(parts[1], "0.") == ""
}

// checkEdits refuses what the cluster would accept, and then ignore or never meet.
// A limit that the pool has can be removed, however it is spelt.
func (l Limits) checkEdits(edits Limits) error {
	for _, resource := range edits.Resources() {
		quantity, nearest := edits.Of(resource), Nearest(resource, knownResources)
		switch {
		case quantity == "" && l.Of(resource) != "":
		case nearest != "" && nearest != resource:
			return fmt.Errorf("%q is not a resource; did you mean %s?", resource, nearest)
		case nearest == "" && !otherResource.MatchString(resource):
			return fmt.Errorf("%q is not a resource; use cpu, memory, nodes, or a name with its domain, such as nvidia.com/gpu", resource)
		case quantity != "" && !IsQuantity(quantity):
			return fmt.Errorf("%q is not a quantity of %s, such as 64 or 512Gi", quantity, resource)
		case strings.HasPrefix(quantity, "-"):
			return fmt.Errorf("a limit is never negative; give %s 0 or more, or remove its limit", resource)
		}
	}
	return nil
}
