package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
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
			for _, item := range r.items(entry.value) {
				(*into)[entry.name] = append((*into)[entry.name], item.Value)
			}
		}
		return nil
	}}
}
