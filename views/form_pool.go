package views

import (
	"cmp"
	"fmt"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/themes"
)

// NewSettingsForm edits whatever settings a pool says that it has. It is nil if there are none.
func NewSettingsForm(targets Targets) *Form {
	pool := targets.Single()
	if len(pool.Rules.Settings) == 0 {
		return nil
	}
	var fields []*field
	for _, setting := range pool.Rules.Settings {
		value, help := pool.Settings[setting.Key], capital(strings.TrimSuffix(setting.Help, "."))+"."
		if len(setting.Choices) > 0 {
			fields = append(fields, choiceField(setting.Key, value, help, setting.Choices...))
			continue
		}
		field := textField(setting.Key, value, help)
		field.replaces, field.input.Placeholder = true, "not set"
		field.note = note{themes.Muted, fmt.Sprintf("%d to %d", setting.Least, setting.Most)}
		fields = append(fields, field)
	}
	return changeForm("Settings of", targets, fields, func() (ops.Request, error) {
		request := ops.Request{Action: backend.Tune}
		for _, field := range fields {
			if field.value() != pool.Settings[field.label] && field.value() != "" {
				request.Pairs = append(request.Pairs, ops.PairEdit{Key: field.label, Value: field.value()})
			}
		}
		return request, nil
	})
}

// NewCloneForm is filled in from the pool that it copies.
func NewCloneForm(targets Targets, listed []*backend.Pool) *Form {
	pool := targets.Single()
	const onDemand, spot = "on-demand", "spot"
	name := textField("Name", freeName(pool, listed), "Its role, disks, labels, taints and tags are carried over.")
	types := textField("Types", strings.Join(pool.InstanceTypes, ", "), "Instance types, with commas between them.")
	subnets := textField("Subnets", strings.Join(pool.Subnets, ", "), "A subnet in another zone may have the capacity that these lack.")
	capacity := choiceField("Capacity", map[bool]string{false: onDemand, true: spot}[pool.Spot], "", onDemand, spot)
	name.replaces, types.replaces = true, true
	types.input.Placeholder, subnets.input.Placeholder = "as the original's", "as the original's"
	sizes := newSizeFields(ops.CloneSizes(pool), pool.Rules.Sizes)

	if pool.Makeup != nil {
		// The definition may allow more than what runs, and the copy must not be narrowed to that.
		name.help = "Its node class, requirements, budgets, labels and taints are carried over."
		capacity = choiceField("Capacity", "as the original's", "", onDemand, spot)
		if pool.Makeup.AnyType {
			types.input.Set("")
			types.input.Placeholder = "any that fits, as the original's"
		}
	}
	subnets.hidden = pool.Rules.Controlled

	fields := append([]*field{name, types, capacity, subnets}, sizes.fields...)
	return changeForm("Clone", targets, fields, func() (ops.Request, error) {
		typed := sizes.read()
		changes := ops.Copy{Name: name.value(), Spot: map[string]backend.Switch{onDemand: backend.Off, spot: backend.On}[capacity.value()]}
		if types.edited {
			changes.InstanceTypes = types.list()
		}
		if subnets.edited {
			changes.Subnets = subnets.list()
		}
		return ops.Request{Action: backend.Clone, Copy: changes, Resize: backend.ResizeTo(typed.All, sizes.form.From)}, cmp.Or(name.required(), typed.Err)
	})
}

// freeName is a name for a copy that no listed pool of the cluster has.
func freeName(pool *backend.Pool, listed []*backend.Pool) string {
	taken := map[string]bool{}
	for _, other := range listed {
		if other.ClusterRef() == pool.ClusterRef() {
			taken[other.Name()] = true
		}
	}
	for n := 2; ; n++ {
		if name := fmt.Sprintf("%s-%d", pool.Name(), n); !taken[name] {
			return name
		}
	}
}
