package ros

import (
	"slices"
	"strings"
)

// check evaluates a property and returns it in the API's spelling, or nil if
// it is absent.
func (r *reader) check(p property, written *value, path string) *value {
	v := r.evaluate(written, path, p.secret)
	switch {
	case v.is(null):
		if v != nil && v.text != "" {
			r.whyAbsent[path] = v.text
		}
		return nil
	case v.is(broken):
		return v
	case v.is(scalar) && strings.TrimSpace(v.text) == "" && !p.mayBeEmpty:
		return nil
	case p.many:
		return r.checkList(p, v, path)
	case p.kind == objectKind:
		return r.checkObject(p, v, path)
	case !v.is(scalar):
		return r.fault(path, "must be a single value, not a list or mapping")
	}
	checked := &value{shape: scalar, text: v.text, secret: v.secret || p.secret}
	cleaned, fault := p.clean(v.text)
	if fault != "" {
		return r.fault(path, "%s %s", checked.shown(), fault)
	}
	checked.text = cleaned
	return checked
}

func (r *reader) checkList(p property, v *value, path string) *value {
	if !v.is(list) {
		return r.fault(path, "must be a list")
	}
	p.many = false
	checked := &value{shape: list}
	for i, written := range v.items {
		if item := r.check(p, written, index(path, i)); item != nil {
			checked.items = append(checked.items, item)
		}
	}
	if len(checked.items) == 0 {
		return nil
	}
	return checked
}

func (r *reader) checkObject(p property, v *value, path string) *value {
	if !v.is(mapping) {
		return r.fault(path, "must be a mapping")
	}
	checked := newMapping()
	var names []string
	for _, field := range p.fields {
		names = append(names, field.name)
		written, fieldPath := v.fields[field.name], join(path, field.name)
		if field.api == "" && field.many {
			if !written.is(null) {
				r.warn(fieldPath, "ACK's API has no field for this, so it is left out")
			}
		} else if found := r.check(field, written, fieldPath); found != nil {
			checked.set(field.name, found)
		} else if field.required {
			r.missing(fieldPath, "is required")
		}
	}
	for _, key := range v.keys {
		switch {
		case slices.Contains(names, key):
		case v.secret:
			r.fault(path, "the hidden value has an unknown property%s", suggestion(key, names))
		default:
			r.fault(join(path, key), "unknown property%s", suggestion(key, names))
		}
	}
	return checked
}

func (r *reader) missing(path, rule string) {
	if why := r.whyAbsent[path]; why != "" {
		rule += ", and " + why
	}
	r.fault(path, "%s", rule)
}
