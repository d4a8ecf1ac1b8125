package karpentersim

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend/sim"
)

// leaves are an object's values by their paths, whose parts a newline joins. A list is one value.
type leaves map[string]string

func leavesOf(p nodePool) leaves {
	found := leaves{}
	p.TypeMeta, p.ObjectMeta = metav1.TypeMeta{}, metav1.ObjectMeta{Labels: p.Labels, Annotations: p.Annotations}
	found.add("", sim.JSON(p))
	return found
}

func (l leaves) add(path string, value json.RawMessage) {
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

// own gives a writer the fields that it set. One that only removes fields keeps its time.
func (p *pool) own(name, subresource string, before, after leaves, at time.Time) {
	taken := map[string]bool{}
	for path, value := range after {
		if before[path] != value {
			taken[path] = true
		}
	}
	for _, m := range p.managers {
		maps.DeleteFunc(m.paths, func(path string, _ bool) bool { return taken[path] || after[path] == "" })
	}
	if len(taken) > 0 {
		writer := sim.Find(p.managers, func(m *manager) bool { return m.name == name && m.subresource == subresource })
		if writer == nil {
			writer = &manager{name: name, subresource: subresource, paths: map[string]bool{}}
			p.managers = append(p.managers, writer)
		}
		writer.at = at
		maps.Copy(writer.paths, taken)
	}
	p.managers = slices.DeleteFunc(p.managers, func(m *manager) bool { return len(m.paths) == 0 })
	p.ManagedFields = nil
	for _, m := range p.managers {
		p.ManagedFields = append(p.ManagedFields, m.entry())
	}
}

type fieldTree map[string]fieldTree

func (m *manager) entry() metav1.ManagedFieldsEntry {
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
		Manager: m.name, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: groupVersion.String(),
		Time: new(metav1.NewTime(m.at)), FieldsType: "FieldsV1", FieldsV1: fields, Subresource: m.subresource,
	}
}
