package kubesim

import (
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var documents = map[string]any{
	"/api":  metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}},
	"/apis": metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}, Groups: []metav1.APIGroup{group("apps"), group("policy")}},
	"/api/v1": resources("v1",
		metav1.APIResource{Name: "nodes", Kind: "Node", ShortNames: []string{"no"}, Verbs: []string{"get", "list", "patch"}},
		metav1.APIResource{Name: "pods", Kind: "Pod", Namespaced: true, ShortNames: []string{"po"}, Verbs: []string{"get", "list"}},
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
	version := metav1.GroupVersionForDiscovery{GroupVersion: name + "/v1", Version: "v1"}
	return metav1.APIGroup{Name: name, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version}
}

func resources(groupVersion string, served ...metav1.APIResource) metav1.APIResourceList {
	return metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: groupVersion, APIResources: served}
}

// discover answers for every path that is not a resource's.
func discover(asked call) (any, error) {
	if document, ok := documents[asked.URL.Path]; ok && asked.Method == http.MethodGet {
		return document, nil
	}
	return nil, apierrors.NewGenericServerResponse(http.StatusNotFound, asked.Method, schema.GroupResource{}, "", "", 0, false)
}
