package acksim

// What ACK fills in, and what it ignores, without a word.

var (
	// The deprecated upgrade_config.auto_upgrade has no say in these.
	managedDefaults = object{"management": object{"auto_repair": true, "auto_upgrade": true, "auto_vul_fix": true}}

	autoModeTakes = map[string][]string{
		"nodepool_info":     {"name", "resource_group_id"},
		"auto_scaling":      {"min_instances", "max_instances"},
		"scaling_group":     {"instance_types", "instance_patterns", "data_disks", "vswitch_ids", "tags"},
		"kubernetes_config": {"labels", "taints"},
	}
	autoModeFixes = merged(managedDefaults, object{
		"auto_mode": object{"enable": true}, "auto_scaling": object{"enable": true}, "management": object{"enable": true},
		"scaling_group":     object{"instance_charge_type": "PostPaid", "image_type": "ContainerOS", "system_disk_category": "cloud_essd", "system_disk_size": 20},
		"kubernetes_config": object{"runtime": "containerd", "runtime_version": "2.1.4"},
	})
)

func enables(document object, key string) bool { return part(document, key)["enable"] == true }

// heeded is what ACK makes of a create's or a modify's body.
func (d definition) heeded(change object) object {
	switch {
	case d.AutoMode.Enable, d.document == nil && enables(change, "auto_mode"):
		taken := object{}
		for name, fields := range autoModeTakes {
			inner := object{}
			for _, field := range fields {
				inner[field] = part(change, name)[field]
			}
			taken[name] = inner
		}
		if d.document == nil {
			return merged(autoModeFixes, taken)
		}
		return taken
	case enables(change, "management") && !enables(d.document, "management"):
		return merged(managedDefaults, change)
	}
	return change
}
