package kube

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"pooldeck/backend"
)

// amounts are resources asked for or on offer.
type amounts struct {
	cpu, memory, pods int64
	other             map[corev1.ResourceName]int64 // GPUs, storage and the like
}

func amountsOf(list corev1.ResourceList) amounts {
	var sum amounts
	for name, quantity := range list {
		switch {
		case name == corev1.ResourceCPU:
			sum.cpu = quantity.MilliValue()
		case name == corev1.ResourceMemory:
			sum.memory = quantity.Value()
		case name == corev1.ResourcePods:
			sum.pods = quantity.Value()
		case !quantity.IsZero():
			sum.addOther(name, quantity.Value())
		}
	}
	return sum
}

func (a *amounts) add(more amounts, times int64) {
	a.cpu += more.cpu * times
	a.memory += more.memory * times
	a.pods += more.pods * times
	for name, amount := range more.other {
		a.addOther(name, amount*times)
	}
}

func (a *amounts) addOther(name corev1.ResourceName, amount int64) {
	if a.other == nil {
		a.other = map[corev1.ResourceName]int64{}
	}
	a.other[name] += amount
}

func (a amounts) minus(less amounts) amounts {
	a.other = maps.Clone(a.other)
	a.add(less, -1)
	return a
}

// holds reports whether there is room for asked. As in the scheduler, a
// resource that is overdrawn stops only those who ask for it.
func (a *amounts) holds(asked *amounts) bool {
	if asked.cpu > max(a.cpu, 0) || asked.memory > max(a.memory, 0) || asked.pods > a.pods {
		return false
	}
	for name, amount := range asked.other {
		if amount > a.other[name] {
			return false
		}
	}
	return true
}

// site is what a pod's placement rules see of a node.
type site struct {
	name string
	// object has only the labels: matching a named node costs a map each time.
	object *corev1.Node
	taints []corev1.Taint
}

func newSite(name string, nodeLabels map[string]string, taints []corev1.Taint) site {
	return site{name, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: nodeLabels}}, taints}
}

// placement is where a pod may run, room aside.
type placement struct {
	selector    map[string]string
	required    *corev1.NodeSelector
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
	byName      bool // the affinity looks at a node's name
	pinned      bool // only nodes that it names will do
}

func newPlacement(spec *corev1.PodSpec) *placement {
	rules := &placement{
		selector:    spec.NodeSelector,
		required:    requiredAffinity(spec),
		affinity:    nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity),
		tolerations: spec.Tolerations,
	}
	rules.byName = rules.required != nil && slices.ContainsFunc(rules.required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return len(term.MatchFields) > 0
	})
	rules.pinned = spec.NodeSelector[corev1.LabelHostname] != "" ||
		rules.required != nil && !slices.ContainsFunc(rules.required.NodeSelectorTerms, namesNoNode)
	return rules
}

func namesNoNode(term corev1.NodeSelectorTerm) bool {
	return !slices.ContainsFunc(slices.Concat(term.MatchExpressions, term.MatchFields), func(rule corev1.NodeSelectorRequirement) bool {
		return rule.Operator == corev1.NodeSelectorOpIn && (rule.Key == corev1.LabelHostname || rule.Key == metav1.ObjectNameField)
	})
}

func requiredAffinity(spec *corev1.PodSpec) *corev1.NodeSelector {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	return spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// placementKey is the same for specs with the same placement.
func placementKey(spec *corev1.PodSpec) string {
	var key strings.Builder
	key.WriteString(labels.Set(spec.NodeSelector).String() + "\n" + requiredAffinity(spec).String())
	for i := range spec.Tolerations {
		key.WriteString(spec.Tolerations[i].String())
	}
	return key.String()
}

func (p *placement) allows(where site) bool {
	for i := range where.taints {
		if taint := &where.taints[i]; taint.Effect != corev1.TaintEffectPreferNoSchedule && !tolerates(p.tolerations, taint) {
			return false
		}
	}
	object := where.object
	if p.byName {
		object = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: where.name, Labels: object.Labels}}
	}
	// A term that cannot be parsed matches nothing, for the scheduler too.
	matches, _ := p.affinity.Match(object)
	return matches
}

// evictedBy reports whether NoExecute taints turn the pod out, now or later.
// Kubernetes goes by the first toleration that matches each.
func (p *placement) evictedBy(taints []corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(taint corev1.Taint) bool {
		i := firstToleration(p.tolerations, &taint)
		return taint.Effect == corev1.TaintEffectNoExecute && (i < 0 || p.tolerations[i].TolerationSeconds != nil)
	})
}

func tolerates(tolerations []corev1.Toleration, taint *corev1.Taint) bool {
	return firstToleration(tolerations, taint) >= 0
}

func firstToleration(tolerations []corev1.Toleration, taint *corev1.Taint) int {
	for i := range tolerations {
		if tolerations[i].ToleratesTaint(klog.Logger{}, taint, true) {
			return i
		}
	}
	return -1
}

func kubeTaints(taints []backend.Taint) []corev1.Taint {
	converted := make([]corev1.Taint, len(taints))
	for i, taint := range taints {
		converted[i] = corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)}
	}
	return converted
}
