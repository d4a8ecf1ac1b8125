package ros

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"pooldeck/backend"
)

// impliedFields are the fields of a reply that a template does not lose by
// lacking: ACK assigns them, or they are exported under another name.
var impliedFields = []string{
	"status", "request_id",
	"nodepool_info.nodepool_id", "nodepool_info.created", "nodepool_info.updated",
	"nodepool_info.region_id", "nodepool_info.is_default", "nodepool_info.type",
	"scaling_group.scaling_group_id", "scaling_group.ram_policy", "scaling_group.desired_size",
}

type exporter struct {
	parameters *value
	omitted    []string
}

// Export writes the reply of DescribeClusterNodePoolDetail as a YAML template
// that [Read] accepts. Secrets, and required values that the reply lacks,
// become parameters. Each entry of omitted names a field and why it is left out.
func Export(poolJSON []byte) (file []byte, omitted []string, err error) {
	reply, err := parse(poolJSON)
	if err != nil || reply.textAt("nodepool_info.name") == "" || !reply.at("scaling_group").is(mapping) {
		return nil, nil, backend.Errorf(backend.KindUnsupported, "the pool cannot be exported: ACK's reply gives no name or scaling group")
	}
	e := &exporter{parameters: newMapping()}
	cluster := e.parameter("ClusterId", "String")
	if kind := reply.textAt("nodepool_info.type"); kind != "" && kind != "ess" {
		e.omit("nodepool_info.type", "ROS makes only pools of the type ess")
	}
	upgrades, fixes := takeSwitches(reply.at("management"))
	e.dropConflicts(reply)
	pool := e.object(poolProperties, reply, "")
	e.complete(pool, reply)
	own := e.writeSwitches(pool.at("Management"), upgrades, fixes)

	properties := yamlNode(poolProperties, pool)
	properties.Content = append([]*yaml.Node{yamlText("ClusterId"), yamlNode(property{}, cluster)}, properties.Content...)
	resource := yamlMapping(yamlText("Type"), yamlText(resourceType), yamlText("Properties"), properties)
	if own != nil {
		resource.Content = append(resource.Content, yamlText("Metadata"), yamlMapping(yamlText(ownMetadata.name), yamlNode(ownMetadata, own)))
	}
	file, err = encode(yamlMapping(
		yamlText("ROSTemplateFormatVersion"), yamlText("2015-09-01"),
		yamlText("Parameters"), e.parametersNode(),
		yamlText("Resources"), yamlMapping(yamlText("NodePool"), resource),
	))
	return file, e.omitted, err
}

func (e *exporter) omit(path, why string) { e.omitted = append(e.omitted, path+": "+why) }

// dropConflicts removes one of each pair that ACK returns and ROS forbids together.
func (e *exporter) dropConflicts(reply *value) {
	group := reply.at("scaling_group")
	if !isUnset(group.at("login_password")) && (!isUnset(group.at("key_pair")) || reply.isOn("management.enable")) {
		group.remove("login_password")
		e.omit("scaling_group.login_password", "ROS takes only a key pair for this pool")
	}
	upgrade := reply.at("management.upgrade_config")
	switch {
	case isUnset(upgrade.at("surge_percentage")):
		upgrade.remove("surge_percentage")
	case isUnset(upgrade.at("surge")):
		upgrade.remove("surge")
	default:
		upgrade.remove("surge_percentage")
		e.omit("management.upgrade_config.surge_percentage", "ROS takes either this or Surge")
	}
	if !reply.isOn("auto_scaling.enable") {
		reply.remove("auto_scaling")
	}
	if labels := reply.at("kubernetes_config.labels"); labels.is(list) && len(labels.items) > mostLabels {
		labels.items = labels.items[:mostLabels]
		e.omit("kubernetes_config.labels", fmt.Sprintf("those after the first %d, which is all that a new pool takes", mostLabels))
	}
}

// complete adds the size, and a parameter wherever a rule needs a value.
func (e *exporter) complete(pool, reply *value) {
	if !pool.has("AutoScaling") {
		for _, path := range []string{"status.total_nodes", "scaling_group.desired_size"} {
			if _, ok := reply.intAt(path); ok {
				pool.set("Count", reply.at(path))
			}
		}
	}
	group := pool.at("ScalingGroup")
	prepaid := group.textAt("InstanceChargeType") == "PrePaid"
	for _, need := range []struct {
		name, parameterType string
		needed              bool
	}{
		{"InstanceTypes", "CommaDelimitedList", !group.has("InstancePatterns")},
		{"ImageType", "String", !group.has("Platform")},
		{"KeyPair", "String", !group.has("LoginPassword")},
		{"PeriodUnit", "String", prepaid},
		{"AutoRenewPeriod", "Number", prepaid && group.isOn("AutoRenew")},
	} {
		if need.needed && !group.has(need.name) {
			group.set(need.name, e.parameter(need.name, need.parameterType))
		}
	}
}

// value gives a field of the reply as a property, or nil to leave it out.
func (e *exporter) value(p property, v *value, path string) *value {
	switch {
	case p.mayBeEmpty && v.is(null):
		return newScalar("")
	case v.is(null), v.is(scalar) && v.text == "" && !p.mayBeEmpty:
		return nil
	case p.secret:
		reference := e.parameter(p.name, "String")
		e.parameters.fields[p.name].secret = true
		e.omit(path, "a secret; the template asks for it as the NoEcho parameter "+p.name)
		return reference
	case p.many:
		return e.list(p, v, path)
	case p.kind == objectKind && isUnset(v):
		return nil
	case p.kind == objectKind:
		return e.object(p, v, path)
	}
	cleaned, fault := p.clean(v.text)
	if fault == "" && v.is(scalar) {
		return newScalar(cleaned)
	}
	// ACK returns 0 for a number that was never set.
	if !isUnset(v) {
		e.omit(path, v.shown()+" "+fault)
	}
	return nil
}

func (e *exporter) list(p property, v *value, path string) *value {
	p.many = false
	exported := &value{shape: list}
	for i, item := range v.items {
		// An entry that lacks a required part is dropped, not asked for.
		inner := &exporter{parameters: newMapping()}
		if found := inner.value(p, item, index(path, i)); found != nil && len(inner.parameters.keys) == 0 {
			exported.items = append(exported.items, found)
		} else if inner.omitted == nil && !isUnset(item) {
			e.omit(index(path, i), "it is incomplete")
		}
		e.omitted = append(e.omitted, inner.omitted...)
	}
	if exported.items == nil {
		return nil
	}
	return exported
}

func (e *exporter) object(p property, v *value, path string) *value {
	exported := newMapping()
	var covered []string
	for _, field := range p.fields {
		covered = append(covered, field.api)
		found := e.value(field, v.fields[field.api], join(path, field.api))
		if found == nil && field.required {
			found = e.standIn(field)
		}
		if found != nil {
			exported.set(field.name, found)
		}
	}
	for _, key := range v.keys {
		if !slices.Contains(covered, key) && !slices.Contains(impliedFields, join(path, key)) && !isUnset(v.fields[key]) {
			e.omit(join(path, key), "ROS has no property for it")
		}
	}
	return exported
}

func (e *exporter) standIn(p property) *value {
	switch {
	case p.kind == objectKind:
		return e.object(p, newMapping(), p.api)
	case p.kind == boolKind:
		return newScalar("false")
	case p.many:
		return e.parameter(p.name, "CommaDelimitedList")
	case p.kind == textKind:
		return e.parameter(p.name, "String")
	}
	return e.parameter(p.name, "Number")
}

func (e *exporter) parameter(name, parameterType string) *value {
	e.parameters.set(name, newScalar(parameterType))
	return newCall("Ref", newScalar(name))
}

// isUnset reports whether a field holds nothing but zero values.
func isUnset(v *value) bool {
	unset := true
	if v != nil {
		v.walk(func(part *value) { unset = unset && (part.text == "" || part.text == "0" || part.text == "false") })
	}
	return unset
}
