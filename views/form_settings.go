package views

import (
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
