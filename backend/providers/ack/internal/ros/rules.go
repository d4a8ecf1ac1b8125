package ros

import "cmp"

const mostLabels = 20

// checkRules applies the rules that span several properties.
func (r *reader) checkRules(pool *value) {
	if pool.at("ScalingGroup").is(mapping) {
		r.checkMachines(pool.at("ScalingGroup"))
		r.checkLogin(pool)
		r.checkBilling(pool.at("ScalingGroup"))
	}
	if upgrade := pool.at("Management.UpgradeConfig"); upgrade.has("Surge") && upgrade.has("SurgePercentage") {
		r.fault("Management.UpgradeConfig.Surge", "cannot be set together with SurgePercentage; keep one")
	}
	if pool.isOn("AutoScaling.Enable") {
		r.checkOrder(pool.at("AutoScaling"), "AutoScaling", "MinInstances", "MaxInstances")
		if least, _ := pool.intAt("AutoScaling.MinInstances"); least > 0 && !pool.has("AutoScaling.MaxInstances") {
			r.missing("AutoScaling.MaxInstances", "is required when MinInstances is above 0")
		}
	}
	if len(pool.itemsAt("KubernetesConfig.Labels")) > mostLabels {
		r.fault("KubernetesConfig.Labels", "ACK takes at most %d labels", mostLabels)
	}
	for _, path := range []string{"ScalingGroup.Tags", "KubernetesConfig.Labels", "KubernetesConfig.Taints"} {
		r.checkDistinct(pool.itemsAt(path), path)
	}
	for _, path := range []string{"NodePoolInfo.Name", "Count", "AutoScaling.MinInstances", "AutoScaling.MaxInstances"} {
		if found := pool.at(path); found != nil && found.secret {
			r.fault(path, "is shown in every plan and listing, so it cannot come from a NoEcho parameter")
		}
	}
	r.warnOfIdleProperties(pool)
}

func (r *reader) checkMachines(group *value) {
	if !group.has("InstanceTypes") && !group.has("InstancePatterns") {
		r.missing("ScalingGroup.InstanceTypes", "is required unless InstancePatterns is set")
	}
	if !group.has("ImageType") && !group.has("Platform") {
		r.missing("ScalingGroup.ImageType", "is required unless Platform is set")
	}
	for i, pattern := range group.itemsAt("InstancePatterns") {
		path := index("ScalingGroup.InstancePatterns", i)
		r.checkOrder(pattern, path, "MinCpuCores", "MaxCpuCores")
		r.checkOrder(pattern, path, "MinMemorySize", "MaxMemorySize")
	}
}

func (r *reader) checkLogin(pool *value) {
	const keyPath, passwordPath = "ScalingGroup.KeyPair", "ScalingGroup.LoginPassword"
	key, password, managed := pool.has(keyPath), pool.has(passwordPath), pool.isOn("Management.Enable")
	switch {
	case key && password:
		r.fault(passwordPath, "cannot be set together with KeyPair; keep one")
	case password && managed:
		r.fault(passwordPath, "a managed pool (Management.Enable) takes only KeyPair")
	case !key && managed:
		r.missing(keyPath, "is required on a managed pool")
	case !key && !password:
		r.missing(passwordPath, "is required unless KeyPair is set")
	}
}

func (r *reader) checkBilling(group *value) {
	if group.textAt("InstanceChargeType") != "PrePaid" {
		return
	}
	if !group.has("PeriodUnit") {
		r.missing("ScalingGroup.PeriodUnit", "is required when InstanceChargeType is PrePaid")
	}
	if group.isOn("AutoRenew") && !group.has("AutoRenewPeriod") {
		r.missing("ScalingGroup.AutoRenewPeriod", "is required when AutoRenew is true")
	}
	if group.textAt("PeriodUnit") != "Year" {
		return
	}
	if !group.has("Period") {
		r.missing("ScalingGroup.Period", "is required when PeriodUnit is Year")
	}
	for _, name := range periods {
		if years, _ := group.intAt(name); years > 5 {
			r.fault("ScalingGroup."+name, "is more than 5 years")
		}
	}
}

func (r *reader) checkOrder(parent *value, path, lower, upper string) {
	least, _ := parent.intAt(lower)
	if most, ok := parent.intAt(upper); ok && least > most {
		r.fault(join(path, lower), "is greater than %s", upper)
	}
}

// checkDistinct serves tags and labels too, which all have the default effect.
func (r *reader) checkDistinct(items []*value, path string) {
	seen := map[[2]string]bool{}
	for i, item := range items {
		slot := [2]string{item.textAt("Key"), cmp.Or(item.textAt("Effect"), "NoSchedule")}
		if seen[slot] && slot[0] != "" {
			r.fault(index(path, i)+".Key", "%s appears twice; keep one", item.at("Key").shown())
		}
		seen[slot] = true
	}
}

// conditional lists the properties that take effect only beside another.
var conditional = []struct{ path, needs, toBe string }{
	{"Management.AutoRepair", "Management.Enable", "true"},
	{"Management.UpgradeConfig", "Management.Enable", "true"},
	{"AutoScaling.MinInstances", "AutoScaling.Enable", "true"},
	{"AutoScaling.MaxInstances", "AutoScaling.Enable", "true"},
	{"ScalingGroup.Period", "ScalingGroup.InstanceChargeType", "PrePaid"},
	{"ScalingGroup.AutoRenew", "ScalingGroup.InstanceChargeType", "PrePaid"},
	{"ScalingGroup.AutoRenewPeriod", "ScalingGroup.AutoRenew", "true"},
	{"ScalingGroup.SpotPriceLimit", "ScalingGroup.SpotStrategy", "SpotWithPriceLimit"},
	{"ScalingGroup.CompensateWithOnDemand", "ScalingGroup.MultiAzPolicy", "COST_OPTIMIZED"},
}

func (r *reader) warnOfIdleProperties(pool *value) {
	for _, rule := range conditional {
		if pool.has(rule.path) && pool.textAt(rule.path) != "false" && pool.textAt(rule.needs) != rule.toBe {
			r.warn(rule.path, "has no effect unless %s is %s", rule.needs, rule.toBe)
		}
	}
}
