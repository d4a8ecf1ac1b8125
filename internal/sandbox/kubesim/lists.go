package kubesim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// entry is an object that is built only if it is selected.
type entry[Object metav1.Object] struct {
	namespace, name string
	fields          fields.Set
	build           func() Object
}

func (e entry[Object]) key() string { return e.namespace + "/" + e.name }

type list[Object any] struct {
	metav1.TypeMeta
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []Object        `json:"items"`
}

func (c *cluster) listNamespaces(asked call) (any, error) {
	names := map[string]bool{metav1.NamespaceDefault: true}
	for _, w := range c.workloads {
		names[w.namespace] = true
	}
	var entries []entry[*corev1.Namespace]
	for name := range names {
		entries = append(entries, entry[*corev1.Namespace]{"", name, fields.Set{}, func() *corev1.Namespace {
			return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NamespaceStatus{Phase: corev1.NamespaceActive}}
		}})
	}
	return page(asked, metav1.TypeMeta{APIVersion: "v1", Kind: "NamespaceList"}, entries)
}

func (c *cluster) listNodes(asked call) (any, error) {
	var entries []entry[*corev1.Node]
	for _, n := range c.nodes {
		entries = append(entries, entry[*corev1.Node]{"", n.Name, fields.Set{}, func() *corev1.Node { return new(n.object()) }})
	}
	return page(asked, metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"}, entries)
}

func (c *cluster) listPods(asked call) (any, error) {
	var entries []entry[*corev1.Pod]
	for _, p := range c.pods {
		selectable := fields.Set{"spec.nodeName": p.nodeName(), "status.phase": string(p.phase(c.now))}
		entries = append(entries, entry[*corev1.Pod]{p.owner.namespace, p.name, selectable, func() *corev1.Pod { return new(p.object(c.now)) }})
	}
	return page(asked, metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, entries)
}

func (c *cluster) listBudgets(asked call) (any, error) {
	type budget = *policyv1.PodDisruptionBudget
	var entries []entry[budget]
	for _, w := range c.workloads {
		if w.minAvailable > 0 {
			entries = append(entries, entry[budget]{w.namespace, w.name, fields.Set{}, func() budget { return new(c.budget(w)) }})
		}
	}
	return page(asked, metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudgetList"}, entries)
}

// page selects, and continues after the key that ended the last page.
func page[Object metav1.Object](asked call, kind metav1.TypeMeta, entries []entry[Object]) (any, error) {
	query := asked.URL.Query()
	if query.Has("watch") {
		return nil, apierrors.NewMethodNotSupported(schema.GroupResource{Resource: kind.Kind}, "watch")
	}
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	limit, limitErr := strconv.Atoi(cmp.Or(query.Get("limit"), "0"))
	if err := errors.Join(fieldErr, labelErr, limitErr); err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b entry[Object]) int { return cmp.Compare(a.key(), b.key()) })
	reply := list[Object]{TypeMeta: kind, Items: []Object{}}
	namespace, last := asked.PathValue("namespace"), query.Get("continue")
	for _, candidate := range entries {
		candidate.fields["metadata.name"], candidate.fields["metadata.namespace"] = candidate.name, candidate.namespace
		for _, rule := range byField.Requirements() {
			if !candidate.fields.Has(rule.Field) {
				return nil, fmt.Errorf("field label not supported: %s", rule.Field)
			}
		}
		if candidate.key() <= last || namespace != "" && namespace != candidate.namespace || !byField.Matches(candidate.fields) {
			continue
		}
		if limit > 0 && len(reply.Items) == limit {
			reply.Metadata.Continue = last
			break
		}
		if object := candidate.build(); byLabel.Matches(labels.Set(object.GetLabels())) {
			reply.Items, last = append(reply.Items, object), candidate.key()
		}
	}
	return reply, nil
}
