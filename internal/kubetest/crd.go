//go:build integration

package kubetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
)

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// InstallCRDs creates every CustomResourceDefinition in the YAML files, and
// waits until discovery lists them. They are removed, with their objects, when
// t ends, so that subtests can take turns on one server.
func (s *Server) InstallCRDs(t testing.TB, files ...[]byte) {
	t.Helper()
	for _, name := range s.KeepCRDs(t, files...) {
		t.Cleanup(func() { remove(t, s.crds(), name) })
	}
}

// KeepCRDs installs them for the server's life, which suits objects that have
// finalizers. It returns their names.
func (s *Server) KeepCRDs(t testing.TB, files ...[]byte) (names []string) {
	t.Helper()
	for _, file := range files {
		for _, crd := range documents(t, file) {
			_, err := s.crds().Create(context.Background(), crd, metav1.CreateOptions{})
			check(t, err)
			await(t, crd.GetName()+" to be served", func(context.Context) error { return s.serves(crd) })
			names = append(names, crd.GetName())
		}
	}
	return names
}

func (s *Server) crds() dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(s.Config).Resource(crdResource)
}

func documents(t testing.TB, file []byte) (objects []*unstructured.Unstructured) {
	t.Helper()
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(file))
	for {
		var fields map[string]any
		err := decoder.Decode(&fields)
		if errors.Is(err, io.EOF) {
			return objects
		}
		check(t, err)
		if fields != nil {
			objects = append(objects, &unstructured.Unstructured{Object: fields})
		}
	}
}

func (s *Server) serves(crd *unstructured.Unstructured) error {
	client, err := discovery.NewDiscoveryClientForConfig(s.Config)
	if err != nil {
		return err
	}
	_, lists, _ := client.ServerGroupsAndResources()
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion)
		if slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name+"."+version.Group == crd.GetName() }) {
			return nil
		}
	}
	return errors.New("discovery does not list it")
}

func remove(t testing.TB, crds dynamic.ResourceInterface, name string) {
	check(t, crds.Delete(context.Background(), name, metav1.DeleteOptions{}))
	await(t, name+" to be removed", func(ctx context.Context) error {
		_, err := crds.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(fmt.Errorf("%s is still there; an object may have a finalizer", name), err)
	})
}
