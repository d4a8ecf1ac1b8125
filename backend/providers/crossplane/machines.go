package crossplane

import (
	"cmp"
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/internal/eksrules"
)

// draft is a copy of a NodeGroup's forProvider and initProvider, of which the second may be nil.
type draft struct{ defined, initial document }

// drop reports whether any of the fields was there.
func (d draft) drop(fields ...string) bool {
	found := d.has(fields...)
	for _, name := range fields {
		delete(d.defined, name)
		delete(d.initial, name)
	}
	return found
}

// replace also drops the references that would fill the field in again.
func (d draft) replace(field string, value any, resolvers ...string) {
	d.drop(append(resolvers, field)...)
	d.defined[field] = value
}

// block is the two copies of a block, in either shape.
func (d draft) block(name string) draft {
	unwrap := func(parameters document) document {
		if list, _ := parameters[name].([]any); len(list) > 0 {
			return document{name: list[0]}.child(name)
		}
		return parameters.child(name)
	}
	return draft{unwrap(d.defined), unwrap(d.initial)}
}

func (d draft) has(fields ...string) bool {
	return slices.ContainsFunc(fields, func(name string) bool { return d.defined[name] != nil || d.initial[name] != nil })
}

// fitMachines takes out what the provider has copied from AWS, and EKS refuses in a new group.
func (r *resource) fitMachines(v *backend.Preview, d draft, instanceTypes []string, clusterVersion string) {
	template := d.block("launchTemplate")
	original := eksrules.Original{
		Image:         cmp.Or(r.desired.AMIType, r.observed.AMIType, r.initial.AMIType),
		InstanceTypes: r.instanceTypes(), HasTemplate: template.has("id", "name", "nameRef", "nameSelector"), ClusterVersion: clusterVersion,
	}
	if original.HasTemplate {
		d.drop("diskSize", "remoteAccess")
		if !slices.Equal(instanceTypes, original.InstanceTypes) {
			v.Warn("The copy keeps the launch template. AWS refuses it if the template names an instance type too.")
		}
	}
	// EKS takes a template's id or its name, and a reference would bring the name back.
	if template.has("nameRef", "nameSelector") {
		template.drop("id")
	} else if template.has("id") {
		template.drop("name")
	}

	image, pinned := original.ImageFor(v, instanceTypes), d.drop("version", "releaseVersion")
	if image == eksrules.CustomImage {
		d.drop("amiType", "versionRef", "versionSelector")
		return
	}
	if image != "" {
		d.replace("amiType", image)
	}
	if pinned {
		v.Warn("The copy has no version or releaseVersion, so it gets its cluster's Kubernetes version and the newest image.")
	}
}
