package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
)

const (
	namedActions = 3
	// Only the latest refresh can be under way, and they come newest first.
	latestRefreshes = 5
	policyPageSize  = 50
)

// otherMovers warns of what else in Auto Scaling moves a group, and of what could not be checked.
func (c *client) otherMovers(ctx context.Context, g *scalingGroup, change backend.Change) []string {
	type check struct {
		subject string
		look    func(context.Context, *scalingGroup, backend.Sizes) ([]string, error)
	}
	checks := []check{{"Instance refreshes", c.refreshWarnings}}
	if change.Action.Resizes() || change.Shrink {
		checks = append(checks, check{"Scheduled actions", c.scheduleWarnings}, check{"Scaling policies", c.policyWarnings})
	}
	return slices.Concat(spawn.Map(checks, 0, func(one check) []string {
		warnings, err := one.look(ctx, g, change.After.Sizes)
		if err != nil {
			return []string{fmt.Sprintf("%s were not checked: %v.", one.subject, err)}
		}
		return warnings
	})...)
}

func (c *client) refreshWarnings(ctx context.Context, g *scalingGroup, _ backend.Sizes) ([]string, error) {
	got, err := read(ctx, c, c.scaling.DescribeInstanceRefreshes,
		&autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: g.AutoScalingGroupName, MaxRecords: aws.Int32(latestRefreshes)})
	for _, refresh := range orZero(got.out).InstanceRefreshes {
		if slices.Contains([]scaling.InstanceRefreshStatus{"Pending", "InProgress", "Baking", "Cancelling", "RollbackInProgress"}, refresh.Status) {
			return []string{fmt.Sprintf("An instance refresh is under way (%s). It replaces machines by itself, so node counts may go up and down.", refresh.Status)}, err
		}
	}
	return nil, err
}

func (c *client) scheduleWarnings(ctx context.Context, g *scalingGroup, _ backend.Sizes) (warnings []string, err error) {
	if g.suspends("ScheduledActions") {
		return nil, nil
	}
	input := &autoscaling.DescribeScheduledActionsInput{AutoScalingGroupName: g.AutoScalingGroupName, MaxRecords: aws.Int32(pageSize)}
	actions, err := everyPage(ctx, c, c.scaling.DescribeScheduledActions, input, &input.NextToken,
		func(page *autoscaling.DescribeScheduledActionsOutput) ([]scaling.ScheduledUpdateGroupAction, *string) {
			return page.ScheduledUpdateGroupActions, page.NextToken
		})
	slices.SortStableFunc(actions, func(a, b scaling.ScheduledUpdateGroupAction) int {
		return aws.ToTime(a.StartTime).Compare(aws.ToTime(b.StartTime))
	})
	for _, action := range actions[:min(len(actions), namedActions)] {
		when := "at " + timeText(cmp.Or(action.StartTime, action.Time))
		if cron := aws.ToString(action.Recurrence); cron != "" {
			when = fmt.Sprintf("on the schedule %q (%s)", cron, cmp.Or(aws.ToString(action.TimeZone), "UTC"))
		}
		sets := summarizeResize(&autoscaling.UpdateAutoScalingGroupInput{MinSize: action.MinSize, DesiredCapacity: action.DesiredCapacity, MaxSize: action.MaxSize})
		warnings = append(warnings, fmt.Sprintf("The scheduled action %s sets %s %s, which can undo this.", aws.ToString(action.ScheduledActionName), sets, when))
	}
	if more := len(actions) - namedActions; more > 0 {
		warnings = append(warnings, "It has "+backend.Counted(more, "more scheduled action")+".")
	}
	return warnings, err
}

func (c *client) policyWarnings(ctx context.Context, g *scalingGroup, after backend.Sizes) (warnings []string, err error) {
	input := &autoscaling.DescribePoliciesInput{AutoScalingGroupName: g.AutoScalingGroupName, MaxRecords: aws.Int32(policyPageSize)}
	policies, err := everyPage(ctx, c, c.scaling.DescribePolicies, input, &input.NextToken,
		func(page *autoscaling.DescribePoliciesOutput) ([]scaling.ScalingPolicy, *string) {
			return page.ScalingPolicies, page.NextToken
		})
	var moving []string
	for _, policy := range policies {
		name, predicts := aws.ToString(policy.PolicyName), policy.PredictiveScalingConfiguration
		switch {
		case policy.Enabled != nil && !*policy.Enabled, predicts != nil && predicts.Mode != scaling.PredictiveScalingModeForecastAndScale:
		case orZero(predicts).MaxCapacityBreachBehavior == scaling.PredictiveScalingMaxCapacityBreachBehaviorIncreaseMaxCapacity:
			warnings = append(warnings, "The predictive scaling policy "+name+" may raise max as well as desired, which can undo this.")
		case after.DesiredMayMove():
			moving = append(moving, name)
		}
	}
	if len(moving) > 0 {
		warnings = append(warnings, "Scaling policies move desired between min and max: "+strings.Join(moving, ", ")+".")
	}
	return warnings, err
}
