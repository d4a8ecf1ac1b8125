package ros

import "strconv"

// ACK turns on each of a managed pool's switches that is left out, so none ever is.

const (
	autoUpgrade = "UpgradeConfig.AutoUpgrade"
	autoVulFix  = "AutoVulFix"
)

// ownMetadata holds, in the resource's Metadata, what ROS has no property for. ROS itself ignores it.
var ownMetadata = object("pooldeck", "", flag(autoVulFix, "auto_vul_fix"))

// setSwitches says which switches the template leaves to ACK's default.
func (r *reader) setSwitches(checked, resource *value) {
	path := "Metadata." + ownMetadata.name
	own := r.check(ownMetadata, resource.at(path), path)
	if !checked.isOn("Enable") {
		return
	}
	if own.has(autoVulFix) {
		checked.set(autoVulFix, own.at(autoVulFix))
	}
	for _, unset := range []struct{ parent, name, effect string }{
		{"Management", "AutoRepair", "repairs nodes"},
		{"Management", autoUpgrade, "upgrades nodes"},
		{path, autoVulFix, "patches nodes against vulnerabilities"},
	} {
		if !checked.has(unset.name) {
			checked.put(unset.name, newScalar("true"))
			r.warn(join(unset.parent, unset.name), "is not set, so it is on: ACK %s by itself", unset.effect)
		}
	}
}

// wireManagement sends auto-upgrade in both its places, since ROS has only the deprecated one.
func wireManagement(checked *value) map[string]any {
	fields := wireObject(management, checked)
	fields["auto_upgrade"], fields["auto_vul_fix"] = checked.isOn(autoUpgrade), checked.isOn(autoVulFix)
	return fields
}

// takeSwitches removes from a reply the switches that ROS keeps elsewhere, or nowhere.
func takeSwitches(described *value) (upgrades, fixes bool) {
	upgrades, fixes = described.isOn("upgrade_config.auto_upgrade"), described.isOn("auto_vul_fix")
	if described.has("auto_upgrade") {
		upgrades = described.isOn("auto_upgrade")
	}
	described.remove("auto_upgrade")
	described.remove("auto_vul_fix")
	described.at("upgrade_config").remove("auto_upgrade")
	return upgrades, fixes
}

// writeSwitches gives a managed pool's template every switch, and returns its resource's own metadata.
func (e *exporter) writeSwitches(exported *value, upgrades, fixes bool) (own *value) {
	if !exported.isOn("Enable") {
		return nil
	}
	exported.set("AutoRepair", newFlag(exported.isOn("AutoRepair")))
	exported.put(autoUpgrade, newFlag(upgrades))
	if !fixes {
		e.omit("management.auto_vul_fix", "ROS has no property for it; the template's Metadata keeps it off for `pooldeck create`, but a ROS stack turns it on")
	}
	own = newMapping()
	own.set(autoVulFix, newFlag(fixes))
	return own
}

func newFlag(on bool) *value { return newScalar(strconv.FormatBool(on)) }
