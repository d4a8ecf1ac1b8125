package eksrules

import (
	"cmp"

	"pooldeck/backend"
)

// Taint is a taint as EKS spells it.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

var effects = map[string]backend.Effect{
	"NO_SCHEDULE": backend.NoSchedule, "PREFER_NO_SCHEDULE": backend.PreferNoSchedule, "NO_EXECUTE": backend.NoExecute,
}

// Read gives Kubernetes' spelling. An effect that is new stays as it is.
func (t Taint) Read() backend.Taint {
	return backend.Taint{Key: t.Key, Value: t.Value, Effect: cmp.Or(effects[t.Effect], backend.Effect(t.Effect))}
}

// Spell is the reverse of [Taint.Read].
func Spell(t backend.Taint) Taint {
	spelled := Taint{t.Key, t.Value, string(t.Effect)}
	for spelling, effect := range effects {
		if effect == t.Effect {
			spelled.Effect = spelling
		}
	}
	return spelled
}
