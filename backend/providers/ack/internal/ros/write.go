package ros

import (
	"bytes"
	"regexp"

	"go.yaml.in/yaml/v3"

	"pooldeck/backend"
)

var plainWord = regexp.MustCompile(`^[A-Za-z][\w./:-]*\w$`)

func yamlText(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	// Older YAML readers take no, off and 12:30 for other types than text.
	if _, notBool := cleanBool(text); notBool == "" || !plainWord.MatchString(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

func yamlMapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

// yamlNode writes properties in the table's order.
func yamlNode(p property, v *value) *yaml.Node {
	switch {
	case v.has("Ref"):
		return yamlMapping(yamlText("Ref"), yamlText(v.textAt("Ref")))
	case v.is(list):
		return &yaml.Node{Kind: yaml.SequenceNode, Content: backend.Map(v.items, func(item *value) *yaml.Node { return yamlNode(p, item) })}
	case v.is(mapping):
		node := yamlMapping()
		for _, field := range p.fields {
			if found := v.fields[field.name]; found != nil {
				node.Content = append(node.Content, yamlText(field.name), yamlNode(field, found))
			}
		}
		return node
	case p.kind == textKind:
		return yamlText(v.text)
	}
	return yamlPlain(v.text)
}

func yamlPlain(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func (e *exporter) parametersNode() *yaml.Node {
	node := yamlMapping()
	for _, name := range e.parameters.keys {
		parameter := e.parameters.fields[name]
		declaration := yamlMapping(yamlText("Type"), yamlText(parameter.text))
		if parameter.secret {
			declaration.Content = append(declaration.Content, yamlText("NoEcho"), yamlPlain("true"))
		}
		node.Content = append(node.Content, yamlText(name), declaration)
	}
	return node
}

func encode(template *yaml.Node) ([]byte, error) {
	var file bytes.Buffer
	encoder := yaml.NewEncoder(&file)
	encoder.SetIndent(2)
	if err := encoder.Encode(template); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return file.Bytes(), err
}
