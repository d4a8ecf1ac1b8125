package nubessim

import (
	"fmt"
	"maps"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"pooldeck/backend/sim"
)

// Pools lists the apps and worker groups.
func (c *Cloud) Pools() (pools []sim.Pool) {
	defer c.catchUp()()
	for _, in := range c.instances {
		pools = append(pools, in.pools()...)
	}
	return pools
}

func without(object fields, names ...string) fields {
	rest := maps.Clone(object)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

func (in *instance) pools() (pools []sim.Pool) {
	add := func(cluster, name, uid string, least, desired, most int, rest ...any) {
		pool := sim.Pool{
			Key: sim.Key{Cluster: cluster, Name: name}, UID: uid, Min: least, Desired: desired, Max: most,
			Asleep: in.status == suspended, Busy: in.active != nil, Rest: encoded(rest),
		}
		if in.status == running {
			pool.Nodes = max(desired, least, 0)
		}
		pools = append(pools, pool)
	}
	if in.status == deleted {
		return nil
	}
	if in.service == nodeJS {
		realm, placed := in.param(startup)["resourceRealm"].(string)
		if !placed {
			realm = "unplaced"
		}
		add(realm, in.name, in.uid, -1, number(in.param(resources)["replicas"]), -1, without(in.params, resources), without(in.param(resources), "replicas"))
	}
	for _, group := range in.groups() {
		name, least, desired, most := fmt.Sprint(group["groupName"]), -1, number(group["count"]), -1
		if group["autoscale"] == true {
			least, desired, most = number(group["autoscaleMin"]), -1, number(group["autoscaleMax"])
		}
		add(in.name, name, in.uid+"/"+name, least, desired, most, without(in.params, workers), without(group, "count", "autoscale", "autoscaleMin", "autoscaleMax"))
	}
	return pools
}

// holder is the instance that a pool is or is in, and the pool's place in it.
func (c *Cloud) holder(key sim.Key) (*instance, int) {
	for _, in := range c.instances {
		if i := slices.IndexFunc(in.pools(), func(pool sim.Pool) bool { return pool.Key == key }); i >= 0 {
			return in, i
		}
	}
	return nil, 0
}

// Resize modifies a pool at once, if its instance is idle and takes the sizes.
func (c *Cloud) Resize(key sim.Key, minSize, desired, maxSize int) bool {
	defer c.catchUp()()
	in, i := c.holder(key)
	if in == nil || in.active != nil || !in.offers("modify") {
		return false
	}
	after := in.copied()
	if in.service == nodeJS {
		after.param(resources)["replicas"] = float64(desired)
	} else if group := after.groups()[i]; group["autoscale"] == true {
		group["autoscaleMin"], group["autoscaleMax"] = float64(minSize), float64(maxSize)
	} else {
		group["count"] = float64(desired)
	}
	if after.fault() != "" {
		return false
	}
	in.params = after.params
	return true
}

// Remove deletes an app or a worker group at once.
func (c *Cloud) Remove(key sim.Key) {
	defer c.catchUp()()
	in, i := c.holder(key)
	switch {
	case in == nil:
	case in.service == nodeJS:
		if in.active != nil {
			in.active.finished, in.active.errorLog = true, "the instance was deleted"
		}
		in.status, in.active = deleted, nil
	default:
		in.params[workers] = slices.Delete(in.params[workers].([]any), i, i+1)
	}
}

// AdmitOnly has the DDoS filter turn away every User-Agent that does not start with prefix.
func (c *Cloud) AdmitOnly(prefix string) {
	defer c.catchUp()()
	c.admitted = prefix
}

// SetRecord does nothing: Nubes has no place for a record.
func (c *Cloud) SetRecord(sim.Key, string) {}

// PlantSecret gives the pool's instance an environment that holds a secret.
func (c *Cloud) PlantSecret(key sim.Key, secret string) {
	defer c.catchUp()()
	if in, _ := c.holder(key); in != nil && in.params != nil {
		in.params[environment] = fields{"DATABASE": secret}
	}
}

// Edit applies a merge patch to the parameters of the named instance, valid or not.
func (c *Cloud) Edit(name, mergePatch string) error {
	defer c.catchUp()()
	for _, in := range c.instances {
		if in.name == name {
			patched, err := jsonpatch.MergePatch([]byte(encoded(in.params)), []byte(mergePatch))
			if err == nil {
				in.params, _ = decoded(string(patched)).(fields)
			}
			return err
		}
	}
	return fmt.Errorf("there is no instance %s", name)
}
