package awssim

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
)

const terminateAction = "TerminateInstanceInAutoScalingGroup"

// terminateInstance has no token: repeated while the instance is still
// terminating, it lowers the desired capacity again.
func (c *Cloud) terminateInstance(asked *call) (any, *refusal) {
	decrement, err := strconv.ParseBool(asked.params.Get("ShouldDecrementDesiredCapacity"))
	if err != nil {
		return nil, validationError("1 validation error detected: Value null at 'shouldDecrementDesiredCapacity' failed to satisfy constraint: Member must not be null")
	}
	id := asked.params.Get("InstanceId")
	g, node := c.findInstance(asked, id)
	if node == nil {
		return nil, validationError("Instance Id not found - No managed instance found for instance ID: " + id)
	}
	if refused := g.refuseWrites(); refused != nil {
		return nil, refused
	}
	if decrement && g.capacity-g.weight() < *g.Scaling.Min {
		return nil, validationError(fmt.Sprintf("Currently, desiredSize equals minSize (%d). Terminating instance without replacement will violate "+
			"group's min size constraint. Either set shouldDecrementDesiredCapacity flag to false or lower group's min size.", g.capacity))
	}
	step, capacity := c.options.Step, g.capacity
	stopped := node.stop(asked.now, asked.now.Add(step), g.settings().TerminationWait)
	stopped.cause = fmt.Sprintf("At %s instance %s was taken out of service in response to a user request", causeTime(asked.now), id)
	if decrement {
		capacity, g.desiredFollowsAt, g.resized = capacity-g.weight(), asked.now.Add(step), ""
		stopped.cause += fmt.Sprintf(", shrinking the capacity from %d to %d", g.capacity, capacity)
	}
	stopped.cause += "."
	g.log(stopped)
	c.setCapacity(g, capacity, asked.now, step)
	return struct {
		XMLName  xml.Name `xml:"TerminateInstanceInAutoScalingGroupResult"`
		Activity activityShape
	}{Activity: stopped.shape(g.scalingName, asked.now)}, nil
}

func (c *Cloud) findInstance(asked *call, id string) (*group, *instance) {
	for _, name := range c.scalingNamesIn(asked.region) {
		if g := c.scalingGroup(asked, name); g != nil {
			if i := slices.IndexFunc(g.instances, func(node instance) bool { return node.id == id }); i >= 0 {
				return g, &g.instances[i]
			}
		}
	}
	return nil, nil
}
