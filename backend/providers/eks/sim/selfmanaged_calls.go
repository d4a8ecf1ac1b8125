package awssim

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"
)

// The calls of Auto Scaling that only a self-managed group needs.

// onScalingGroup serves a call on the group that its form names.
func onScalingGroup(serve func(*Cloud, *call, *group) (any, *refusal)) operation {
	return func(c *Cloud, asked *call) (any, *refusal) {
		name := asked.params.Get("AutoScalingGroupName")
		g := c.scalingGroup(asked, name)
		if g == nil {
			return nil, noScalingGroup(name)
		}
		return serve(c, asked, g)
	}
}

func noScalingGroup(name string) *refusal {
	return validationError("AutoScalingGroup name not found - " + cmp.Or(name, "null"))
}

func (g *group) refuseWrites() *refusal {
	if g.self != nil && g.self.Operator != "" {
		return validationError("The Auto Scaling group is managed by " + g.self.Operator + ", and cannot be changed directly")
	}
	return nil
}

func (c *Cloud) updateScalingGroup(asked *call, g *group) (any, *refusal) {
	var sent scaling
	for name, size := range map[string]**int{"MinSize": &sent.Min, "DesiredCapacity": &sent.Desired, "MaxSize": &sent.Max} {
		if asked.params.Has(name) {
			n, err := strconv.ParseInt(asked.params.Get(name), 10, 32)
			if err != nil {
				return nil, &refusal{http.StatusBadRequest, "MalformedInput", name + " is not an integer"}
			}
			*size = new(int(n))
		}
	}
	if refused := g.refuseWrites(); refused != nil {
		return nil, refused
	}
	return nil, c.resize(g, sent, asked.now, c.options.Step)
}

// editScalingTags serves CreateOrUpdateTags and DeleteTags.
func (c *Cloud) editScalingTags(asked *call) (any, *refusal) {
	for i := 1; asked.params.Has(fmt.Sprintf("Tags.member.%d.Key", i)); i++ {
		field := func(name string) string { return asked.params.Get(fmt.Sprintf("Tags.member.%d.%s", i, name)) }
		g, key, value := c.scalingGroup(asked, field("ResourceId")), field("Key"), field("Value")
		deleting := asked.params.Get("Action") == "DeleteTags"
		switch {
		case field("ResourceType") != "auto-scaling-group", !deleting && field("PropagateAtLaunch") == "":
			return nil, validationError("Incomplete tags information for these tags: " + key)
		case g == nil:
			return nil, noScalingGroup(field("ResourceId"))
		case g.self == nil:
			return nil, validationError("The sandbox does not tag a node group's own Auto Scaling group")
		case g.refuseWrites() != nil:
			return nil, g.refuseWrites()
		case strings.HasPrefix(key, "aws:"), utf8.RuneCountInString(key) > 128, utf8.RuneCountInString(value) > 256:
			return nil, validationError("The tag is not valid: " + key)
		case deleting:
			delete(g.Tags, key)
			continue
		}
		tags := maps.Clone(g.Tags)
		tags[key] = value
		if len(tags) > 50 {
			return nil, &refusal{http.StatusBadRequest, "LimitExceeded", "An Auto Scaling group can have at most 50 tags"}
		}
		g.Tags = tags
	}
	return nil, nil
}

// settings are empty for a node group's own Auto Scaling group.
func (g *group) settings() SelfManaged { return *cmp.Or(g.self, &SelfManaged{}) }

func (c *Cloud) describeScheduledActions(asked *call, g *group) (any, *refusal) {
	type shape struct {
		ScheduledActionName, StartTime    string
		Recurrence                        string `xml:",omitempty"`
		MinSize, DesiredCapacity, MaxSize *int
	}
	actions, next, refused := page(c, g.settings().Schedule, asked.params.Get("MaxRecords"), asked.params.Get("NextToken"), usualScalingPage)
	result := struct {
		XMLName   xml.Name `xml:"DescribeScheduledActionsResult"`
		Actions   []shape  `xml:"ScheduledUpdateGroupActions>member"`
		NextToken string   `xml:",omitempty"`
	}{NextToken: next}
	for _, action := range actions {
		one := shape{action.Name, timestamp(action.At), "", action.Min, action.Desired, action.Max}
		if action.Daily {
			one.Recurrence = action.At.UTC().Format("4 15 * * *")
		}
		result.Actions = append(result.Actions, one)
	}
	return result, refused
}

func (c *Cloud) describePolicies(asked *call, g *group) (any, *refusal) {
	type prediction struct{ Mode, MaxCapacityBreachBehavior string }
	type shape struct {
		PolicyName, PolicyType         string
		Enabled                        bool
		PredictiveScalingConfiguration *prediction
	}
	policies, next, refused := page(c, g.settings().Policies, asked.params.Get("MaxRecords"), asked.params.Get("NextToken"), usualScalingPage)
	result := struct {
		XMLName   xml.Name `xml:"DescribePoliciesResult"`
		Policies  []shape  `xml:"ScalingPolicies>member"`
		NextToken string   `xml:",omitempty"`
	}{NextToken: next}
	for _, policy := range policies {
		one := shape{policy.Name, "TargetTrackingScaling", !policy.Disabled, nil}
		if policy.RaisesMax {
			one.PolicyType, one.PredictiveScalingConfiguration = "PredictiveScaling", &prediction{"ForecastAndScale", "IncreaseMaxCapacity"}
		}
		result.Policies = append(result.Policies, one)
	}
	return result, refused
}

func (c *Cloud) describeRefreshes(_ *call, g *group) (any, *refusal) {
	type shape struct{ Status string }
	var result struct {
		XMLName   xml.Name `xml:"DescribeInstanceRefreshesResult"`
		Refreshes []shape  `xml:"InstanceRefreshes>member"`
	}
	if status := g.settings().Refresh; status != "" {
		result.Refreshes = []shape{{status}}
	}
	return result, nil
}

type overrideShape struct {
	InstanceType     string
	WeightedCapacity int `xml:",omitempty"`
}

type mixedShape struct {
	Template  templateShape   `xml:"LaunchTemplate>LaunchTemplateSpecification"`
	Overrides []overrideShape `xml:"LaunchTemplate>Overrides>member"`
	OnDemand  int             `xml:"InstancesDistribution>OnDemandPercentageAboveBaseCapacity"`
}

type templateShape struct{ LaunchTemplateName, Version string }

type operatorShape struct{ Principal string }

// describeSelfManaged adds what only such a group has here.
func (c *Cloud) describeSelfManaged(g *group, shape *scalingGroupShape) {
	self, template := g.self, templateShape{g.scalingName, "4"}
	shape.AutoScalingGroupARN, shape.Status, shape.DesiredCapacityType = g.id, c.Status, self.Unit
	switch {
	case self.Spot:
		shape.MixedInstancesPolicy = &mixedShape{template, []overrideShape{{g.instanceType(), self.Weight}}, 0}
	case self.Unit != "":
		shape.MixedInstancesPolicy = &mixedShape{template, nil, 100}
	case self.Weight > 0:
		shape.MixedInstancesPolicy = &mixedShape{template, []overrideShape{{g.instanceType(), self.Weight}}, 100}
	default:
		shape.LaunchTemplate = &template
	}
	if self.Operator != "" {
		shape.Operator = &operatorShape{self.Operator}
	}
	if warm := self.Warm; warm != nil {
		shape.WarmPoolConfiguration = &warmPoolShape{warm.Min, warm.Prepared, warm.State}
		shape.WarmPoolSize = new(max(*cmp.Or(warm.Prepared, g.Scaling.Max)-g.capacity, warm.Min))
	}
	if c.NoCounts {
		shape.DesiredCapacity, shape.Instances = nil, nil
	}
}
