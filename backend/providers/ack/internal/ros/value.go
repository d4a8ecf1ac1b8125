package ros

import (
	"slices"
	"strconv"
	"strings"
)

type shape int

const (
	null shape = iota
	scalar
	list
	mapping
	// broken stands where a fault has been reported, so that it causes no more.
	broken
)

// value is a part of a template or an API reply. A scalar keeps its text as
// written, since only the property knows whether 1.10 is a number or a version.
// The nil value is an absent one.
type value struct {
	shape  shape
	text   string
	items  []*value
	keys   []string
	fields map[string]*value
	// literal is set throughout a parameter's value, where Ref means nothing.
	literal bool
	secret  bool
}

func newScalar(text string) *value { return &value{shape: scalar, text: text} }

func newMapping() *value { return &value{shape: mapping, fields: map[string]*value{}} }

func newCall(function string, argument *value) *value {
	call := newMapping()
	call.set(function, argument)
	return call
}

func (v *value) is(wanted shape) bool {
	if v == nil {
		return wanted == null
	}
	return v.shape == wanted
}

func (v *value) set(key string, field *value) {
	if v.fields[key] == nil {
		v.keys = append(v.keys, key)
	}
	v.fields[key] = field
}

// put sets the field at a dotted path, and makes the mappings on the way.
func (v *value) put(path string, field *value) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		v.set(key, field)
		return
	}
	if !v.at(key).is(mapping) {
		v.set(key, newMapping())
	}
	v.at(key).put(rest, field)
}

func (v *value) remove(key string) {
	if v.is(mapping) {
		delete(v.fields, key)
		v.keys = slices.DeleteFunc(v.keys, func(other string) bool { return other == key })
	}
}

// at follows a dotted path.
func (v *value) at(path string) *value {
	for key := range strings.SplitSeq(path, ".") {
		if !v.is(mapping) {
			return nil
		}
		v = v.fields[key]
	}
	return v
}

func (v *value) has(path string) bool { return !v.at(path).is(null) }

func (v *value) textAt(path string) string {
	if found := v.at(path); found.is(scalar) {
		return found.text
	}
	return ""
}

func (v *value) isOn(path string) bool { return v.textAt(path) == "true" }

func (v *value) intAt(path string) (n int, ok bool) {
	n, err := strconv.Atoi(v.textAt(path))
	return n, err == nil
}

func (v *value) itemsAt(path string) []*value {
	if found := v.at(path); found.is(list) {
		return found.items
	}
	return nil
}

func (v *value) keysAt(path string) []string {
	if found := v.at(path); found.is(mapping) {
		return found.keys
	}
	return nil
}

// walk visits v and all within it.
func (v *value) walk(visit func(*value)) {
	visit(v)
	for _, item := range v.items {
		item.walk(visit)
	}
	for _, field := range v.fields {
		field.walk(visit)
	}
}

// shown is how a message quotes a scalar.
func (v *value) shown() string {
	const most = 60
	if v.secret {
		return "the hidden value"
	}
	if runes := []rune(v.text); len(runes) > most {
		return strconv.Quote(string(runes[:most]) + "…")
	}
	return strconv.Quote(v.text)
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }
