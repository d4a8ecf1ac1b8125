package awssim

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const mostNodes = 450

var (
	groupName      = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9_-]{0,62}$`)
	tagText        = regexp.MustCompile(`^[\pL\pN +\-=._:/@]*$`)
	reservedPrefix = regexp.MustCompile(`^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)/`)
	// The kubelet exits if it is given a label that matches the first of these and not the second.
	kubernetesLabel = regexp.MustCompile(`^([^/]*\.)?(kubernetes|k8s)\.io/`)
	kubeletLabel    = regexp.MustCompile(`^(([^/]*\.)?(node|kubelet)\.kubernetes\.io/.*|(topology|failure-domain\.beta)\.kubernetes\.io/(zone|region)|beta\.kubernetes\.io/(os|arch|instance-type))$`)

	// KubeEffects gives Kubernetes' spelling of each of AWS's.
	KubeEffects = map[string]string{"NO_SCHEDULE": "NoSchedule", "NO_EXECUTE": "NoExecute", "PREFER_NO_SCHEDULE": "PreferNoSchedule"}
)

func (t taint) sameSlot(other taint) bool { return t.Key == other.Key && t.Effect == other.Effect }

// edited is d after a change. It shares nothing with d that the change touches.
func (d definition) edited(change edits) definition {
	if sizes := change.Scaling; sizes != nil {
		d.Scaling = scaling{cmp.Or(sizes.Min, d.Scaling.Min), cmp.Or(sizes.Max, d.Scaling.Max), cmp.Or(sizes.Desired, d.Scaling.Desired)}
	}
	if change.Labels != nil {
		labels := map[string]string{}
		maps.Copy(labels, d.Labels)
		maps.DeleteFunc(labels, func(key, _ string) bool { return slices.Contains(change.Labels.Remove, key) })
		maps.Copy(labels, change.Labels.Set)
		d.Labels = labels
	}
	if change.Taints != nil {
		d.Taints = slices.DeleteFunc(slices.Clone(d.Taints), func(old taint) bool {
			return slices.Contains(change.Taints.Remove, old) || slices.ContainsFunc(change.Taints.Set, old.sameSlot)
		})
		d.Taints = append(d.Taints, change.Taints.Set...)
	}
	d.UpdateConfig, d.Repair = cmp.Or(change.UpdateConfig, d.UpdateConfig), cmp.Or(change.Repair, d.Repair)
	return d
}

func (c *Cloud) checkEdits(g *group, change edits) *refusal {
	sizes, labels, taints := change.Scaling, change.Labels, change.Taints
	switch {
	case change == edits{}:
		return invalid("No configuration was given to update")
	case sizes != nil && *sizes == scaling{}:
		return invalid("scalingConfig must have at least one size")
	case sizes != nil && c.k2 && !sizes.whole():
		return invalid("scalingConfig needs minSize, maxSize and desiredSize")
	case labels != nil && len(labels.Set)+len(labels.Remove) == 0:
		return invalid("labels must have labels to add, update or remove")
	case taints != nil && len(taints.Set)+len(taints.Remove) == 0:
		return invalid("taints must have taints to add, update or remove")
	case taints != nil && slices.ContainsFunc(taints.Set, func(t taint) bool { return slices.ContainsFunc(taints.Remove, t.sameSlot) }):
		return invalid("A taint cannot be both added and removed")
	case c.k2 && change.Repair != nil:
		return invalid("Unknown parameter nodeRepairConfig")
	}
	return c.check(g.edited(change))
}

func (s scaling) whole() bool { return s.Min != nil && s.Max != nil && s.Desired != nil }

func (c *Cloud) check(d definition) *refusal {
	return cmp.Or(c.checkSizes(*d.Scaling.Min, *d.Scaling.Desired, *d.Scaling.Max),
		checkLabels(d.Labels), checkTaints(d.Taints), checkUpdateConfig(d.UpdateConfig, *d.Scaling.Max))
}

func (c *Cloud) checkSizes(minSize, desired, maxSize int) *refusal {
	switch {
	case minSize < 0, maxSize < 1:
		return invalid("minSize must be at least 0, and maxSize at least 1")
	case c.refuseZero && minSize < 1:
		return invalid("minSize and desiredSize must be at least 1")
	case minSize > desired:
		return invalid("Minimum capacity %d can't be greater than desired size %d", minSize, desired)
	case desired > maxSize:
		return invalid("Desired capacity %d can't be greater than max size %d", desired, maxSize)
	case maxSize > mostNodes:
		return invalid("maxSize %d is above this account's quota of %d nodes in a group", maxSize, mostNodes)
	}
	return nil
}

func checkLabels(labels map[string]string) *refusal {
	for key, value := range labels {
		if key == "" || value == "" || len(key) > 63 || len(value) > 63 {
			return invalid("Label %q: a key and a value must each have 1 to 63 characters", key)
		}
		if reservedPrefix.MatchString(key) {
			return invalid("Label cannot start with reserved prefixes [kubernetes.io/, k8s.io/, eks.amazonaws.com/]")
		}
	}
	return nil
}

// stopsKubelet reports whether a label that EKS has accepted keeps new nodes from joining.
func (d definition) stopsKubelet() bool {
	for key := range d.Labels {
		if kubernetesLabel.MatchString(key) && !kubeletLabel.MatchString(key) {
			return true
		}
	}
	return false
}

func checkTaints(taints []taint) *refusal {
	if len(taints) > 50 {
		return invalid("A node group can have at most 50 taints")
	}
	for _, t := range taints {
		name := t.Key[strings.LastIndex(t.Key, "/")+1:]
		if name == "" || len(name) > 63 || len(t.Key) > 253 || len(t.Value) > 63 || KubeEffects[t.Effect] == "" {
			return invalid("Taint %q is not valid", t.Key)
		}
	}
	return nil
}

func checkUpdateConfig(config *updateConfig, maxSize int) *refusal {
	switch {
	case config == nil:
	case (config.MaxUnavailable == nil) == (config.Percentage == nil):
		return invalid("Give one of maxUnavailable and maxUnavailablePercentage")
	case config.MaxUnavailable != nil && *config.MaxUnavailable > maxSize:
		return invalid("maxUnavailable %d can't be greater than max size %d", *config.MaxUnavailable, maxSize)
	}
	return nil
}

func checkTags(added map[string]string, total int) *refusal {
	if total > 50 {
		return invalid("A resource can have at most 50 tags")
	}
	for key, value := range added {
		tooLong := utf8.RuneCountInString(key) > 128 || utf8.RuneCountInString(value) > 256
		if tooLong || strings.HasPrefix(key, "aws:") || !tagText.MatchString(key+value) {
			return invalid("Tag %q is not valid", key)
		}
	}
	return nil
}

func checkName(name string) *refusal {
	if !groupName.MatchString(name) {
		return invalid("The nodegroup name parameter contains invalid characters.")
	}
	return nil
}

func (c *Cloud) checkNew(home *cluster, d definition) *refusal {
	switch {
	case len(d.Subnets) == 0, d.Role == "" && !c.k2:
		return invalid("subnets and nodeRole are required")
	case slices.ContainsFunc(d.Subnets, func(subnet string) bool { return !slices.Contains(home.subnets, subnet) }):
		return invalid("Subnets must belong to the VPC %s", home.vpc)
	case !d.Scaling.whole():
		return invalid("scalingConfig needs minSize, maxSize and desiredSize")
	}
	machines := d.checkImage(home.version)
	if c.k2 {
		machines = d.checkForK2()
	}
	return cmp.Or(checkName(d.Name), machines, c.check(d), checkTags(d.Tags, len(d.Tags)))
}

func (d definition) checkForK2() *refusal {
	switch {
	case len(d.InstanceTypes) == 0:
		return invalid("instanceTypes is required")
	case d.CapacityType == "SPOT":
		return invalid("capacityType must be ON_DEMAND")
	case d.LaunchTemplate != nil:
		return invalid("launchTemplate cannot be set")
	case d.AMIType+d.Version+d.Release != "", d.Repair != nil, d.WarmPool != nil:
		return invalid("Unknown parameter")
	}
	return nil
}

func (c *Cloud) withDefaults(home *cluster, d definition) definition {
	d.CapacityType = cmp.Or(d.CapacityType, "ON_DEMAND")
	if d.LaunchTemplate == nil {
		d.DiskSize = cmp.Or(d.DiskSize, 20)
	}
	if c.k2 {
		// K2 reports the template that it makes for each group, beside the disk and key.
		d.InstanceTypes, d.LaunchTemplate = d.InstanceTypes[:1], &launchTemplate{TemplateID(d.Name), d.Name, "1"}
		return d
	}
	d.UpdateConfig = cmp.Or(d.UpdateConfig, &updateConfig{MaxUnavailable: new(1)})
	return d.withImage(home.name, home.version)
}
