//go:build integration

package kubetest

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
)

const widgetCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.org}
spec:
  group: example.org
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`

func TestOnlyAdminReadsAnInstalledKind(t *testing.T) {
	server := Start(t)
	server.InstallCRDs(t, []byte(widgetCRD))
	logins, err := clientcmd.LoadFromFile(server.Kubeconfig)
	check(t, err)
	listAs := func(name string) error {
		config, err := clientcmd.NewNonInteractiveClientConfig(*logins, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
		check(t, err)
		widgets := schema.GroupVersionResource{Group: "example.org", Version: "v1", Resource: "widgets"}
		_, err = dynamic.NewForConfigOrDie(config).Resource(widgets).List(t.Context(), metav1.ListOptions{})
		return err
	}
	check(t, listAs("admin"))
	if err := listAs("nobody"); !apierrors.IsForbidden(err) {
		t.Errorf("nobody's list: %v, want it forbidden", err)
	}
}
