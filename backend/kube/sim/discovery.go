package kubesim

import (
	"maps"
	"net/http"
	"path"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"
)

var builtIn = map[string]any{
	"/version": version.Info{Major: "1", Minor: "33", GitVersion: "v1.33.0-sandbox"},
	"/api":     metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}},
	"/api/v1": resources("v1",
		metav1.APIResource{Name: "namespaces", Kind: "Namespace", ShortNames: []string{"ns"}, Verbs: []string{"list"}},
		metav1.APIResource{Name: "nodes", Kind: "Node", ShortNames: []string{"no"}, Verbs: []string{"get", "list", "patch", "watch"}},
		metav1.APIResource{Name: "pods", Kind: "Pod", Namespaced: true, ShortNames: []string{"po"}, Verbs: []string{"get", "list", "watch"}},
		metav1.APIResource{Name: "pods/eviction", Kind: "Eviction", Namespaced: true, Group: "policy", Version: "v1", Verbs: []string{"create"}},
	),
	"/apis/apps/v1": resources("apps/v1",
		metav1.APIResource{Name: "daemonsets", Kind: daemonSet, Namespaced: true, Verbs: []string{"get"}},
	),
	"/apis/policy/v1": resources("policy/v1",
		metav1.APIResource{Name: "poddisruptionbudgets", Kind: "PodDisruptionBudget", Namespaced: true, ShortNames: []string{"pdb"}, Verbs: []string{"list"}},
	),
}

func group(name string) metav1.APIGroup {
	only := metav1.GroupVersionForDiscovery{GroupVersion: name + "/v1", Version: "v1"}
	return metav1.APIGroup{Name: name, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only}
}

func resources(groupVersion string, served ...metav1.APIResource) metav1.APIResourceList {
	return metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: groupVersion, APIResources: served}
}

// documents adds the tables to what is built in.
func (c *cluster) documents() map[string]any {
	documents := maps.Clone(builtIn)
	groups := []metav1.APIGroup{group("apps"), group("policy")}
	for _, table := range c.tables {
		listed, known := documents[table.root()].(metav1.APIResourceList)
		if !known {
			named := group(table.Group)
			groups = append(groups, named)
			named.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}
			documents["/apis/"+table.Group] = named
		}
		documents[table.root()] = resources(table.String(), append(slices.Clone(listed.APIResources),
			metav1.APIResource{Name: table.Plural, Kind: table.Kind, Namespaced: table.Namespaced, Verbs: table.verbs})...)
	}
	documents["/apis"] = metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}, Groups: groups}
	return documents
}

// discover answers for every path that is not a resource's.
func (c *cluster) discover(asked call) (any, error) {
	if document, ok := c.documents()[asked.URL.Path]; ok && asked.Method == http.MethodGet {
		return document, nil
	}
	return nil, apierrors.NewGenericServerResponse(http.StatusNotFound, asked.Method, schema.GroupResource{}, "", "", 0, false)
}

// reviewAccess allows what the sandbox serves, so that k9s asks for nothing else.
func (c *cluster) reviewAccess(asked call) (any, error) {
	var review authorizationv1.SelfSubjectAccessReview
	_, kind, err := scheme.Codecs.UniversalDeserializer().Decode(asked.body, nil, &review)
	if err != nil {
		return nil, err
	}
	review.SetGroupVersionKind(*kind)
	wanted := review.Spec.ResourceAttributes
	for _, document := range c.documents() {
		if list, ok := document.(metav1.APIResourceList); ok && wanted != nil {
			review.Status.Allowed = review.Status.Allowed || slices.ContainsFunc(list.APIResources, func(served metav1.APIResource) bool {
				return served.Name == path.Join(wanted.Resource, wanted.Subresource) && slices.Contains(served.Verbs, wanted.Verb)
			})
		}
	}
	if wanted != nil && c.denies(wanted.Verb, path.Join(wanted.Resource, wanted.Subresource)) {
		review.Status.Allowed = false
	}
	return review, nil
}
