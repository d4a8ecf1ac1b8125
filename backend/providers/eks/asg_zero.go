package eks

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"pooldeck/backend"
)

const activitiesKeptFor = 6 * 7 * 24 * time.Hour

// movedTo matches what [resizing] does, and the removal of one instance, which is how Cluster Autoscaler shrinks a group.
var movedTo = regexp.MustCompile(`(update of AutoScalingGroup constraints[^.]*?)? (?:changing the desired|shrinking the) capacity from \d+ to (\d+)`)

// ZeroedAt goes by the causes of scaling activities. A resize that moved no machine leaves none, and then it cannot tell.
func (s selfManaged) ZeroedAt(ctx context.Context, pool backend.Pool) (time.Time, error) {
	c, err := s.sessions.in(ctx, pool.Region)
	if err != nil {
		return time.Time{}, err
	}
	newestFirst, err := c.activities(ctx, []string{pool.Name()}, pageSize)
	if err != nil {
		return time.Time{}, err
	}
	untold := backend.Errorf(backend.KindUnsupported, "its scaling activities do not show what scaled it to zero")
	for _, activity := range newestFirst {
		moves := movedTo.FindAllStringSubmatch(aws.ToString(activity.Cause), -1)
		if moves == nil {
			continue
		}
		// A scale-in is told twice: the resize, and then each instance that goes because of it.
		updated := false
		for _, move := range moves {
			updated = updated || move[1] != "" && move[2] == "0"
		}
		switch {
		case updated && (pool.Sizes.Max.N > 0 || strings.Contains(aws.ToString(activity.Cause), "max: 0,")):
			return aws.ToTime(activity.StartTime), nil
		case moves[len(moves)-1][2] == "0" && pool.Sizes.Max.N > 0: // no autoscaler lowers max
			return time.Time{}, nil
		}
		return time.Time{}, untold
	}
	forgotten := time.Now().Add(-activitiesKeptFor)
	switch {
	case len(newestFirst) > 0, pool.Sizes.Max.Is(0): // a change of max alone leaves no activity
		return time.Time{}, untold
	case pool.Created.Before(forgotten):
		return forgotten, nil // or earlier
	}
	return time.Time{}, nil
}
