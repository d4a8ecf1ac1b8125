package awssim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// visible reports whether the API still shows a group. K2 shows deleted ones.
func (c *Cloud) visible(g *group, asked *call) bool {
	if g == nil {
		return false
	}
	c.advance(g, asked.now)
	return g.phase != deleted || c.k2
}

func (c *Cloud) findGroup(asked *call, name string) (*group, *refusal) {
	home, refused := c.findCluster(asked)
	if refused != nil {
		return nil, refused
	}
	if g := home.byName[name]; c.visible(g, asked) {
		return g, nil
	}
	return nil, notFound("No node group found for name: %s.", name)
}

func (c *Cloud) listGroups(asked *call) (any, *refusal) {
	home, refused := c.findCluster(asked)
	if refused != nil {
		return nil, refused
	}
	var names []string
	for _, g := range home.groups {
		if c.visible(g, asked) {
			names = append(names, g.Name)
		}
	}
	return c.listNames(asked, "nodegroups", names)
}

func (c *Cloud) describeGroup(asked *call) (any, *refusal) {
	g, refused := c.findGroup(asked, asked.names[1])
	if refused != nil {
		return nil, refused
	}
	return c.shapeOf(g), nil
}

func (c *Cloud) shapeOf(g *group) object {
	shape := groupShape{
		definition: g.definition, ARN: g.id, Cluster: g.cluster.name, Status: c.status(g),
		Created: epochOf(g.created), Modified: epochOf(g.modified), Health: health{append([]issue{}, g.issues...)},
	}
	shape.Resources.ScalingGroups = []named{{g.scalingName}}
	return object{"nodegroup": shape}
}

// answer is the reply to a write, kept for a repeat of its token.
type answer struct {
	request string
	reply   any
}

// once makes a write at most once for its token. K2 is not known to, so there it does not.
func (c *Cloud) once(asked *call, write func() (any, *refusal)) (any, *refusal) {
	var body struct {
		Token string `json:"clientRequestToken"`
	}
	if refused := asked.decode(&body); refused != nil {
		return nil, refused
	}
	if c.k2 || body.Token == "" {
		return write()
	}
	if len(body.Token) < 33 || len(body.Token) > 126 {
		return nil, invalid("The client request token parameter must be between 33 and 126 characters.")
	}
	var fields object
	_ = json.Unmarshal(asked.body, &fields)
	ordered, _ := json.Marshal(fields)
	request := asked.URL.Path + digest(ordered)
	if earlier, seen := c.answered[body.Token]; seen {
		if earlier.request != request {
			return nil, invalid("The client request token was already used with other parameters.")
		}
		return earlier.reply, nil
	}
	reply, refused := write()
	if refused == nil {
		c.answered[body.Token] = answer{request, reply}
	}
	return reply, refused
}

func (c *Cloud) updateGroup(asked *call) (any, *refusal) {
	return c.once(asked, func() (any, *refusal) {
		g, refused := c.findGroup(asked, asked.names[1])
		if refused != nil {
			return nil, refused
		}
		var change edits
		if refused := cmp.Or(asked.decode(&change), c.checkEdits(g, change)); refused != nil {
			return nil, refused
		}
		if g.phase != active || g.pending != nil {
			return nil, inUse("Nodegroup cannot be updated as it is currently not in Active State")
		}
		g.pending = &update{edits: change, ends: asked.now.Add(c.options.Step), updateShape: updateShape{
			ID: c.newUUID(), Status: "InProgress", Type: "ConfigUpdate", Params: change.params(),
			Created: epochOf(asked.now), Errors: []updateError{},
		}}
		g.updates = append(g.updates, g.pending)
		g.cluster.wake(g.pending.ends)
		return object{"update": g.pending.updateShape}, nil
	})
}

func (e edits) params() []updateParam {
	params := []updateParam{}
	number := func(name string, value *int) {
		if value != nil {
			params = append(params, updateParam{name, strconv.Itoa(*value)})
		}
	}
	encoded := func(name string, count int, value any) {
		if text, _ := json.Marshal(value); count > 0 {
			params = append(params, updateParam{name, string(text)})
		}
	}
	if e.Scaling != nil {
		number("MinSize", e.Scaling.Min)
		number("MaxSize", e.Scaling.Max)
		number("DesiredSize", e.Scaling.Desired)
	}
	if e.Labels != nil {
		encoded("LabelsToAdd", len(e.Labels.Set), e.Labels.Set)
		encoded("LabelsToRemove", len(e.Labels.Remove), e.Labels.Remove)
	}
	if e.Taints != nil {
		encoded("TaintsToAdd", len(e.Taints.Set), e.Taints.Set)
		encoded("TaintsToRemove", len(e.Taints.Remove), e.Taints.Remove)
	}
	if e.UpdateConfig != nil {
		number("MaxUnavailable", e.UpdateConfig.MaxUnavailable)
		number("MaxUnavailablePercentage", e.UpdateConfig.Percentage)
	}
	if e.Repair != nil {
		encoded("NodeRepairEnabled", 1, e.Repair.Enabled)
	}
	return params
}

func (c *Cloud) listUpdates(asked *call) (any, *refusal) {
	updates, refused := c.updatesOf(asked)
	if refused != nil {
		return nil, refused
	}
	var ids []string
	for _, one := range updates {
		ids = append(ids, one.ID)
	}
	// The API promises no order.
	slices.Sort(ids)
	return c.listNames(asked, "updateIds", ids)
}

func (c *Cloud) describeUpdate(asked *call) (any, *refusal) {
	updates, refused := c.updatesOf(asked)
	for _, one := range updates {
		if one.ID == asked.names[1] {
			return object{"update": one.updateShape}, nil
		}
	}
	return nil, cmp.Or(refused, notFound("No update found for ID: %s", asked.names[1]))
}

// updatesOf gives the cluster's own updates, which are none, unless a group is named.
func (c *Cloud) updatesOf(asked *call) ([]*update, *refusal) {
	name := asked.params.Get("nodegroupName")
	if name == "" {
		return nil, nil
	}
	g, refused := c.findGroup(asked, name)
	if refused != nil {
		return nil, refused
	}
	return g.updates, nil
}

func (c *Cloud) createGroup(asked *call) (any, *refusal) {
	return c.once(asked, func() (any, *refusal) {
		home, refused := c.findCluster(asked)
		if refused != nil {
			return nil, refused
		}
		var chosen definition
		if refused := asked.decode(&chosen); refused != nil {
			return nil, refused
		}
		if chosen.Scaling == (scaling{}) {
			chosen.Scaling = sized(1, 2, 2)
		}
		if refused := c.checkNew(home, chosen); refused != nil {
			return nil, refused
		}
		if old := home.byName[chosen.Name]; c.visible(old, asked) && old.phase != deleted {
			return nil, inUse("NodeGroup already exists with name %s and cluster name %s", chosen.Name, home.name)
		}
		g := c.addGroup(home, c.withDefaults(home, chosen), asked.now)
		g.phase = creating
		g.phaseEnds = c.setCapacity(g, *g.Scaling.Desired, asked.now, c.options.Step).Add(c.options.Step)
		return c.shapeOf(g), nil
	})
}

func (c *Cloud) deleteGroup(asked *call) (any, *refusal) {
	g, refused := c.findGroup(asked, asked.names[1])
	switch {
	case refused != nil:
		return nil, refused
	case g.phase == deleted:
		return nil, notFound("No node group found for name: %s.", g.Name)
	case g.pending != nil:
		return nil, inUse("Nodegroup has an update in progress")
	case g.phase != deleting:
		g.phase, g.modified = deleting, asked.now
		g.phaseEnds = c.setCapacity(g, 0, asked.now, c.options.Step).Add(c.options.Step)
	}
	return c.shapeOf(g), nil
}

func (c *Cloud) taggedGroup(asked *call) (*group, *refusal) {
	if g := c.byID[asked.names[0]]; c.visible(g, asked) && g.cluster.region == asked.region {
		return g, nil
	}
	return nil, &refusal{http.StatusNotFound, "NotFoundException", "Resource was not found"}
}

func (c *Cloud) tagGroup(asked *call) (any, *refusal) {
	var body struct{ Tags map[string]string }
	g, refused := c.taggedGroup(asked)
	if refused := cmp.Or(refused, asked.decode(&body)); refused != nil {
		return nil, refused
	}
	tags := maps.Clone(g.Tags)
	maps.Copy(tags, body.Tags)
	if refused := checkTags(body.Tags, len(tags)); refused != nil {
		return nil, &refusal{http.StatusBadRequest, "BadRequestException", refused.message}
	}
	g.Tags = tags
	return object{}, nil
}

func (c *Cloud) untagGroup(asked *call) (any, *refusal) {
	g, refused := c.taggedGroup(asked)
	if refused != nil {
		return nil, refused
	}
	for _, key := range asked.params["tagKeys"] {
		delete(g.Tags, key)
	}
	return object{}, nil
}
