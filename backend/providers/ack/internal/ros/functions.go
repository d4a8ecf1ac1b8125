package ros

import (
	"regexp"
	"strings"
)

var placeholder = regexp.MustCompile(`\$\{[^}]*\}`)

// evaluate gives a function's result, and any other value as it is. It does
// not descend: the walk over the properties does, knowing each path.
func (r *reader) evaluate(v *value, path string, secret bool) *value {
	if !v.is(mapping) || v.literal || len(v.keys) != 1 {
		return v
	}
	function := v.keys[0]
	argument := v.fields[function]
	switch {
	case function == "Ref" && argument.is(scalar):
		return r.countExpansion(r.lookUp(strings.TrimSpace(argument.text), path))
	case function == "Ref":
		return r.fault(path, "Ref takes a name")
	case function == "Fn::Sub":
		return r.substitute(argument, path)
	case !strings.HasPrefix(function, "Fn::"):
		return v
	case secret && argument.is(scalar) && argument.text == "":
		// YAML takes an unquoted password that starts with ! for a function.
		return r.fault(path, "only Ref and Fn::Sub are supported; quote a value that starts with !")
	}
	return r.fault(path, "the function %s is not supported; use Ref, Fn::Sub or a plain value", function)
}

// countExpansion counts a value that is about to be used once more.
func (r *reader) countExpansion(v *value) *value {
	if r.bytesLeft >= 0 {
		v.walk(func(part *value) { r.bytesLeft -= valueCost + len(part.text) })
	}
	if r.bytesLeft < 0 {
		return &value{shape: broken}
	}
	return v
}

func (r *reader) substitute(argument *value, path string) *value {
	pattern, locals := argument, newMapping()
	if argument.is(list) && len(argument.items) == 2 {
		pattern, locals = argument.items[0], argument.items[1]
	}
	if !pattern.is(scalar) || !locals.is(mapping) {
		return r.fault(path, "Fn::Sub takes a string, or a list of a string and a mapping")
	}
	result := newScalar("")
	evaluated := map[string]*value{}
	result.text = placeholder.ReplaceAllStringFunc(pattern.text, func(match string) string {
		name := strings.TrimSpace(match[2 : len(match)-1])
		if escaped, ok := strings.CutPrefix(name, "!"); ok {
			return "${" + escaped + "}"
		}
		if evaluated[name] == nil {
			evaluated[name] = r.variable(name, locals, path)
		}
		part := r.countExpansion(evaluated[name])
		if !part.is(scalar) {
			result.shape = broken
			return ""
		}
		result.secret = result.secret || part.secret
		return part.text
	})
	return result
}

func (r *reader) variable(name string, locals *value, path string) *value {
	var found *value
	if local := locals.fields[name]; local != nil {
		found = r.evaluate(local, path, false)
	} else {
		found = r.lookUp(name, path)
	}
	switch {
	case found.is(scalar), found.is(broken):
		return found
	case found.is(null) && found.text != "":
		return r.fault(path, "%s", found.text)
	}
	return r.fault(path, "Fn::Sub needs a single value for ${%s}", name)
}
