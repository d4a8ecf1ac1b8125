package crossplane

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/internal/eksrules"
	"pooldeck/backend/internal/mask"
)

func (r *resource) details() []backend.Section {
	desired, observed := flatten(r.Spec.ForProvider), flatten(r.Status.AtProvider)
	definition, references := backend.Section{Title: "Desired and observed"}, backend.Section{Title: "References"}
	for _, name := range slices.Sorted(maps.Keys(desired)) {
		if isReference(name) {
			references.Add(name, desired[name])
			continue
		}
		seen, known := observed[name]
		known = known || r.reportsAbsence(name)
		definition.Fields = append(definition.Fields, backend.Field{Name: name, Value: desired[name], Observed: seen, Differs: known && seen != desired[name]})
		delete(observed, name)
	}
	conditions := backend.Section{Title: "Conditions"}
	for _, c := range r.Status.Conditions {
		conditions.Add(c.Type, c.Status+", "+c.String())
	}
	return backend.Filled(r.management(), definition, listed("initProvider", flatten(r.Spec.InitProvider)), references, listed("Observed only", observed), conditions)
}

// reportsAbsence is true of fields that the status leaves out only when AWS has none.
func (r *resource) reportsAbsence(name string) bool {
	return r.observed.ARN != "" && (name == "taint" || name == "labels")
}

var deletionWords = map[backend.Deletion]string{backend.DeletesMachines: "deletes it in AWS", backend.OrphansMachines: "leaves it running in AWS"}

func (r *resource) management() backend.Section {
	section := backend.Section{Title: "Crossplane"}
	section.Add("Resource", r.kind.name+" "+r.kind.apiVersion())
	section.Add("Name in AWS", r.externalName())
	if owner := r.owner(); owner != nil {
		section.Add("Owner", owner.String())
	}
	section.Add("Management policies", cmp.Or(r.Spec.ManagementPolicy, strings.Join(r.Spec.policies(), ", "), "none (paused)"))
	section.Add("Deletion policy", r.Spec.DeletionPolicy)
	section.Add("Deleting it", deletionWords[r.onDelete()])
	section.Add("Provider config", cmp.Or(r.Spec.Provider, r.Spec.ProviderConfig).String())
	section.Add("Connection secret", r.Spec.Secret.String())
	section.Add("Connection details published to", r.Spec.PublishedSecret.String())
	return section
}

func listed(title string, values flatFields) backend.Section {
	section := backend.Section{Title: title, Fields: make([]backend.Field, 0, len(values))}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		section.Add(name, values[name])
	}
	return section
}

func isReference(path string) bool {
	for part := range strings.SplitSeq(path, ".") {
		if strings.HasSuffix(part, "Ref") || strings.HasSuffix(part, "Refs") || strings.HasSuffix(part, "Selector") {
			return true
		}
	}
	return false
}

// flatFields holds parameters by dotted path. It knows no schema, so every
// field of every version shows, and both shapes of a block read the same.
type flatFields map[string]string

func flatten(raw json.RawMessage) flatFields {
	var fields map[string]any
	if decode(raw, &fields) != nil || len(fields) == 0 {
		return nil
	}
	flat := make(flatFields, 2*len(fields))
	for name, value := range fields {
		flat.add(name, value)
	}
	return flat
}

func (f flatFields) add(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, inner := range value {
			switch {
			case path == "tags" && inner != nil:
				f.put(path+"."+name, mask.Tag(name, fmt.Sprint(inner)))
			case path == "labels" || strings.HasSuffix(path, ".matchLabels"):
				f.add(path, fmt.Sprint(name, "=", inner))
			case path != "tagsAll":
				f.add(path+"."+name, inner)
			}
		}
	case []any:
		for _, item := range value {
			if fields, ok := item.(map[string]any); ok && (path == "taint" || path == "taints") {
				item = taintText(fields)
			}
			f.add(path, item)
		}
	case string:
		f.put(path, value)
	case float64:
		f.put(path, strconv.FormatFloat(value, 'f', -1, 64))
	case bool:
		f.put(path, strconv.FormatBool(value))
	}
}

// put keeps the values of one path sorted, since AWS treats its lists as sets.
func (f flatFields) put(path, value string) {
	if value == "" || strings.HasPrefix(path, "certificateAuthority") {
		return
	}
	if earlier, found := f[path]; found {
		values := append(strings.Split(earlier, ", "), value)
		slices.Sort(values)
		value = strings.Join(values, ", ")
	}
	f[path] = value
}

func taintText(fields map[string]any) string {
	key, _ := fields["key"].(string)
	value, _ := fields["value"].(string)
	effect, _ := fields["effect"].(string)
	return eksrules.Taint{Key: key, Value: value, Effect: effect}.Read().String()
}
