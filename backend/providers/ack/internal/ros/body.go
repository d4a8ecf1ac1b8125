package ros

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pooldeck/backend"
)

var periods = []string{"Period", "AutoRenewPeriod"}

// adaptToAPI bridges the differences of meaning between ROS and the API.
func (r *reader) adaptToAPI(pool *value, resource string) {
	if !pool.has("NodePoolInfo") {
		pool.set("NodePoolInfo", newCall("Name", newScalar(resource)))
		r.warn("NodePoolInfo.Name", "is not set, so the pool is named %s, after its resource", resource)
	}
	group := pool.at("ScalingGroup")
	if !group.has("InstanceChargeType") {
		group.set("InstanceChargeType", newScalar("PostPaid"))
	}
	// An image id outranks the platform: AliyunLinux as an image type means version 2.
	if !group.has("ImageType") && !group.has("ImageId") {
		group.set("ImageType", group.at("Platform"))
	}
	if group.textAt("PeriodUnit") == "Year" {
		group.set("PeriodUnit", newScalar("Month"))
		for _, name := range periods {
			if years, ok := group.intAt(name); ok {
				group.set(name, newScalar(strconv.Itoa(12*years)))
			}
		}
		r.warn("ScalingGroup.PeriodUnit", "ACK's API has no years, so the periods are sent as 12 months to a year")
	}
	// "IyE" is how base64 starts a script's "#!".
	if strings.HasPrefix(pool.textAt("KubernetesConfig.UserData"), "IyE") {
		r.warn("KubernetesConfig.UserData", "looks like base64 and will be encoded again; give the script as plain text")
	}
}

func (r *reader) sizes(pool *value) backend.Sizes {
	if !pool.isOn("AutoScaling.Enable") {
		count, ok := pool.intAt("Count")
		if !ok {
			r.warn("Count", "is not set, so the pool starts with no nodes")
		}
		return backend.Sizes{Mode: backend.Fixed, Desired: backend.Known(count)}
	}
	if pool.has("Count") {
		r.warn("Count", "is left out, because autoscaling decides the size")
	}
	least, _ := pool.intAt("AutoScaling.MinInstances")
	most, _ := pool.intAt("AutoScaling.MaxInstances")
	if most == 0 {
		r.warn("AutoScaling.MaxInstances", "is 0 or not set, so the pool can have no nodes")
	}
	pool.at("AutoScaling").set("MinInstances", newScalar(strconv.Itoa(least)))
	pool.at("AutoScaling").set("MaxInstances", newScalar(strconv.Itoa(most)))
	return backend.Sizes{Mode: backend.Autoscaled, Min: backend.Known(least), Max: backend.Known(most)}
}

func (r *reader) newPool(pool *value) (backend.NewPool, error) {
	sizes := r.sizes(pool)
	body := wireObject(poolProperties, pool)
	if sizes.Mode == backend.Fixed {
		group := wireObject(scalingGroup, pool.at("ScalingGroup"))
		group["desired_size"] = sizes.Desired.N
		body[scalingGroup.api] = group
	}
	if pool.isOn("Management.Enable") {
		body[management.api] = wireManagement(pool.at("Management"))
	}
	definition, err := json.Marshal(body)
	return backend.NewPool{
		Name:          pool.textAt("NodePoolInfo.Name"),
		InstanceTypes: maskedTexts(pool.itemsAt("ScalingGroup.InstanceTypes")),
		Spot:          strings.HasPrefix(pool.textAt("ScalingGroup.SpotStrategy"), "Spot"),
		Subnets:       maskedTexts(pool.itemsAt("ScalingGroup.VSwitchIds")),
		Sizes:         sizes,
		Definition:    definition,
		Secrets:       secretsIn(append(slices.Collect(maps.Values(r.known)), pool)),
	}, err
}

// secretsIn takes the parameters as well as the pool, because Fn::Sub can
// leave a hidden value as only part of a property.
func secretsIn(values []*value) (secrets []string) {
	for _, v := range values {
		v.walk(func(part *value) {
			if part.secret && part.is(scalar) {
				secrets = append(secrets, part.text)
			}
		})
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

func maskedTexts(items []*value) []string {
	var texts []string
	for _, item := range items {
		if item.secret {
			texts = append(texts, backend.Masked)
		} else {
			texts = append(texts, item.text)
		}
	}
	return texts
}

func wireObject(p property, v *value) map[string]any {
	fields := map[string]any{}
	for _, field := range p.fields {
		if found := v.fields[field.name]; found != nil && field.api != "" {
			fields[field.api] = wireValue(field, found)
		}
	}
	return fields
}

func wireValue(p property, v *value) any {
	switch {
	case v.is(list):
		return backend.Map(v.items, func(item *value) any { return wireValue(p, item) })
	case v.is(mapping):
		return wireObject(p, v)
	case p.base64:
		return base64.StdEncoding.EncodeToString([]byte(v.text))
	case p.kind == textKind, p.quoted:
		return v.text
	}
	return json.RawMessage(v.text)
}
