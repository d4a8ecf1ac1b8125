package eks

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/eksrules"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/internal/streak"
)

// A failed launch that other activity has followed says little after this long.
const failureShelfLife = 15 * time.Minute

// activities reads a group's latest scaling activities, newest first.
func (c *client) activities(ctx context.Context, names []string, most int) ([]scaling.Activity, error) {
	var all []scaling.Activity
	for _, name := range names {
		if c.scaling == nil {
			return nil, errNoAutoScaling
		}
		left := most
		input := &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &name, MaxRecords: new(int32(min(left, pageSize)))}
		found, err := everyPage(ctx, c, c.scaling.DescribeScalingActivities, input, &input.NextToken,
			func(page *autoscaling.DescribeScalingActivitiesOutput) ([]scaling.Activity, *string) {
				left -= len(page.Activities)
				if left <= 0 {
					return page.Activities, nil
				}
				input.MaxRecords = new(int32(min(left, pageSize)))
				return page.Activities, page.NextToken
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

// resizing is the sentence in an activity's cause that says what moved the desired capacity, and to what.
var resizing = regexp.MustCompile(`(explicitly set group desired capacity|policy .*?)? changing the desired capacity from \d+ to (\d+)`)

// autoscaledTo reports whether an autoscaler made the latest change of size, and to this one.
// Cluster Autoscaler sets the desired capacity alone, whereas EKS updates the group's constraints.
func autoscaledTo(newestFirst []scaling.Activity, desired int) bool {
	for _, activity := range newestFirst {
		if changes := resizing.FindAllStringSubmatch(aws.ToString(activity.Cause), -1); changes != nil {
			last := changes[len(changes)-1]
			return last[1] != "" && last[2] == strconv.Itoa(desired)
		}
	}
	return false
}

// failed counts Cancelled, which is how a launch ends when its instance dies while starting.
func failed(activity scaling.Activity) bool {
	return activity.StatusCode == scaling.ScalingActivityStatusCodeFailed || activity.StatusCode == scaling.ScalingActivityStatusCodeCancelled
}

// launchFailure is the latest failed launch, which no good one has followed.
type launchFailure struct {
	message string
	// shortages are those of the failures just before it too, as Auto Scaling tries one zone after another.
	shortages []backend.Shortage
	streak.Streak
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
			return &launchFailure{message: mask.Text(aws.ToString(activity.StatusMessage)), shortages: shortagesIn(newestFirst[i:])}
		}
	}
	return nil
}

// shortagesIn reads the failed launches that begin a list.
func shortagesIn(newestFirst []scaling.Activity) []backend.Shortage {
	var messages []string
	for _, activity := range newestFirst {
		old := aws.ToTime(newestFirst[0].StartTime).Sub(aws.ToTime(activity.StartTime)) > failureShelfLife
		if old || isLaunch(activity) && activity.StatusCode == scaling.ScalingActivityStatusCodeSuccessful {
			break
		}
		if isLaunch(activity) && failed(activity) {
			messages = append(messages, aws.ToString(activity.StatusMessage))
		}
	}
	return eksrules.Shortages(messages...)
}

// launchFailure is nil unless a group's launches are failing.
func (c *client) launchFailure(ctx context.Context, id string, names []string, recent []scaling.Activity) *launchFailure {
	failure := failureIn(recent)
	if failure != nil {
		failure.Streak = c.streaks.Date(id, launchesAmong(recent, pageSize), func() streak.History {
			all, _ := c.activities(ctx, names, streak.Pages*pageSize) // without them the age is said to be a bound
			return launchesAmong(all, streak.Pages*pageSize)
		})
	}
	return failure
}

// launchesAmong leaves out terminations and launches under way, which end no streak.
func launchesAmong(newestFirst []scaling.Activity, asked int) streak.History {
	history := streak.History{Whole: len(newestFirst) < asked}
	for _, activity := range newestFirst {
		if isLaunch(activity) && (failed(activity) || activity.StatusCode == scaling.ScalingActivityStatusCodeSuccessful) {
			history.Attempts = append(history.Attempts, streak.Attempt{At: aws.ToTime(activity.StartTime), Failed: failed(activity)})
		}
	}
	return history
}
