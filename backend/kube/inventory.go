package kube

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/resource"

	"pooldeck/backend"
)

// Inventory is a cluster as one read found it. It is never changed, so
// goroutines can share it.
type Inventory struct {
	nodes      []*node
	byName     map[string]*node
	byInstance map[string]*node // in lower case
	byLabel    *labelIndex
	waiting    []*pod
	// allPods is false in an overview, which reads only the unschedulable ones.
	// cpuRequested, by node, may then stand in for the rest.
	allPods       bool
	cpuRequested  CPURequests
	podsAwaited   bool
	budgets       map[string][]*budget // by namespace
	budgetsUnread string
	autoscaler    string

	// PodsErr says why no pods were read.
	PodsErr *backend.Error
	// WatchErr says why changes are heard of only by listing again.
	WatchErr *backend.Error
}

func newInventory() *Inventory {
	return &Inventory{
		byName: map[string]*node{}, byInstance: map[string]*node{}, budgets: map[string][]*budget{},
		byLabel: &labelIndex{byKey: map[string]map[string][]*node{}},
	}
}

func (inv *Inventory) add(added *node) {
	inv.nodes = append(inv.nodes, added)
	inv.byName[added.name] = added
	if added.instance != "" {
		inv.byInstance[strings.ToLower(added.instance)] = added
	}
}

type pod struct {
	name      string // namespace/name
	workload  string
	unmanaged bool
	started   bool
	ready     bool
	hold      string    // see holdOf
	reason    string    // why it has no node
	refused   time.Time // when the scheduler first found none
	requests  resourceAmounts
	placement *placement
	identity  *identity
}

// identity is all that a budget selects by.
type identity struct {
	namespace string
	labels    labels.Set
}

type budget struct {
	name     string
	selector labels.Selector
	allowed  int
	// holdsUnready is true while even a pod that is not ready cannot be evicted.
	holdsUnready bool
}

// inventoryBuilder builds an Inventory, nodes first. Replicas share one placement and
// one identity, so that each is stored, and later matched, once.
type inventoryBuilder struct {
	*Inventory
	placements placements
	identities map[string]*identity
}

func newInventoryBuilder() *inventoryBuilder {
	builder := &inventoryBuilder{Inventory: newInventory(), placements: placements{}, identities: map[string]*identity{}}
	builder.allPods = true
	return builder
}

func (b *inventoryBuilder) addNode(from *corev1.Node) { b.add(newNode(from)) }

func requestsOf(from *corev1.Pod) resourceAmounts {
	requests := amountsOf(resource.PodRequests(from, resource.PodResourcesOptions{}))
	requests.pods = 1
	return requests
}

func (b *inventoryBuilder) addPod(from *corev1.Pod) {
	if finished(from) {
		return
	}
	if b.autoscaler == "" && isAutoscaler(from) {
		b.autoscaler = podName(from)
	}
	requests, home := requestsOf(from), b.byName[from.Spec.NodeName]
	if home != nil {
		home.requested.add(requests, 1)
	}
	switch {
	case from.DeletionTimestamp != nil: // already leaving
	case belongsToNode(from):
		if home != nil {
			home.daemons.add(requests, 1)
		}
	case home != nil:
		home.movable = append(home.movable, b.reduce(from, requests))
	case from.Spec.NodeName == "" && len(from.Spec.SchedulingGates) == 0:
		b.waiting = append(b.waiting, b.reduce(from, requests))
	}
}

// placements keeps one of each, by placementKey.
type placements map[string]*placement

func (known placements) reduce(from *corev1.Pod, requests resourceAmounts) *pod {
	reduced := &pod{
		name:      podName(from),
		workload:  workloadOf(from),
		unmanaged: metav1.GetControllerOfNoCopy(from) == nil,
		started:   from.Status.Phase != corev1.PodPending,
		requests:  requests,
		hold:      holdOf(from),
	}
	for _, condition := range from.Status.Conditions {
		switch condition.Type {
		case corev1.PodReady:
			reduced.ready = condition.Status == corev1.ConditionTrue
		case corev1.PodScheduled:
			reduced.reason = cmp.Or(condition.Message, condition.Reason)
			if condition.Status == corev1.ConditionFalse && condition.Reason == corev1.PodReasonUnschedulable {
				reduced.refused = cmp.Or(condition.LastTransitionTime, from.CreationTimestamp).Time
			}
		}
	}
	key := placementKey(&from.Spec)
	if known[key] == nil {
		known[key] = newPlacement(&from.Spec)
	}
	reduced.placement = known[key]
	return reduced
}

func (b *inventoryBuilder) reduce(from *corev1.Pod, requests resourceAmounts) *pod {
	reduced := b.placements.reduce(from, requests)
	key := from.Namespace + "/" + labels.Set(from.Labels).String()
	if b.identities[key] == nil {
		b.identities[key] = &identity{from.Namespace, from.Labels}
	}
	reduced.identity = b.identities[key]
	return reduced
}

func (b *inventoryBuilder) addBudget(from *policyv1.PodDisruptionBudget) {
	selector, err := metav1.LabelSelectorAsSelector(from.Spec.Selector)
	if err != nil {
		return // Kubernetes, too, takes it to match nothing
	}
	policy := from.Spec.UnhealthyPodEvictionPolicy
	added := &budget{
		name:         from.Namespace + "/" + from.Name,
		selector:     selector,
		allowed:      int(from.Status.DisruptionsAllowed),
		holdsUnready: from.Status.CurrentHealthy < from.Status.DesiredHealthy && (policy == nil || *policy != policyv1.AlwaysAllow),
	}
	// Evictions are refused until the status has caught up with the spec.
	if from.Status.ObservedGeneration < from.Generation {
		added.allowed = 0
	}
	b.budgets[from.Namespace] = append(b.budgets[from.Namespace], added)
}

func podName(p *corev1.Pod) string { return p.Namespace + "/" + p.Name }

func finished(p *corev1.Pod) bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

func belongsToNode(p *corev1.Pod) bool {
	_, mirror := p.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOfNoCopy(p)
	return mirror || owner != nil && owner.Kind == "DaemonSet"
}

// workloadOf tells a Deployment from its ReplicaSet's name, which saves a
// listing and a permission.
func workloadOf(p *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(p)
	if owner == nil {
		return "Pod " + podName(p)
	}
	if name, ok := strings.CutSuffix(owner.Name, "-"+p.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok && owner.Kind == "ReplicaSet" {
		return "Deployment " + p.Namespace + "/" + name
	}
	return owner.Kind + " " + p.Namespace + "/" + owner.Name
}

func isAutoscaler(p *corev1.Pod) bool {
	if p.Status.Phase != corev1.PodRunning {
		return false
	}
	names := []string{p.Labels["app"], p.Labels["k8s-app"], p.Labels["app.kubernetes.io/name"]}
	for _, container := range p.Spec.Containers {
		image, _, _ := strings.Cut(path.Base(container.Image), ":")
		names = append(names, strings.TrimSuffix(image, "@sha256"))
	}
	return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, "cluster-autoscaler") })
}
