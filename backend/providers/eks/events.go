package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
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
	slices.SortStableFunc(events, func(a, b backend.Event) int { return b.At.Compare(a.At) })
	return events, err
}

func (c *client) scalingEvents(ctx context.Context, names []string) (events []backend.Event, err error) {
	activities, err := c.activities(ctx, names, pageSize)
	if err != nil {
		return nil, fmt.Errorf("scaling activities: %w", err)
	}
	for _, activity := range activities {
		// A failure's description repeats its message.
		summary, _, _ := strings.Cut(aws.ToString(activity.Description), ".  Status Reason:")
		events = append(events, backend.Event{
			At: aws.ToTime(activity.StartTime), Origin: "Auto Scaling", Status: string(activity.StatusCode), Failed: failed(activity),
			Summary: summary, Detail: mask.Text(cmp.Or(aws.ToString(activity.StatusMessage), aws.ToString(activity.Cause))),
		})
	}
	return events, nil
}

func (p *provider) eventOf(one update) backend.Event {
	words := []string{string(one.Type)}
	for _, param := range one.Params {
		words = append(words, string(param.Type)+"="+aws.ToString(param.Value))
	}
	return backend.Event{
		At: aws.ToTime(one.CreatedAt), Origin: p.name, Status: string(one.Status), Summary: strings.Join(words, " "),
		Detail: one.reasons(), Failed: one.ended() && one.Status != types.UpdateStatusSuccessful,
	}
}
