package config

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"pooldeck/backend"
)

func (r *reader) theme(into *string) value {
	return scalar(into, schema{Type: "string"}, func(text string) (string, error) {
		if !strings.ContainsAny(text, `/\.`) {
			return strings.ToLower(text), nil
		}
		return Expand(text, r.dir)
	})
}

func (r *reader) bindings(into *map[string][]string) value {
	return value{schema{Ref: "#/definitions/keys"}, func(node *yaml.Node) error {
		*into = map[string][]string{}
		for _, entry := range r.entries(node, "keys", strings.ToLower) {
			if !isNull(entry.value) {
				(*into)[entry.name] = backend.Map(r.items(entry.value), func(item *yaml.Node) string { return item.Value })
			}
		}
		return nil
	}}
}
