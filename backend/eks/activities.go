package eks

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// A failed launch that other activity has followed says little after this long.
const failureShelfLife = 15 * time.Minute

// activities reads a group's latest scaling activities, newest first.
func (c *client) activities(ctx context.Context, g *group, most int) ([]scaling.Activity, error) {
	var all []scaling.Activity
	for _, name := range g.scalingNames() {
		if c.scaling == nil {
			return nil, errNoAutoScaling
		}
		left := most
		found, err := everyPage(func(token *string) ([]scaling.Activity, *string, error) {
			page, err := read(ctx, c, c.scaling.DescribeScalingActivities, &autoscaling.DescribeScalingActivitiesInput{
				AutoScalingGroupName: &name, MaxRecords: new(int32(min(left, pageSize))), NextToken: token,
			})
			if err != nil {
				return nil, nil, err
			}
			if left -= len(page.out.Activities); left <= 0 {
				page.out.NextToken = nil
			}
			return page.out.Activities, page.out.NextToken, nil
		})
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortStableFunc(all, func(a, b scaling.Activity) int { return aws.ToTime(b.StartTime).Compare(aws.ToTime(a.StartTime)) })
	return all, nil
}

func isLaunch(activity scaling.Activity) bool {
	return strings.HasPrefix(aws.ToString(activity.Description), "Launching")
}

// failed counts Cancelled, which is how a launch ends when its instance dies while starting.
func failed(activity scaling.Activity) bool {
	return activity.StatusCode == scaling.ScalingActivityStatusCodeFailed || activity.StatusCode == scaling.ScalingActivityStatusCodeCancelled
}

// launchFailure is the latest failed launch, which no good one has followed.
type launchFailure struct {
	message string
	// since is the first of the failures that led up to it.
	since, at time.Time
}

func failureIn(newestFirst []scaling.Activity) *launchFailure {
	for i, activity := range newestFirst {
		at := aws.ToTime(activity.StartTime)
		switch {
		case !isLaunch(activity):
		case activity.StatusCode == scaling.ScalingActivityStatusCodeSuccessful:
			return nil
		case !failed(activity):
		case i > 0 && time.Since(at) > failureShelfLife:
			return nil
		default:
			return &launchFailure{message: aws.ToString(activity.StatusMessage), since: firstFailure(newestFirst[i:]), at: at}
		}
	}
	return nil
}

// firstFailure dates the run of failures that newestFirst starts with.
func firstFailure(newestFirst []scaling.Activity) (at time.Time) {
	for _, activity := range newestFirst {
		if !failed(activity) {
			break
		}
		at = aws.ToTime(activity.StartTime)
	}
	return at
}
