package ack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pooldeck/backend"
)

var (
	// clonedParts are those of a pool's description that CreateClusterNodePool takes.
	clonedParts = []string{"nodepool_info", "auto_scaling", "scaling_group", "kubernetes_config", "management", "tee_config", "node_config", "auto_mode"}
	// unsetWhenZero are described as 0 when they are not set, and cannot be set to 0.
	unsetWhenZero = []string{"period", "auto_renew_period", "spot_instance_pools", "internet_max_bandwidth_out", "eip_bandwidth", "system_disk_provisioned_iops", "surge_percentage", "max_unavailable"}
	// foreignTags start the keys that say who made or owns the original.
	foreignTags = []string{"acs:", "aliyun", "ack.aliyun.com", "ack.alibabacloud.com/", "crossplane-", recordPrefix}
)

// draftClone starts from the original's whole description, so that it also
// carries over fields that are newer than this package.
func (p *provider) draftClone(ctx context.Context, original backend.Pool, wanted *backend.NewPool) (*draft, error) {
	described, err := p.readWholePool(ctx, original.Ref)
	if err != nil {
		return nil, err
	}
	d := &draft{cluster: original.ClusterRef(), body: object{}}
	for _, part := range clonedParts {
		d.body[part] = map[string]any(withoutUnset(described.child(part)))
	}
	info := d.body.child("nodepool_info")
	maps.DeleteFunc(info, func(key string, _ any) bool { return key != "type" && key != "resource_group_id" })
	info["name"] = wanted.Name

	d.placeNodes(original, wanted)
	d.setBilling(original, wanted)
	if dropped := dropForeignTags(d.group()); len(dropped) > 0 {
		d.warn("Tags that belong to the original's owner are not copied: %s.", strings.Join(dropped, ", "))
	}
	d.replaceMasked()
	if err := d.setSizes(original, wanted.Sizes); err != nil {
		return nil, err
	}
	maps.DeleteFunc(d.body, func(part string, _ any) bool { return len(d.body.child(part)) == 0 })
	d.secrets = bodySecrets(d.body)
	return d, nil
}

// withoutUnset drops the blanks with which ACK describes what is not set.
func withoutUnset(part object) object {
	maps.DeleteFunc(part, func(key string, value any) bool {
		switch value := value.(type) {
		case string:
			return value == ""
		case json.Number:
			return value == "0" && slices.Contains(unsetWhenZero, key)
		case []any:
			return len(value) == 0
		case map[string]any:
			return len(withoutUnset(value)) == 0
		}
		return value == nil
	})
	return part
}

func (d *draft) group() object { return d.body.child("scaling_group") }

func (d *draft) warn(format string, args ...any) {
	d.warnings = append(d.warnings, fmt.Sprintf(format, args...))
}

func (d *draft) placeNodes(original backend.Pool, wanted *backend.NewPool) {
	group := d.group()
	group.drop("scaling_group_id", "ram_policy")
	group["vswitch_ids"] = wanted.Subnets
	if slices.Equal(wanted.InstanceTypes, original.InstanceTypes) {
		return
	}
	group["instance_types"] = wanted.InstanceTypes
	if group["instance_patterns"] != nil {
		group.drop("instance_patterns")
		d.warn("The original's instance patterns are not copied, since the clone names its instance types.")
	}
	if image := group.text("image_id"); image != "" {
		d.warn("The clone keeps image %s, which must suit the new instance types.", image)
	}
}

func (d *draft) setBilling(original backend.Pool, wanted *backend.NewPool) {
	const limited, marketPrice = "SpotWithPriceLimit", "SpotAsPriceGo"
	group := d.group()
	switch {
	case !wanted.Spot && original.Spot:
		group["spot_strategy"] = noSpot
		group.drop("spot_price_limit", "spot_instance_pools", "spot_instance_remedy")
	case wanted.Spot && !original.Spot:
		group["spot_strategy"], group["instance_charge_type"] = marketPrice, "PostPaid"
		group.drop("spot_price_limit", "on_demand_base_capacity", "on_demand_percentage_above_base_capacity",
			"period", "period_unit", "auto_renew", "auto_renew_period")
	case group.text("spot_strategy") == limited && !slices.Equal(wanted.InstanceTypes, original.InstanceTypes):
		kept := group.keep("spot_price_limit", func(limit object) bool { return slices.Contains(wanted.InstanceTypes, limit.text("instance_type")) })
		if kept == 0 {
			group["spot_strategy"] = marketPrice
		}
		if kept < len(wanted.InstanceTypes) {
			d.warn("The original has no spot price limit for the new instance types, so they are bought at the market price.")
		}
	}
}

func dropForeignTags(group object) (dropped []string) {
	group.keep("tags", func(tag object) bool {
		foreign := hasPrefix(tag.text("key"), foreignTags)
		if foreign {
			dropped = append(dropped, tag.text("key"))
		}
		return !foreign
	})
	return dropped
}

// replaceMasked keeps ACK's asterisks from becoming the clone's password or script.
func (d *draft) replaceMasked() {
	group := d.group()
	group.drop("login_password")
	if group.text("key_pair") == "" {
		// ACK insists on a key pair or a password, with three kinds of character.
		group["login_password"] = rand.Text() + "a1!"
		d.warn("The original's login password cannot be read. The clone gets a random one that is not kept; set another in the ACK console if you need SSH.")
	}
	kubernetes := d.body.child("kubernetes_config")
	for _, key := range scriptKeys {
		if strings.Contains(kubernetes.text(key), "*") {
			kubernetes.drop(key)
			d.warn("ACK masks the original's %s, so it is not copied.", key)
		}
	}
}

func (d *draft) setSizes(original backend.Pool, sizes backend.Sizes) error {
	if sizes.Mode == backend.Fixed {
		sizes.Desired = sizes.Desired.Or(original.Wanted())
	}
	sized, err := resize(sizes, sizes)
	if err != nil {
		return err
	}
	scaling := d.body.child("auto_scaling")
	scaling["enable"] = sized.AutoScaling != nil
	if sized.AutoScaling != nil {
		scaling["min_instances"], scaling["max_instances"] = sizes.Min.N, sizes.Max.N
		d.group().drop("desired_size")
	} else {
		scaling.drop("min_instances", "max_instances")
		d.group()["desired_size"] = sizes.Desired.N
	}
	return nil
}
