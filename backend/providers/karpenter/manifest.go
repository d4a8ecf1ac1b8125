package karpenter

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"pooldeck/backend"
	"pooldeck/backend/internal/gitops"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/kube"
)

// manifest is a NodePool as its author would write it. It stays untyped, to keep the fields that pooldeck does not know.
type manifest struct {
	unstructured.Unstructured
	// omitted names what someone might miss in it.
	omitted []string
}

func (p place) manifest(ctx context.Context) (*manifest, *nodePool, error) {
	whole, err := p.whole(ctx)
	if err != nil {
		return nil, nil, err
	}
	m := &manifest{Unstructured: unstructured.Unstructured{Object: map[string]any{"spec": whole.Object["spec"]}}}
	m.SetGroupVersionKind(whole.GroupVersionKind())
	m.SetName(whole.GetName())
	m.SetLabels(m.without("label", whole.GetLabels(), gitops.IsMark))
	annotations := whole.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key == corev1.LastAppliedConfigAnnotation || strings.HasPrefix(key, poolLabel+"-hash") || strings.HasPrefix(key, "pooldeck/")
	})
	m.SetAnnotations(m.without("annotation", annotations, gitops.IsMark))
	definition, err := kube.Decode[*nodePool](whole)
	return m, definition, err
}

// without drops the pairs that are foreign, or may hold a secret. It is nil if none is left.
func (m *manifest) without(what string, pairs map[string]string, foreign func(key string) bool) map[string]string {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		if foreign(key) || mask.Tag(key, pairs[key]) != pairs[key] {
			delete(pairs, key)
			m.omitted = append(m.omitted, what+" "+key)
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	return pairs
}

func (r *resident) Export(ctx context.Context, pool backend.Pool) (file []byte, omitted []string, err error) {
	at, err := r.find(ctx, pool.Ref)
	if err != nil {
		return nil, nil, err
	}
	m, definition, err := at.manifest(ctx)
	if err != nil {
		return nil, nil, err
	}
	path := []string{"spec", "template", "metadata", "annotations"}
	if onNodes, _, _ := unstructured.NestedStringMap(m.Object, path...); len(onNodes) > 0 {
		_ = unstructured.SetNestedStringMap(m.Object, m.without("node annotation", onNodes, func(string) bool { return false }), path...) // the path has just been read
	}
	file, err = yaml.Marshal(m.Object)
	return file, append(m.omitted, "its node class, "+definition.template().Class.String()), err
}

// copyFor is the manifest of a clone.
func (p place) copyFor(ctx context.Context, change backend.Change) (*manifest, error) {
	m, original, err := p.manifest(ctx)
	if err != nil {
		return nil, err
	}
	if string(original.UID) != change.Pool.UID {
		return nil, errChanged
	}
	chosen := change.New
	m.SetName(chosen.Name)
	limits := map[string]quantity{}
	for _, name := range chosen.Sizes.Limits.Resources() {
		limits[name] = quantity{chosen.Sizes.Limits.Of(name), original.keepsNumber(name)}
	}
	spec, _ := m.Object["spec"].(map[string]any)
	if spec["limits"] = limits; len(limits) == 0 {
		delete(spec, "limits")
	}
	if original.static() {
		spec["replicas"] = chosen.Sizes.Desired.N
	}
	if len(chosen.InstanceTypes) > 0 && !slices.Equal(chosen.InstanceTypes, original.named(corev1.LabelInstanceTypeStable)) {
		m.require(corev1.LabelInstanceTypeStable, chosen.InstanceTypes...)
	}
	if chosen.SpotChosen {
		m.require(capacityTypeLabel, map[bool]string{true: "spot", false: "on-demand"}[chosen.Spot])
	}
	return m, nil
}

// require puts one rule in the place of all that the template says of a label.
func (m *manifest) require(key string, values ...string) {
	unstructured.RemoveNestedField(m.Object, "spec", "template", "metadata", "labels", key)
	found, _, _ := unstructured.NestedFieldNoCopy(m.Object, "spec", "template", "spec")
	template, _ := found.(map[string]any)
	rules, _ := template["requirements"].([]any)
	rules = slices.DeleteFunc(rules, func(rule any) bool {
		fields, _ := rule.(map[string]any)
		return fields["key"] == key
	})
	template["requirements"] = append(rules, backend.Requirement{Key: key, Operator: "In", Values: values})
}

func (v *preview) copying(ctx context.Context, at place) error {
	chosen := v.change.New
	m, err := at.copyFor(ctx, v.change)
	if err != nil {
		return err
	}
	v.Calls = []string{"POST nodepools/" + chosen.Name}
	v.checkReplicas(chosen.Sizes)
	v.checkTaints()
	if len(chosen.Subnets) > 0 {
		v.Refuse("a NodePool takes its subnets from its node class, %s; leave out --subnets", v.template().Class)
	}
	if v.autoMode() && (chosen.Name == "general-purpose" || chosen.Name == "system") {
		v.Refuse("EKS Auto Mode keeps the name %s for a pool of its own; choose another", chosen.Name)
	}
	var hardware []string
	for _, rule := range v.template().Requirements {
		if rule.Key != corev1.LabelInstanceTypeStable && (strings.Contains(rule.Key, "/instance-") || strings.Contains(rule.Key, "/sku-") || rule.Key == corev1.LabelArchStable) {
			hardware = append(hardware, strings.TrimSpace(rule.Key+" "+rule.Operator+" "+strings.Join(rule.Values, ",")))
		}
	}
	if len(hardware) > 0 && len(chosen.InstanceTypes) > 0 && !slices.Equal(chosen.InstanceTypes, v.named(corev1.LabelInstanceTypeStable)) {
		v.Warn("The new types must also meet the requirements that are copied: %s.", strings.Join(hardware, "; "))
	}
	if len(m.omitted) > 0 {
		v.Warn("Not copied: %s.", strings.Join(m.omitted, ", "))
	}
	if owner := v.change.Pool.Owner; owner != nil {
		v.Warn("The copy is not part of %s, so nothing in Git or Terraform defines it.", owner)
	}
	return nil
}

func (p place) clone(ctx context.Context, change backend.Change) error {
	m, err := p.copyFor(ctx, change)
	if err != nil {
		return err
	}
	annotations := map[string]string{tokenKey: change.Token}
	maps.Copy(annotations, m.GetAnnotations())
	m.SetAnnotations(annotations)
	taken := false
	err = p.Write("create NodePool "+m.GetName(), func(api dynamic.Interface) error {
		_, err := api.Resource(nodePools).Create(ctx, &m.Unstructured, metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: "Strict"})
		taken = apierrors.IsAlreadyExists(err)
		return err
	})
	if !taken {
		return err
	}
	p.name = m.GetName()
	if found, err := p.definition(ctx); err == nil && found.Annotations[tokenKey] == change.Token {
		return nil
	}
	return backend.Errorf(backend.KindRejected, "NodePool %s exists already", p.name).WithRemedy("choose another name")
}
