package eks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/internal/wire"
)

func (g *scalingGroup) details() []backend.Section {
	about := backend.Section{Title: "Auto Scaling group"}
	about.Add("Id", aws.ToString(g.AutoScalingGroupARN))
	about.Add("Status", aws.ToString(g.Status))
	about.Add("eksctl node group", g.tags[eksctlName])
	about.Add("CloudFormation stack", g.tags[stackTag])
	about.Add("Operator", aws.ToString(orZero(g.Operator).Principal))
	about.Add("Created", timeText(g.CreatedTime))

	machines, mixed := backend.Section{Title: "Machines"}, orZero(g.MixedInstancesPolicy)
	template := orZero(cmp.Or(g.LaunchTemplate, orZero(mixed.LaunchTemplate).LaunchTemplateSpecification))
	machines.Add("Instance types", list(g.weightedTypes()))
	machines.Add("On demand, base", number(orZero(mixed.InstancesDistribution).OnDemandBaseCapacity))
	machines.Add("On demand above it, %", number(orZero(mixed.InstancesDistribution).OnDemandPercentageAboveBaseCapacity))
	machines.Add("Launch template", strings.TrimSpace(aws.ToString(template.LaunchTemplateName)+" "+aws.ToString(template.LaunchTemplateId)))
	machines.Add("Template version", aws.ToString(template.Version))
	machines.Add("Launch configuration", aws.ToString(g.LaunchConfigurationName))
	machines.Add("Zones", list(g.AvailabilityZones))
	machines.Add("Subnets", list(g.subnets()))

	moves := backend.Section{Title: "Scaling"}
	moves.Add("Suspended processes", list(orZero(g.live).paused))
	moves.Add("Protection of new machines", onOff(g.NewInstancesProtectedFromScaleIn))
	moves.Add("Termination policies", list(g.TerminationPolicies))
	moves.Add("Health checks", aws.ToString(g.HealthCheckType))
	moves.Add("Capacity rebalancing", onOff(g.CapacityRebalance))
	if warm := attachedWarmPool(g.WarmPoolConfiguration); warm != nil {
		moves.Add("Warm pool", fmt.Sprintf("at least %d, %s", warm.Least, warm.State))
		moves.Add("Warm machines", number(g.WarmPoolSize))
	}
	return backend.Filled(about, machines, moves, tagSection(g.tags))
}

func (g *scalingGroup) weightedTypes() (phrases []string) {
	for _, override := range overridesOf(g.AutoScalingGroup) {
		phrase := cmp.Or(aws.ToString(override.InstanceType), "chosen by requirements")
		if override.WeightedCapacity != nil {
			phrase += " (weight " + *override.WeightedCapacity + ")"
		}
		phrases = append(phrases, phrase)
	}
	return phrases
}

// Document gives Auto Scaling's XML as JSON, with the tags as the map in which secrets are looked for.
func (s selfManaged) Document(ctx context.Context, ref backend.Ref) ([]byte, error) {
	_, g, err := s.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	whole := struct {
		scaling.AutoScalingGroup
		ByKey map[string]string `json:"tags"`
	}{g.AutoScalingGroup, g.tags}
	whole.Tags = nil
	document, err := wire.DecodeJSON[any](wire.JSON(whole))
	if err != nil {
		return nil, wire.Unanswered(err, false)
	}
	dropNulls(document)
	return mask.Document(document)
}

// dropNulls takes out the fields that the SDK has and the answer did not.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool { return field == nil })
		for _, field := range value {
			dropNulls(field)
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}
