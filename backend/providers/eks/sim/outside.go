package awssim

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"pooldeck/backend/sim"
)

// What tests, and other actors in the sandbox, see and do without the API.

const recordTag = "pooldeck/suspended"

// Pools is the truth about every node group. Desired is the Auto Scaling group's.
func (c *Cloud) Pools() (pools []sim.Pool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for _, region := range c.regions {
		for _, home := range c.inRegion[region] {
			for _, g := range home.groups {
				if c.advance(g, now); g.phase != deleted {
					pools = append(pools, g.truth(now))
				}
			}
		}
	}
	return pools
}

func (g *group) truth(now time.Time) sim.Pool {
	rest := g.definition
	rest.Scaling, rest.Labels, rest.Taints, rest.Tags = scaling{}, nil, nil, maps.Clone(g.Tags)
	delete(rest.Tags, recordTag)
	encoded, _ := json.Marshal(rest)
	return sim.Pool{
		Key: sim.Key{Region: g.cluster.region, Cluster: g.cluster.name, Name: g.Name}, UID: g.id,
		Min: *g.Scaling.Min, Desired: g.capacity, Max: *g.Scaling.Max, Nodes: len(g.inService(now)),
		Busy:   g.pending != nil || g.phase == creating || g.phase == deleting,
		Taints: kubeTaints(g.Taints), Labels: maps.Clone(g.Labels), Record: g.Tags[recordTag], Rest: string(encoded),
	}
}

// withGroup runs act on a group that exists, under the lock.
func (c *Cloud) withGroup(key sim.Key, act func(g *group, now time.Time) *refusal) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if home := c.clusters[key.Cluster]; home != nil && home.region == key.Region && home.byName[key.Name] != nil {
		g, now := home.byName[key.Name], time.Now()
		if c.advance(g, now); g.phase != deleted {
			home.wake(now)
			if refused := act(g, now); refused != nil {
				return refused
			}
			return nil
		}
	}
	return notFound("No node group found for name: %s.", key.Name)
}

func (c *Cloud) editNow(g *group, change edits, now time.Time, step time.Duration) *refusal {
	if g.phase == deleting {
		return inUse("Nodegroup is being deleted")
	}
	if refused := c.check(g.edited(change)); refused != nil {
		return refused
	}
	c.edit(g, change, now, step)
	return nil
}

// Resize changes a group's sizes and nodes at once.
func (c *Cloud) Resize(key sim.Key, minSize, desired, maxSize int) bool {
	return nil == c.withGroup(key, func(g *group, now time.Time) *refusal {
		if g.pending != nil {
			return inUse("Nodegroup has an update in progress")
		}
		return c.editNow(g, edits{Scaling: new(sized(minSize, desired, maxSize))}, now, 0)
	})
}

// Reconcile gives a group the sizes, taints and labels of want, as a controller would.
func (c *Cloud) Reconcile(want sim.Pool) error {
	return c.withGroup(want.Key, func(g *group, now time.Time) *refusal {
		change := edits{
			Labels: &labelEdits{Set: want.Labels, Remove: slices.Collect(maps.Keys(g.Labels))},
			Taints: &taintEdits{Set: parseTaints(want.Taints...), Remove: g.Taints},
		}
		desired := want.Desired
		if desired < 0 {
			desired = g.capacity
		}
		if want.Min != *g.Scaling.Min || want.Max != *g.Scaling.Max || desired != g.capacity {
			change.Scaling = new(sized(want.Min, desired, want.Max))
		}
		return c.editNow(g, change, now, c.options.Step)
	})
}

// Autoscale moves the Auto Scaling group's desired size within its bounds, as
// Cluster Autoscaler does. The node group's own figure follows late.
func (c *Cloud) Autoscale(key sim.Key, desired int) bool {
	return nil == c.withGroup(key, func(g *group, now time.Time) *refusal {
		if desired < *g.Scaling.Min || desired > *g.Scaling.Max {
			return validationError("The desired capacity is outside the group's bounds")
		}
		c.request(g, "explicitly set group desired capacity", desired, now, c.options.Step)
		g.desiredFollowsAt = now.Add(desiredLag)
		return nil
	})
}

// Remove deletes a group at once.
func (c *Cloud) Remove(key sim.Key) {
	_ = c.withGroup(key, func(g *group, _ time.Time) *refusal {
		g.phase, g.instances, g.pending, g.failure = deleted, nil, nil, nil
		return nil
	})
}

// SetRecord edits a group's suspend tag. K2 holds none.
func (c *Cloud) SetRecord(key sim.Key, text string) {
	_ = c.withGroup(key, func(g *group, _ time.Time) *refusal {
		if delete(g.Tags, recordTag); text != "" && !c.k2 {
			g.Tags[recordTag] = text
		}
		return nil
	})
}

// FailNextUpdate has a group's next update accepted, and then fail with no effect.
func (c *Cloud) FailNextUpdate(key sim.Key, code, message string) {
	_ = c.withGroup(key, func(g *group, _ time.Time) *refusal {
		g.nextUpdateError = &updateError{code, message}
		return nil
	})
}

func set[T any](c *Cloud, field *T, value T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	*field = value
}

// SetLoginExpired makes every call fail as an expired login does, or stops that.
func (c *Cloud) SetLoginExpired(expired bool) { set(c, &c.expired, expired) }

// Deny refuses these IAM actions, such as "eks:TagResource", and allows all others.
func (c *Cloud) Deny(actions ...string) { set(c, &c.denied, actions) }

// RefuseZeroNodes makes 1 the smallest min and desired size, as it may be on K2.
func (c *Cloud) RefuseZeroNodes(refuse bool) { set(c, &c.refuseZero, refuse) }

// ShortenPages gives at most size items a page, whatever was asked for.
func (c *Cloud) ShortenPages(size int) { set(c, &c.pageSize, size) }
