package config

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"pooldeck/backend/descriptor"
)

// Render writes sources as the lines that follow "sources:".
func Render(sources []Source) (string, error) { return render(sources, 0) }

// render gives each source a line of its own if style is [yaml.FlowStyle].
func render(sources []Source, style yaml.Style) (string, error) {
	if len(sources) == 0 {
		return "", nil
	}
	var list yaml.Node
	if err := list.Encode(sources); err != nil {
		return "", err
	}
	for i, source := range sources {
		list.Content[i].Style = style
		const nameAndType = 4 // nodes, which its type's own keys follow
		for _, own := range slices.Backward(describe(source.Type).Keys) {
			if source.Values[own.Name] == "" {
				continue
			}
			var pair yaml.Node
			if err := pair.Encode(descriptor.Values{own.Name: source.Values[own.Name]}); err != nil {
				return "", err
			}
			list.Content[i].Content = slices.Insert(list.Content[i].Content, nameAndType, pair.Content...)
		}
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(map[string]*yaml.Node{"sources": &list}); err != nil {
		return "", err
	}
	return strings.TrimPrefix(text.String(), "sources:\n"), encoder.Close()
}
