package gitops

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend"
)

// Edits gives the last write of each field manager that owns part of an object's spec. Kubernetes
// keeps only the write's time and all that its manager owns, so none claims to say what changed.
func Edits(kind string, object metav1.Object) (events []backend.Event) {
	for _, entry := range object.GetManagedFields() {
		var owned fieldSet
		if entry.Time == nil || entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil || owned["f:spec"] == nil {
			continue
		}
		status := "edited"
		if !entry.Time.After(object.GetCreationTimestamp().Time) {
			status = "created"
		}
		events = append(events, backend.Event{
			At: entry.Time.UTC(), Origin: "Kubernetes", Status: status, Summary: kind + " " + status, By: entry.Manager,
			Detail: "this field manager owns spec" + owned["f:spec"].path(),
		})
	}
	return events
}

// fieldSet is the tree of a managedFields entry.
type fieldSet map[string]fieldSet

// path follows the tree to where it forks, as in ".limits.{cpu, memory}".
func (s fieldSet) path() string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if name, isField := strings.CutPrefix(key, "f:"); isField {
			names = append(names, name)
		}
	}
	switch len(names) {
	case 0:
		return ""
	case 1:
		return "." + names[0] + s["f:"+names[0]].path()
	}
	return ".{" + strings.Join(names, ", ") + "}"
}
