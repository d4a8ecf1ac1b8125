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

const (
	// CPU is the limit that a suspend sets to 0.
	CPU = "cpu"
	// Nodes is the only limit that a pool with a desired size can have.
	Nodes = "nodes"

	longestQuantity = 32
)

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

// editsTo are the edits that make other limits of these.
func (l Limits) editsTo(other Limits) (edits Limits) {
	for _, resource := range slices.Concat(other.Resources(), l.Resources()) {
		if quantity := other.Of(resource); quantity != l.Of(resource) {
			edits = edits.With(resource, quantity)
		}
	}
	return edits
}

// Reverted takes back what a write changed between two limits, but for cpu, which a suspend and a resume see to.
func (l Limits) Reverted(before, after Limits) Limits {
	return l.edited(after.editsTo(before).With(CPU, l.Of(CPU)))
}

// cpuAlone is the edit that gives other limits this one's cpu, or its absence.
func (l Limits) cpuAlone() Limits { return Limits("").With(CPU, l.Of(CPU)) }

var (
	quantityPattern = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d{1,2})?$`)
	// Any other resource is a size of huge page, or has its vendor's domain.
	otherResource  = regexp.MustCompile(`^(hugepages-\d+[KMG]i|[a-z0-9-]+(\.[a-z0-9-]+)+/[\w.-]+)$`)
	knownResources = []string{CPU, "memory", Nodes, "pods", "ephemeral-storage", "nvidia.com/gpu", "amd.com/gpu"}
)

// IsQuantity reports whether text is a quantity as Kubernetes writes one.
func IsQuantity(text string) bool { return quantityPattern.MatchString(text) }

func isZeroQuantity(text string) bool {
	parts := quantityPattern.FindStringSubmatch(text)
	return parts != nil && strings.Trim(parts[1], "0.") == ""
}

// ResourceName tidies a resource as it was typed.
func ResourceName(typed string) string {
	typed = strings.TrimSpace(typed)
	if lower := strings.ToLower(typed); slices.Contains(knownResources, lower) {
		return lower
	}
	return typed
}

// checkLimit refuses a limit that a cluster would accept, and then ignore or never meet. It lets any be removed.
func checkLimit(resource, quantity string) error {
	if quantity == "" {
		return nil
	}
	inBytes := resource == "memory" || resource == "ephemeral-storage" || strings.HasPrefix(resource, "hugepages-")
	switch err := checkResource(resource); {
	case err != nil:
		return err
	case len(quantity) > longestQuantity || !IsQuantity(quantity) || isRelative(quantity):
		return fmt.Errorf("%.40q is not a quantity of %s, such as %s", quantity, resource, map[bool]string{true: "512Gi", false: "64"}[inBytes])
	case isZeroQuantity(quantity):
	case inBytes && strings.HasSuffix(quantity, "m"):
		return fmt.Errorf("%s of %s is thousandths of a byte; did you mean %sMi?", quantity, resource, strings.TrimSuffix(quantity, "m"))
	case inBytes && len(quantity) < len("1048576") && strings.Trim(quantity, "0123456789.") == "":
		return fmt.Errorf("%s of %s is that many bytes; did you mean %[1]sGi?", quantity, resource)
	case resource == CPU && strings.ContainsAny(quantity[len(quantity)-1:], "iMGTPE"):
		return fmt.Errorf("%s is a size of memory; cpu is counted in cores, such as 64", quantity)
	case resource == Nodes && strings.Trim(quantity, "0123456789") != "":
		return fmt.Errorf("%q is not a whole number of nodes", quantity)
	}
	return nil
}

func checkResource(resource string) error {
	switch nearest := Nearest(resource, knownResources); {
	case nearest == CPU && strings.EqualFold(resource, "gpu"):
		return fmt.Errorf("%q is not a resource; did you mean nvidia.com/gpu?", resource)
	case nearest != "" && nearest != resource:
		return fmt.Errorf("%q is not a resource; did you mean %s?", resource, nearest)
	case nearest == "" && !otherResource.MatchString(resource):
		return fmt.Errorf("%.80q is not a resource; use cpu, memory, nodes, or a name with its domain, such as nvidia.com/gpu", resource)
	}
	return nil
}

// checkEdits lets a limit that the pool has be removed, however it is spelt.
func (l Limits) checkEdits(edits Limits) error {
	for _, resource := range edits.Resources() {
		err := checkLimit(resource, edits.Of(resource))
		if edits.Of(resource) == "" && l.Of(resource) == "" {
			err = checkResource(resource)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
