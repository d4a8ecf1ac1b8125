package kubesim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend/sim"
)

// Leaves are an object's values by their paths, whose parts a newline joins. A list is one value.
type Leaves map[string]string

// LeavesOf takes an object without the metadata that no manager owns.
func LeavesOf(object any) Leaves {
	found := Leaves{}
	found.add("", sim.JSON(object))
	return found
}

func (l Leaves) add(path string, value json.RawMessage) {
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) != nil {
		l[strings.TrimPrefix(path, "\n")] = string(value)
	}
	for name, member := range members {
		l.add(path+"\n"+name, member)
	}
}

// manager is an entry of managedFields.
type manager struct {
	name, subresource string
	at                time.Time
	paths             map[string]bool
}

// Managers are an object's field managers.
type Managers []*manager

// ManagerOf names the writer of a request.
func ManagerOf(request *http.Request) string {
	agent, _, _ := strings.Cut(request.UserAgent(), "/")
	return cmp.Or(request.URL.Query().Get("fieldManager"), agent, "Go-http-client")
}

// Own gives a writer the fields that it set. One that only removes fields keeps its time.
func (all *Managers) Own(name, subresource string, before, after Leaves, at time.Time) {
	taken := map[string]bool{}
	for path, value := range after {
		if before[path] != value {
			taken[path] = true
		}
	}
	for _, m := range *all {
		maps.DeleteFunc(m.paths, func(path string, _ bool) bool { return taken[path] || after[path] == "" })
	}
	if len(taken) > 0 {
		writer := sim.Find(*all, func(m *manager) bool { return m.name == name && m.subresource == subresource })
		if writer == nil {
			writer = &manager{name: name, subresource: subresource, paths: map[string]bool{}}
			*all = append(*all, writer)
		}
		writer.at = at
		maps.Copy(writer.paths, taken)
	}
	*all = slices.DeleteFunc(*all, func(m *manager) bool { return len(m.paths) == 0 })
}

// Entries are the object's managedFields.
func (all *Managers) Entries(apiVersion string) (entries []metav1.ManagedFieldsEntry) {
	for _, m := range *all {
		entries = append(entries, m.entry(apiVersion))
	}
	return entries
}

type fieldTree map[string]fieldTree

func (m *manager) entry(apiVersion string) metav1.ManagedFieldsEntry {
	root := fieldTree{}
	for path := range m.paths {
		branch := root
		for name := range strings.SplitSeq(path, "\n") {
			if branch["f:"+name] == nil {
				branch["f:"+name] = fieldTree{}
			}
			branch = branch["f:"+name]
		}
	}
	fields := &metav1.FieldsV1{}
	_ = fields.UnmarshalJSON(sim.JSON(root))
	return metav1.ManagedFieldsEntry{
		Manager: m.name, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: apiVersion,
		Time: new(metav1.NewTime(m.at)), FieldsType: "FieldsV1", FieldsV1: fields, Subresource: m.subresource,
	}
}
