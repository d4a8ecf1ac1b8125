package ros

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 64
	// maxExpanded bounds what aliases and references may blow a template up
	// to, counting each value as its text and valueCost.
	maxExpanded = 8 << 20
	valueCost   = 16
)

var (
	errTooDeep     = fmt.Errorf("it nests deeper than the limit of %d levels", maxDepth)
	errTooExpanded = fmt.Errorf("its aliases or references expand beyond the limit of %d MiB", maxExpanded>>20)

	// Strings are matched so that what looks like a comment inside one is kept.
	stringOrComment = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|//.*|/\*(?s:.*?)\*/`)
)

// parse reads JSON or YAML. Its errors never quote a value, which may be a password.
func parse(text []byte) (*value, error) {
	// YAML lacks some of JSON's escapes, such as \/ and surrogate pairs.
	if plain := withoutComments(text); json.Valid(plain) {
		decoder := json.NewDecoder(bytes.NewReader(plain))
		decoder.UseNumber()
		return parseJSON(decoder, 0)
	}
	return parseYAML(text)
}

func withoutComments(text []byte) []byte {
	if start := bytes.TrimSpace(text); len(start) == 0 || start[0] != '{' && start[0] != '/' || json.Valid(text) {
		return text
	}
	return stringOrComment.ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return []byte(" ")
	})
}

func parseJSON(decoder *json.Decoder, depth int) (*value, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	token, err := decoder.Token()
	if err != nil || token == nil {
		return &value{}, err
	}
	opening, nested := token.(json.Delim)
	if !nested {
		return newScalar(fmt.Sprint(token)), nil
	}
	var items []*value
	for decoder.More() {
		item, err := parseJSON(decoder, depth+1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if _, err := decoder.Token(); err != nil || opening == '[' {
		return &value{shape: list, items: items}, err
	}
	object := newMapping()
	for i := 0; i < len(items); i += 2 {
		key := items[i].text
		if object.fields[key] != nil {
			return nil, fmt.Errorf("the key %q appears twice in one object; keep one", key)
		}
		object.set(key, items[i+1])
	}
	return object, nil
}

func parseYAML(text []byte) (*value, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	reader := yamlReader{bytesLeft: maxExpanded}
	found := &value{}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return nil, syntaxError(err)
		}
		next, err := reader.read(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case next.is(null):
		case found.is(null):
			found = next
		default:
			return nil, fmt.Errorf("line %d starts a second document; keep one template to a file", document.Line)
		}
	}
}

func syntaxError(err error) error {
	text := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.Contains(text, "exceeded max depth"):
		return errTooDeep
	case strings.Contains(text, "cannot start any token"):
		return fmt.Errorf("%s; indent with spaces, not tabs, remove any ``` fence, and quote a value that starts with @ or %%", text)
	case strings.Contains(text, "unknown anchor"):
		return errors.New("an alias names no anchor; quote a value that starts with *")
	}
	return fmt.Errorf("it is neither JSON nor YAML: %s", text)
}

type yamlReader struct{ bytesLeft int }

func (r *yamlReader) read(node *yaml.Node, depth int) (*value, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	r.bytesLeft -= valueCost + len(node.Value)
	if r.bytesLeft < 0 {
		return nil, errTooExpanded
	}
	read, err := r.readUntagged(node, depth)
	if err != nil || !strings.HasPrefix(node.Tag, "!") || strings.HasPrefix(node.Tag, "!!") {
		return read, err
	}
	if node.Tag == "!Ref" {
		return newCall("Ref", read), nil
	}
	return newCall("Fn::"+node.Tag[1:], read), nil
}

func (r *yamlReader) readUntagged(node *yaml.Node, depth int) (*value, error) {
	switch node.Kind {
	case yaml.AliasNode:
		return r.read(node.Alias, depth+1)
	case yaml.MappingNode:
		return r.readMapping(node, depth)
	case yaml.SequenceNode:
		sequence := &value{shape: list}
		for _, child := range node.Content {
			item, err := r.read(child, depth+1)
			if err != nil {
				return nil, err
			}
			sequence.items = append(sequence.items, item)
		}
		return sequence, nil
	}
	if node.Tag == "!!null" {
		return &value{}, nil
	}
	return newScalar(node.Value), nil
}

func (r *yamlReader) readMapping(node *yaml.Node, depth int) (*value, error) {
	object := newMapping()
	var merged []*value
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		field, err := r.read(node.Content[i+1], depth+1)
		switch {
		case err != nil:
			return nil, err
		case key.Tag == "!!merge" && field.is(list):
			merged = append(merged, field.items...)
		case key.Tag == "!!merge":
			merged = append(merged, field)
		case object.fields[key.Value] != nil:
			return nil, fmt.Errorf("line %d repeats the key %q; keep one", key.Line, key.Value)
		default:
			r.bytesLeft -= len(key.Value)
			object.set(key.Value, field)
		}
	}
	for _, source := range merged {
		if !source.is(mapping) {
			return nil, fmt.Errorf("the mapping on line %d merges (<<) something that is not a mapping", node.Line)
		}
		for _, key := range source.keys {
			if object.fields[key] == nil {
				object.set(key, source.fields[key])
			}
		}
	}
	return object, nil
}
