// Package ros translates between ROS templates and ACK's node pool API.
package ros

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"pooldeck/backend"
	"pooldeck/backend/textfile"
)

const mostFaultsShown = 100

// reader holds what one reading of a template has found.
type reader struct {
	template backend.Template
	root     *value
	known    map[string]*value
	// whyAbsent names, by property path, the optional parameter left unset.
	whyAbsent map[string]string
	bytesLeft int

	faults, warnings []string
}

// Read makes the body of CreateClusterNodePool from a template. Its error
// lists every fault, a line each.
func Read(template backend.Template) (pool backend.NewPool, warnings []string, err error) {
	root, err := parseTemplate(template.Body)
	if err != nil {
		return pool, nil, unreadable(err)
	}
	r := &reader{template: template, root: root, known: map[string]*value{}, whyAbsent: map[string]string{}, bytesLeft: maxExpanded}
	resource, err := r.chooseResource()
	if err != nil {
		return pool, nil, err
	}
	r.checkParamNames()
	checked := r.checkResource(resource)
	if r.bytesLeft < 0 {
		return pool, nil, unreadable(errTooExpanded)
	}
	if len(r.faults) > 0 {
		return pool, nil, r.refusal()
	}
	r.adaptToAPI(checked, resource)
	r.warnOfOtherResources(resource)
	pool, err = r.newPool(checked)
	return pool, r.warnings, err
}

func unreadable(cause error) error {
	return backend.Errorf(backend.KindRejected, "the template cannot be read: %v", cause)
}

func parseTemplate(body []byte) (*value, error) {
	if len(body) > backend.MaxTemplateBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", backend.MaxTemplateBytes>>20)
	}
	decoded, err := textfile.Decode(body)
	if err != nil || !utf8.Valid(decoded) {
		return nil, fmt.Errorf("it is not Unicode text; save it as UTF-8")
	}
	return parse(decoded)
}

func (r *reader) chooseResource() (string, error) {
	var pools []string
	for _, name := range r.root.keysAt("Resources") {
		if strings.EqualFold(strings.TrimSpace(r.resource(name).textAt("Type")), resourceType) {
			pools = append(pools, name)
		}
	}
	asked, names := r.template.Resource, strings.Join(pools, ", ")
	switch {
	case len(pools) == 0:
		return "", backend.Errorf(backend.KindRejected, "the template has nothing of Type %s under Resources", resourceType)
	case slices.Contains(pools, asked):
		return asked, nil
	case asked != "":
		return "", backend.Errorf(backend.KindRejected, "the template has no pool resource named %q; --resource takes one of: %s", asked, names)
	case len(pools) > 1:
		return "", backend.Errorf(backend.KindRejected, "the template has several pools; choose one with --resource: %s", names)
	}
	return pools[0], nil
}

func (r *reader) resource(name string) *value { return r.root.at("Resources").fields[name] }

func (r *reader) checkResource(name string) *value {
	resource := r.resource(name)
	harmless := []string{"Type", "Properties", "DependsOn", "DeletionPolicy", "Metadata"}
	for _, key := range resource.keys {
		// Condition and Count decide how many pools the stack would make.
		if !slices.Contains(harmless, key) {
			r.fault(name+"."+key, "this resource attribute is not supported%s", cmp.Or(suggestion(key, harmless), "; remove it"))
		}
	}
	properties := r.evaluate(resource.at("Properties"), "Properties", false)
	if !properties.is(mapping) {
		return r.fault(name+".Properties", "must be a mapping of the pool's properties")
	}
	if properties.textAt("ClusterId") != "" {
		r.warn("ClusterId", "is ignored; --cluster decides where the pool is created")
	}
	properties.remove("ClusterId")
	checked := r.checkObject(poolProperties, properties, "")
	r.checkRules(checked)
	if fault := NameFault(name); fault != "" && !checked.has("NodePoolInfo") {
		r.fault("NodePoolInfo.Name", "is not set, and the resource's name %s %s", newScalar(name).shown(), fault)
	}
	r.setSwitches(checked.at("Management"), resource)
	return checked
}

func (r *reader) warnOfOtherResources(chosen string) {
	var others []string
	for _, name := range r.root.keysAt("Resources") {
		if name != chosen {
			others = append(others, name+" ("+r.resource(name).textAt("Type")+")")
		}
	}
	if others != nil {
		r.warnings = append(r.warnings, "other resources of the template are not created: "+strings.Join(others, ", "))
	}
}

// fault notes a fault, and returns what stands in for the value.
func (r *reader) fault(path, format string, args ...any) *value {
	r.faults = append(r.faults, cmp.Or(path, "Properties")+": "+fmt.Sprintf(format, args...))
	return &value{shape: broken}
}

func (r *reader) warn(path, format string, args ...any) {
	r.warnings = append(r.warnings, path+": "+fmt.Sprintf(format, args...))
}

func (r *reader) refusal() error {
	if len(r.faults) == 1 {
		return backend.Errorf(backend.KindRejected, "the template has a fault: %s", r.faults[0])
	}
	shown := r.faults
	if rest := len(shown) - mostFaultsShown; rest > 0 {
		shown = append(shown[:mostFaultsShown:mostFaultsShown], fmt.Sprintf("and %d more", rest))
	}
	return backend.Errorf(backend.KindRejected, "the template has %d faults:\n  %s", len(r.faults), strings.Join(shown, "\n  "))
}
