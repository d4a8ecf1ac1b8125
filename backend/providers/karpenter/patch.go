package karpenter

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

const fieldManager = "pooldeck"

// patch is a JSON merge patch of a NodePool. In its maps, nil removes a key.
type patch struct {
	Metadata struct {
		ResourceVersion string             `json:"resourceVersion"`
		Annotations     map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec specPatch `json:"spec,omitzero"`
}

type specPatch struct {
	Limits   limitsPatch `json:"limits,omitzero"`
	Replicas *int        `json:"replicas,omitempty"`
	Template struct {
		Metadata struct {
			Labels map[string]*string `json:"labels,omitempty"`
		} `json:"metadata,omitzero"`
		Spec struct {
			// The list is atomic, so it is sent whole.
			Taints *[]taintPatch `json:"taints,omitempty"`
		} `json:"spec,omitzero"`
	} `json:"template,omitzero"`
}

type limitsPatch struct {
	changes map[string]*quantity
	// noneLeft takes out the field itself, where an empty one would stay.
	noneLeft bool
}

func (l limitsPatch) MarshalJSON() ([]byte, error) {
	if l.noneLeft {
		return []byte("null"), nil
	}
	return json.Marshal(l.changes)
}

type taintPatch struct {
	Key    string         `json:"key"`
	Value  string         `json:"value,omitempty"`
	Effect backend.Effect `json:"effect"`
}

func set[Value any](pairs *map[string]*Value, key string, value *Value) {
	if *pairs == nil {
		*pairs = map[string]*Value{}
	}
	(*pairs)[key] = value
}

// patchFor makes the patch that takes the pool, as it has just been read, to a change's spec.
func (n *nodePool) patchFor(change backend.Change) (p patch) {
	p.Metadata.ResourceVersion = n.ResourceVersion
	switch after := change.After; change.Action {
	case backend.SetTaints:
		p.Spec.Template.Spec.Taints = new(backend.Map(after.Taints, func(taint backend.Taint) taintPatch { return taintPatch(taint) }))
	case backend.SetLabels:
		before := n.Spec.Template.Metadata.Labels
		for key, value := range after.Labels {
			if was, had := before[key]; !had || was != value {
				set(&p.Spec.Template.Metadata.Labels, key, &value)
			}
		}
		for key := range before {
			if _, kept := after.Labels[key]; !kept {
				set(&p.Spec.Template.Metadata.Labels, key, nil)
			}
		}
	default:
		n.resize(&p, change)
	}
	return p
}

func (n *nodePool) resize(p *patch, change backend.Change) {
	after := change.After.Sizes
	if after.Desired != n.sizes().Desired {
		p.Spec.Replicas = &after.Desired.N
	}
	for _, name := range slices.Concat(after.Limits.Resources(), n.sizes().Limits.Resources()) {
		if text := after.Limits.Of(name); text == "" {
			set(&p.Spec.Limits.changes, name, nil)
		} else if text != n.Spec.Limits[name].text {
			set(&p.Spec.Limits.changes, name, &quantity{text, n.keepsNumber(name)})
		}
	}
	p.Spec.Limits.noneLeft = after.Limits == "" && len(n.Spec.Limits) > 0
	if change.Record != "" {
		set(&p.Metadata.Annotations, recordKey, &change.Record)
	}
	if change.Action != backend.Suspend || n.static() {
		return
	}
	// 0 and "0" are one limit. Changing one for the other moves the generation, which only a live controller follows.
	cpu := n.Spec.Limits[backend.CPU]
	set(&p.Spec.Limits.changes, backend.CPU, &quantity{"0", cpu == quantity{text: "0"}})
	if n.keepsNumber(backend.CPU) {
		set(&p.Metadata.Annotations, numberKey, new("true"))
	} else if n.Annotations[numberKey] != "" {
		set(&p.Metadata.Annotations, numberKey, nil)
	}
}

// keepsNumber reports whether the pool's owner writes a limit as a number.
func (n *nodePool) keepsNumber(name string) bool {
	if name == backend.CPU && n.suspended() {
		return n.Annotations[numberKey] != ""
	}
	return n.Spec.Limits[name].isNumber
}

func (p patch) changesSpec() bool { return !reflect.ValueOf(p.Spec).IsZero() }

func (p patch) String() string {
	var parts []string
	if p.Spec.Replicas != nil {
		parts = append(parts, fmt.Sprintf("replicas=%d", *p.Spec.Replicas))
	}
	for _, name := range slices.Sorted(maps.Keys(p.Spec.Limits.changes)) {
		if limit := p.Spec.Limits.changes[name]; limit == nil {
			parts = append(parts, "remove limits."+name)
		} else {
			parts = append(parts, "limits."+name+"="+limit.text)
		}
	}
	if p.Spec.Template.Spec.Taints != nil {
		parts = append(parts, "template.spec.taints")
	}
	if p.Spec.Template.Metadata.Labels != nil {
		parts = append(parts, "template.metadata.labels")
	}
	if p.Metadata.Annotations[recordKey] != nil {
		parts = append(parts, "annotation "+recordKey)
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing")
}

// conflictTries allows for the controller, which writes the pool's status every few seconds.
const conflictTries = 5

// patch sends what draft makes of a fresh read. A conflict changed nothing, so it starts again.
func (p place) patch(ctx context.Context, draft func(*nodePool) (patch, error)) error {
	for try := 1; ; try++ {
		definition, err := p.definition(ctx)
		if err != nil {
			return err
		}
		edits, err := draft(definition)
		if err != nil {
			return err
		}
		err = p.Write("change NodePool "+p.name, func(api dynamic.Interface) error {
			_, err := api.Resource(nodePools).Patch(ctx, p.name, types.MergePatchType, wire.JSON(edits), metav1.PatchOptions{FieldManager: fieldManager, FieldValidation: "Strict"})
			return err
		})
		if backend.KindOf(err) != backend.KindBusy || try == conflictTries {
			return err
		}
	}
}
