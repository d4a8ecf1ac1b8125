package kube

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend"
)

// holdingAnnotation ends the name of the annotation by which a pod tells a controller to leave it where it is.
const holdingAnnotation = "/do-not-disrupt"

// holdOf is the annotation that keeps a pod from being evicted now, or "". Its value is true, or a time from the pod's start.
func holdOf(p *corev1.Pod) string {
	for key, value := range p.Annotations {
		if !strings.HasSuffix(key, holdingAnnotation) {
			continue
		}
		lasts, err := time.ParseDuration(value)
		if value == "true" || err == nil && (p.Status.StartTime == nil || time.Since(p.Status.StartTime.Time) < lasts) {
			return key
		}
	}
	return ""
}

// Hold is what keeps a controller from emptying a node.
type Hold struct {
	// Budgets allow no eviction now, and Pods have the annotation. Both are namespace/name.
	Budgets, Pods []string
}

// String completes "kept by …", and is "" where nothing does.
func (h Hold) String() string {
	var parts []string
	if len(h.Budgets) > 0 {
		parts = append(parts, backend.Plural(len(h.Budgets), "disruption budget ", "disruption budgets ")+backend.Some(h.Budgets))
	}
	if len(h.Pods) > 0 {
		parts = append(parts, backend.Plural(len(h.Pods), "do-not-disrupt pod ", "do-not-disrupt pods ")+backend.Some(h.Pods))
	}
	return strings.Join(parts, " and ")
}

// Holds finds what holds each of some nodes, where pods with the annotation are never evicted.
func (c *Client) Holds(ctx context.Context, nodes []string, annotation string) (map[string]Hold, error) {
	builder := newInventoryBuilder()
	for _, name := range nodes {
		builder.add(&node{nodeTraits: nodeTraits{name: name}})
	}
	onNodes, err := forEach(nodes, func(name string) (pods []*corev1.Pod, err error) {
		options := metav1.ListOptions{FieldSelector: "spec.nodeName=" + name}
		_, err = eachObject(ctx, c, "pods", options, c.api().CoreV1().Pods("").List, func(p *corev1.Pod) { pods = append(pods, p) })
		return pods, err
	})
	if err != nil {
		return nil, err
	}
	for _, p := range slices.Concat(onNodes...) {
		builder.addPod(p)
	}
	// Without the budgets, the pods are still worth naming.
	_, err = eachObject(ctx, c, "disruption budgets", metav1.ListOptions{}, c.api().PolicyV1().PodDisruptionBudgets("").List, builder.addBudget)
	holds := map[string]Hold{}
	for _, held := range builder.nodes {
		evictions := footprint{pods: held.movable, controlled: true, annotation: annotation}
		hold := Hold{Pods: evictions.holding()}
		for _, over := range builder.drawOnBudgets([]footprint{evictions}).overdrawn(evictions) {
			if over.Allowed == 0 {
				hold.Budgets = append(hold.Budgets, over.Name)
			}
		}
		holds[held.name] = hold
	}
	return holds, err
}

// holding names the pods that a controller will not evict.
func (f footprint) holding() (names []string) {
	for _, p := range f.pods {
		if f.annotation != "" && p.hold == f.annotation {
			names = append(names, p.name)
		}
	}
	slices.Sort(names)
	return names
}
