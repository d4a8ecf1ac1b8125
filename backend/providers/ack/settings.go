package ack

import (
	"cmp"
	"slices"
	"strconv"

	"pooldeck/backend"
)

// The keys of [backend.Spec.Settings].
const (
	managed         = "managed"
	autoRepair      = "autoRepair"
	autoUpgrade     = "autoUpgrade"
	autoVulFix      = "autoVulFix"
	surge           = "surge"
	surgePercentage = "surgePercentage"
	maxUnavailable  = "maxUnavailable"
	unschedulable   = "unschedulable"
)

var (
	booleans = []string{"true", "false"}
	// managementKeys take effect only on a managed pool.
	managementKeys = []string{autoRepair, autoUpgrade, autoVulFix, surge, surgePercentage, maxUnavailable}
	settingRules   = []backend.Setting{
		{Key: managed, Help: "let ACK look after the nodes; repair and upgrade settings need it", Choices: booleans},
		{Key: autoRepair, Help: "repair nodes that stop being ready", Choices: booleans},
		{Key: autoUpgrade, Help: "upgrade nodes in the cluster's maintenance window", Choices: booleans},
		{Key: autoVulFix, Help: "patch the nodes' system against known vulnerabilities", Choices: booleans},
		{Key: surge, Help: "extra nodes during an upgrade", Most: 1000, Replaces: surgePercentage},
		{Key: surgePercentage, Help: "extra nodes during an upgrade, in percent of the pool", Least: 1, Most: 100, Replaces: surge},
		{Key: maxUnavailable, Help: "nodes that may be down at once during an upgrade", Least: 1, Most: 1000},
		{Key: unschedulable, Help: "start new nodes cordoned", Choices: booleans},
	}
)

func settingsOf(r *poolReply) map[string]string {
	m, off := &r.Management, new(false)
	set := map[string]string{
		managed:       strconv.FormatBool(m.Enable),
		autoRepair:    strconv.FormatBool(*cmp.Or(m.AutoRepair, off)),
		autoUpgrade:   strconv.FormatBool(*cmp.Or(m.AutoUpgrade, m.Upgrade.AutoUpgrade, off)),
		autoVulFix:    strconv.FormatBool(*cmp.Or(m.AutoVulFix, off)),
		unschedulable: strconv.FormatBool(r.Kubernetes.Unschedulable),
	}
	// ACK gives zero for a number that is not set.
	nodes, percent, down := backend.CountOf(m.Upgrade.Surge), backend.CountOf(m.Upgrade.SurgePercentage), backend.CountOf(m.Upgrade.MaxUnavailable)
	if percent.N > 0 {
		set[surgePercentage] = percent.String()
	}
	if nodes.N > 0 || nodes.Known && percent.N == 0 {
		set[surge] = nodes.String()
	}
	if down.N > 0 {
		set[maxUnavailable] = down.String()
	}
	return set
}

// switchesOf spells out every switch, since ACK takes enable as false when it is
// left out, and the others as true. Either place for auto-upgrade may be the one read.
func switchesOf(settings map[string]string) *management {
	on := func(key string) *bool { return new(settings[key] == "true") }
	return &management{
		Enable: *on(managed), AutoRepair: on(autoRepair), AutoUpgrade: on(autoUpgrade), AutoVulFix: on(autoVulFix),
		Upgrade: upgradeConfig{AutoUpgrade: on(autoUpgrade)},
	}
}

type settingsChange struct{ before, after map[string]string }

func (s settingsChange) changed(key string) bool { return s.before[key] != s.after[key] }

func (s settingsChange) flag(key string) *bool {
	if !s.changed(key) {
		return nil
	}
	return new(s.after[key] == "true")
}

// number is zero for a setting that another has replaced.
func (s settingsChange) number(key string) *int {
	if !s.changed(key) {
		return nil
	}
	n, _ := strconv.Atoi(s.after[key])
	return &n
}

func (s settingsChange) body() modification {
	body := modification{Kubernetes: kubernetesChange{Unschedulable: s.flag(unschedulable)}}
	if !slices.ContainsFunc(managementKeys, s.changed) && !s.changed(managed) {
		return body
	}
	body.Management = switchesOf(s.after)
	upgrade := &body.Management.Upgrade
	upgrade.Surge, upgrade.SurgePercentage, upgrade.MaxUnavailable = s.number(surge), s.number(surgePercentage), s.number(maxUnavailable)
	return body
}

func (s settingsChange) review(preview *review) {
	if s.after[managed] != "true" {
		for _, key := range managementKeys {
			if s.changed(key) && s.after[key] != "" && s.after[key] != "false" {
				preview.Refuse("%s has no effect on a pool that is not managed; set managed=true as well", key)
			}
		}
	}
	if s.changed(unschedulable) {
		preview.Warn("The unschedulable setting applies only to new nodes; cordon or uncordon the existing ones.")
	}
}
