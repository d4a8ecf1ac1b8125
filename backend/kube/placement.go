package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"pooldeck/backend"
)

// nodeTraits is what a pod's placement rules see of a node.
type nodeTraits struct {
	name string
	// object has only the labels: matching a named node costs a map each time.
	object *corev1.Node
	taints []corev1.Taint
}

func newNodeTraits(name string, nodeLabels map[string]string, taints []corev1.Taint) nodeTraits {
	return nodeTraits{name, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: nodeLabels}}, taints}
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

func (p *placement) toleratesAll(taints []corev1.Taint) bool {
	for i := range taints {
		if taint := &taints[i]; taint.Effect != corev1.TaintEffectPreferNoSchedule && !tolerates(p.tolerations, taint) {
			return false
		}
	}
	return true
}

func (p *placement) allows(where nodeTraits) bool {
	if !p.toleratesAll(where.taints) {
		return false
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
	return slices.IndexFunc(tolerations, func(toleration corev1.Toleration) bool { return toleration.ToleratesTaint(klog.Logger{}, taint, true) })
}

func kubeTaints(taints []backend.Taint) []corev1.Taint {
	return backend.Map(taints, func(taint backend.Taint) corev1.Taint {
		return corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)}
	})
}
