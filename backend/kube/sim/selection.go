package kubesim

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// The fields that a selector may name, besides an object's name and namespace.
const (
	unschedulableField = "spec.unschedulable"
	nodeNameField      = "spec.nodeName"
	phaseField         = "status.phase"
)

var selectable = map[string][]string{"Node": {unschedulableField}, "Pod": {nodeNameField, phaseField}, "Event": slices.Collect(maps.Keys(eventFields(&corev1.Event{})))}

func eventFields(e *corev1.Event) fields.Set {
	about := e.InvolvedObject
	return fields.Set{
		"type": e.Type, "reason": e.Reason, "source": e.Source.Component, "reportingComponent": e.ReportingController,
		"involvedObject.apiVersion": about.APIVersion, "involvedObject.kind": about.Kind, "involvedObject.namespace": about.Namespace,
		"involvedObject.name": about.Name, "involvedObject.uid": string(about.UID),
	}
}

// entry is one version of an object, which is built only if it is selected.
type entry struct {
	namespace, name string
	version         int
	// field reads one of its kind's selectable fields.
	field func(name string) string
	build func() metav1.Object
}

func (e *entry) key() string { return e.namespace + "/" + e.name }

func (e *entry) object() metav1.Object {
	object := e.build()
	if e.version > 0 {
		object.SetResourceVersion(strconv.Itoa(e.version))
	}
	return object
}

// Has and Get make an entry a [fields.Fields].
func (e *entry) Has(string) bool { return true }

func (e *entry) Get(field string) string {
	switch field {
	case "metadata.name":
		return e.name
	case "metadata.namespace":
		return e.namespace
	}
	return e.field(field)
}

// selection is the objects that a list or a watch asks for.
type selection struct {
	namespace string
	byField   fields.Selector
	byLabel   labels.Selector
}

func selectionOf(request *http.Request, kind string) (selection, error) {
	query := request.URL.Query()
	byField, fieldErr := fields.ParseSelector(query.Get("fieldSelector"))
	byLabel, labelErr := labels.Parse(query.Get("labelSelector"))
	if err := errors.Join(fieldErr, labelErr); err != nil {
		return selection{}, err
	}
	for _, rule := range byField.Requirements() {
		if rule.Field != "metadata.name" && rule.Field != "metadata.namespace" && !slices.Contains(selectable[kind], rule.Field) {
			return selection{}, fmt.Errorf("field label not supported: %s", rule.Field)
		}
	}
	return selection{request.PathValue("namespace"), byField, byLabel}, nil
}

func (s selection) includes(e *entry) bool {
	return e != nil && (s.namespace == "" || s.namespace == e.namespace) && s.byField.Matches(e) &&
		(s.byLabel.Empty() || s.byLabel.Matches(labels.Set(e.build().GetLabels())))
}
