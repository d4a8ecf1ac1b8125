package ros

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// checkParamNames refuses a --param that names nothing, since a mistyped one
// would silently leave a default in force.
func (r *reader) checkParamNames() {
	known := slices.Concat(r.root.keysAt("Parameters"), r.root.keysAt("Resources"))
	for _, name := range slices.Sorted(maps.Keys(r.template.Params)) {
		if name != "ClusterId" && r.declaration(name) == nil && !r.isOutside(name) {
			r.fault("--param "+name, "the template has no parameter or resource of this name%s", suggestion(name, known))
		}
	}
}

func (r *reader) declaration(name string) *value {
	if declared := r.root.at("Parameters"); declared.is(mapping) {
		return declared.fields[name]
	}
	return nil
}

// isOutside reports whether only a running stack would know name's value.
func (r *reader) isOutside(name string) bool {
	resource, _, _ := strings.Cut(name, ".")
	return strings.HasPrefix(name, "ALIYUN::") || r.root.at("Resources").has(resource)
}

// lookUp gives the value of a Ref. Parameters are read only when the pool
// uses them, and once, so that nobody is asked for a password twice.
func (r *reader) lookUp(name, path string) *value {
	if r.known[name] == nil {
		r.known[name] = r.firstLookUp(name, path)
	}
	return r.known[name]
}

func (r *reader) firstLookUp(name, path string) *value {
	given, isGiven := r.template.Params[name]
	switch declared := r.declaration(name); {
	case declared != nil:
		return r.parameter(name, declared, path)
	case name == "ALIYUN::NoValue":
		return &value{}
	case !r.isOutside(name):
		return r.fault(path, "%q is no parameter or resource of the template%s", name, suggestion(name, r.root.keysAt("Parameters")))
	case !isGiven:
		return r.fault(path, "%s belongs to the stack, which is not created; give its value with --param %s=VALUE", name, name)
	}
	return newScalar(given)
}

func (r *reader) parameter(name string, declared *value, path string) *value {
	noEcho, _ := cleanBool(strings.TrimSpace(cmp.Or(declared.textAt("NoEcho"), "false")))
	hidden := noEcho != "false"
	raw := declared.at("Default")
	remedy := "give it with --param " + name + "=VALUE"
	if given, ok := r.template.Params[name]; ok {
		raw = newScalar(given)
	} else if hidden {
		remedy = "set POOLDECK_PARAM_" + name + ", or " + remedy
		asked, err := r.askSecret(name)
		if err != nil {
			return r.fault(path, "the parameter %s could not be read: %v", name, err)
		}
		if asked != "" {
			raw = newScalar(asked)
		}
	}
	noValue := fmt.Sprintf("the parameter %s has no value; %s", name, remedy)
	if raw == nil {
		return r.fault(path, "%s", noValue)
	}
	if raw.is(null) {
		// "Default: null" makes a parameter optional.
		return &value{text: noValue}
	}

	typed, fault := withType(raw, strings.TrimSpace(declared.textAt("Type")))
	if fault == "" {
		fault = brokenConstraint(typed, declared)
	}
	if fault != "" {
		return r.fault(path, "the parameter %s %s", name, fault)
	}
	typed.walk(func(part *value) { part.literal, part.secret = true, hidden })
	return typed
}

func (r *reader) askSecret(name string) (string, error) {
	if r.template.Secret == nil {
		return "", nil
	}
	return r.template.Secret(name)
}

func withType(raw *value, declaredType string) (typed *value, fault string) {
	if !raw.is(scalar) {
		return raw, ""
	}
	written := strings.TrimSpace(raw.text)
	isList := strings.EqualFold(declaredType, "CommaDelimitedList")
	switch {
	case strings.EqualFold(declaredType, "Json"), isList && strings.HasPrefix(written, "["):
		parsed, err := parse([]byte(written))
		if err != nil || parsed.is(scalar) {
			return nil, "is not a valid JSON object or array"
		}
		return parsed, ""
	case isList:
		items := &value{shape: list}
		for item := range strings.SplitSeq(written, ",") {
			items.items = append(items.items, newScalar(strings.TrimSpace(item)))
		}
		return items, ""
	case strings.HasPrefix(declaredType, "ALIYUN::OOS::"):
		return nil, "has the type " + declaredType + ", whose store is not read; make it a String"
	}
	return raw, ""
}

// brokenConstraint checks the limits that the template's author set.
func brokenConstraint(given, declared *value) (fault string) {
	if !given.is(scalar) {
		return ""
	}
	written := strings.TrimSpace(given.text)
	allowed := declared.itemsAt("AllowedValues")
	if allowed != nil && !slices.ContainsFunc(allowed, func(one *value) bool { return strings.EqualFold(one.text, written) }) {
		return "is not among its AllowedValues"
	}
	if pattern := declared.textAt("AllowedPattern"); pattern != "" {
		// ROS's patterns may look ahead, which Go's cannot; those go unchecked.
		if whole, err := regexp.Compile("^(?:" + pattern + ")$"); err == nil && !whole.MatchString(written) {
			return "does not match its AllowedPattern"
		}
	}
	if n, ok := parseDecimal(written); ok {
		fault = outOfBounds(n, declared, "Value")
	}
	return cmp.Or(fault, outOfBounds(float64(utf8.RuneCountInString(given.text)), declared, "Length"))
}

func outOfBounds(n float64, declared *value, measure string) (fault string) {
	if least, ok := parseDecimal(declared.textAt("Min" + measure)); ok && n < least {
		return fmt.Sprintf("is below its Min%s of %v", measure, least)
	}
	if most, ok := parseDecimal(declared.textAt("Max" + measure)); ok && n > most {
		return fmt.Sprintf("is above its Max%s of %v", measure, most)
	}
	return ""
}

func suggestion(name string, known []string) string {
	if meant := spelling(name, known); meant != "" {
		return "; it is spelled " + meant
	}
	return ""
}
