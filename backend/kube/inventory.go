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
)

// Inventory is a cluster as one read found it. It is never changed, so
// goroutines can share it.
type Inventory struct {
	nodes         []*node
	byName        map[string]*node
	byInstance    map[string]*node
	waiting       []*pod
	budgets       map[string][]*budget // by namespace
	budgetsUnread string
	autoscaler    string
}

type node struct {
	site
	instance        string
	created         time.Time
	ready, cordoned bool
	pressure        []string
	allocatable     amounts
	requested       amounts
	resident        amounts // the part of requested that every such node carries
	movable         []*pod
}

type pod struct {
	name      string // namespace/name
	workload  string
	unmanaged bool
	started   bool
	ready     bool
	reason    string // why it has no node
	requests  amounts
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

// stocktake builds an Inventory, nodes first. Replicas share one placement and
// one identity, so that each is stored, and later matched, once.
type stocktake struct {
	*Inventory
	placements map[string]*placement
	identities map[string]*identity
}

func newStocktake() *stocktake {
	return &stocktake{
		Inventory:  &Inventory{byName: map[string]*node{}, byInstance: map[string]*node{}, budgets: map[string][]*budget{}},
		placements: map[string]*placement{},
		identities: map[string]*identity{},
	}
}

func (s *stocktake) addNode(from *corev1.Node) {
	// Providers end the id with /INSTANCE or, on Alibaba Cloud, .INSTANCE.
	providerID := from.Spec.ProviderID
	added := &node{
		site:        newSite(from.Name, from.Labels, from.Spec.Taints),
		instance:    providerID[strings.LastIndexAny(providerID, "/.")+1:],
		created:     from.CreationTimestamp.Time,
		cordoned:    from.Spec.Unschedulable,
		allocatable: amountsOf(from.Status.Allocatable),
	}
	for _, condition := range from.Status.Conditions {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == corev1.NodeReady:
			added.ready = true
		// Add-ons bring conditions of their own, some of them good when true.
		case strings.HasSuffix(string(condition.Type), "Pressure"), condition.Type == corev1.NodeNetworkUnavailable:
			added.pressure = append(added.pressure, string(condition.Type))
		}
	}
	s.nodes = append(s.nodes, added)
	s.byName[from.Name] = added
	if added.instance != "" {
		s.byInstance[added.instance] = added
	}
}

func (s *stocktake) addPod(from *corev1.Pod) {
	if finished(from) {
		return
	}
	if s.autoscaler == "" && isAutoscaler(from) {
		s.autoscaler = podName(from)
	}
	requests := amountsOf(resource.PodRequests(from, resource.PodResourcesOptions{}))
	requests.pods = 1
	home := s.byName[from.Spec.NodeName]
	if home != nil {
		home.requested.add(requests, 1)
	}
	switch {
	case from.DeletionTimestamp != nil: // already leaving
	case belongsToNode(from):
		if home != nil {
			home.resident.add(requests, 1)
		}
	case home != nil:
		home.movable = append(home.movable, s.reduce(from, requests))
	case from.Spec.NodeName == "" && len(from.Spec.SchedulingGates) == 0:
		s.waiting = append(s.waiting, s.reduce(from, requests))
	}
}

func (s *stocktake) reduce(from *corev1.Pod, requests amounts) *pod {
	reduced := &pod{
		name:      podName(from),
		workload:  workloadOf(from),
		unmanaged: metav1.GetControllerOfNoCopy(from) == nil,
		started:   from.Status.Phase != corev1.PodPending,
		requests:  requests,
	}
	for _, condition := range from.Status.Conditions {
		switch condition.Type {
		case corev1.PodReady:
			reduced.ready = condition.Status == corev1.ConditionTrue
		case corev1.PodScheduled:
			reduced.reason = cmp.Or(condition.Message, condition.Reason)
		}
	}
	key := placementKey(&from.Spec)
	if s.placements[key] == nil {
		s.placements[key] = newPlacement(&from.Spec)
	}
	reduced.placement = s.placements[key]
	key = from.Namespace + "/" + labels.Set(from.Labels).String()
	if s.identities[key] == nil {
		s.identities[key] = &identity{from.Namespace, from.Labels}
	}
	reduced.identity = s.identities[key]
	return reduced
}

func (s *stocktake) addBudget(from *policyv1.PodDisruptionBudget) {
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
	s.budgets[from.Namespace] = append(s.budgets[from.Namespace], added)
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
