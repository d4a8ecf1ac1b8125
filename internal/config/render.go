package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"pooldeck/backend/descriptor"
)

// Render writes sources as the lines that follow "sources:".
func Render(sources []Source) (string, error) {
	if len(sources) == 0 {
		return "", nil
	}
	var list yaml.Node
	if err := list.Encode(sources); err != nil {
		return "", err
	}
	for i, source := range sources {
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

// Namer makes names for sources out of the names of profiles and contexts.
type Namer map[string]bool

// Name gives a valid name that it has not given before.
func (taken Namer) Name(prefix, label string) string {
	const longestLabel = 40
	words := strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	// The end of an ARN or a path says the most.
	tail := []rune(strings.Join(words, "-"))
	base := strings.TrimSuffix(prefix+"-"+strings.TrimPrefix(string(tail[max(0, len(tail)-longestLabel):]), "-"), "-")
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	taken[name] = true
	return name
}
