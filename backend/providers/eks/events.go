package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
)

const (
	scalingOrigin = "Auto Scaling"
	// mostRegionPages bounds a read that other teams' groups can make long.
	mostRegionPages = 30
)

// Events merges scaling activities with updates. If one cannot be read, the other comes with the error.
func (p *provider) Events(ctx context.Context, pool backend.Pool) ([]backend.Event, error) {
	c, g, err := p.findGroup(ctx, pool.Ref)
	if err != nil {
		return nil, err
	}
	events, err := c.scalingEvents(ctx, g.scalingNames())
	if p.hasUpdates {
		updates, updatesErr := p.readUpdates(ctx, c, g, updatesWithEvents)
		if err == nil && updatesErr != nil {
			err = fmt.Errorf("updates: %w", updatesErr)
		}
		events = append(events, backend.Map(updates, p.eventOf)...)
	}
	sortNewestFirst(events)
	return events, err
}

func (c *client) scalingEvents(ctx context.Context, names []string) ([]backend.Event, error) {
	activities, err := c.activities(ctx, names, pageSize)
	if err != nil {
		return nil, fmt.Errorf("scaling activities: %w", err)
	}
	return eventsOf(activities, len(activities) >= pageSize), nil
}

// ScalingSince reads the activities of every group in the region at once, which come unfinished first and then newest first.
func (a amazon) ScalingSince(ctx context.Context, pools []*backend.Pool, since time.Time) (map[string][]backend.Event, error) {
	if len(pools) == 0 {
		return nil, nil
	}
	c, err := a.in(ctx, pools[0].Region)
	if err != nil {
		return nil, err
	}
	owners, err := c.ownersOfScalingGroups(pools)
	if err != nil {
		return nil, err
	}
	pages, reached := 0, false
	input := &autoscaling.DescribeScalingActivitiesInput{MaxRecords: aws.Int32(pageSize)}
	all, err := everyPage(ctx, c, c.scaling.DescribeScalingActivities, input, &input.NextToken,
		func(page *autoscaling.DescribeScalingActivitiesOutput) ([]scaling.Activity, *string) {
			reached = aws.ToString(page.NextToken) == "" || slices.ContainsFunc(page.Activities, func(activity scaling.Activity) bool {
				return (failed(activity) || activity.StatusCode == scaling.ScalingActivityStatusCodeSuccessful) && aws.ToTime(activity.StartTime).Before(since)
			})
			if pages++; reached || pages == mostRegionPages {
				return page.Activities, nil
			}
			return page.Activities, page.NextToken
		})
	if err != nil {
		return nil, fmt.Errorf("scaling activities: %w", err)
	}
	if !reached {
		return nil, backend.Errorf(backend.KindUnsupported, "%s has had more than %d scaling activities in that time", c.region, len(all))
	}
	byPool := map[string][]scaling.Activity{}
	for _, activity := range all {
		if uid, wanted := owners[aws.ToString(activity.AutoScalingGroupName)]; wanted && !aws.ToTime(activity.StartTime).Before(since) {
			byPool[uid] = append(byPool[uid], activity)
		}
	}
	events := make(map[string][]backend.Event, len(byPool))
	for uid, activities := range byPool {
		events[uid] = eventsOf(activities, false)
	}
	return events, nil
}

// ownersOfScalingGroups gives the UID of a pool by the name of its Auto Scaling group, from what has been read.
func (c *client) ownersOfScalingGroups(pools []*backend.Pool) (map[string]string, error) {
	owners := make(map[string]string, len(pools))
	for _, pool := range pools {
		names, known := c.seen.scalingNamesOf(pool.UID)
		if pool.Kind == backend.SelfManaged {
			names = []string{pool.Name()}
		} else if !known {
			return nil, backend.Errorf(backend.KindUnsupported, "node group %s has not been read with this login", pool.Pool)
		}
		for _, name := range names {
			owners[name] = pool.UID
		}
	}
	return owners, nil
}

// eventsOf tells of one pool's activities, and once of each change of size that their causes name, newest first.
func eventsOf(activities []scaling.Activity, mayHaveOlder bool) (events []backend.Event) {
	var resizes []backend.Event
	for _, activity := range activities {
		// A failure's description repeats its message.
		summary, _, _ := strings.Cut(aws.ToString(activity.Description), ".  Status Reason:")
		cause := mask.Text(aws.ToString(activity.Cause))
		event := backend.Event{
			At: aws.ToTime(activity.StartTime), Origin: scalingOrigin, Status: string(activity.StatusCode), Failed: failed(activity),
			Summary: summary, Detail: cmp.Or(mask.Text(aws.ToString(activity.StatusMessage)), cause),
		}
		for _, step := range stepsOf(cause) {
			event.By = cmp.Or(step.by, event.By)
			if step.to == "" {
				continue
			}
			event.Follows = step.at
			resize := backend.Event{At: step.at, Origin: scalingOrigin, Status: "Resized", Summary: "desired " + step.from + " → " + step.to, Detail: step.text, By: step.by}
			if to, err := strconv.Atoi(step.to); err == nil {
				resize.Desired = backend.Known(to)
			}
			if !slices.Contains(resizes, resize) {
				resizes = append(resizes, resize)
			}
		}
		events = append(events, event)
	}
	if mayHaveOlder {
		events[len(events)-1].OldestRead = true
	}
	events = append(events, resizes...)
	sortNewestFirst(events)
	return events
}

func sortNewestFirst(events []backend.Event) {
	slices.SortStableFunc(events, func(a, b backend.Event) int { return b.At.Compare(a.At) })
}

func (p *provider) eventOf(one update) backend.Event {
	words, asked := []string{string(one.Type)}, backend.Count{}
	for _, param := range one.Params {
		words = append(words, string(param.Type)+"="+aws.ToString(param.Value))
		if size, err := strconv.Atoi(aws.ToString(param.Value)); err == nil && param.Type == types.UpdateParamTypeDesiredSize {
			asked = backend.Known(size)
		}
	}
	return backend.Event{
		At: aws.ToTime(one.CreatedAt), Origin: p.name, Status: string(one.Status), Summary: strings.Join(words, " "),
		Task: aws.ToString(one.Id), Asked: asked, Detail: one.reasons(), Failed: one.ended() && one.Status != types.UpdateStatusSuccessful,
	}
}
