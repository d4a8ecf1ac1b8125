package eks

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// showsWithin is how long a group may go on giving the sizes that it had before a write.
const showsWithin = time.Minute

// Apply sends each write once, since none has a token. They go by name, so the group is first seen to be the one planned for.
func (s selfManaged) Apply(ctx context.Context, change backend.Change) (backend.Receipt, error) {
	ctx = wire.Urgent(ctx)
	c, g, err := s.find(ctx, change.Pool.Ref)
	if err != nil {
		return backend.Receipt{}, err
	}
	if change.Action == backend.Replace {
		change.Pool = g.pool(change.Pool.Ref)
		return c.terminate(ctx, change)
	}
	input, err := resizeFor(change)
	if err != nil || summarizeResize(input) == "" {
		return backend.Receipt{}, err
	}
	got, err := write(ctx, c, nil, c.scaling.UpdateAutoScalingGroup, input)
	return backend.Receipt{RequestID: got.requestID}, err
}

// resizeFor sends only the sizes that change: desired may be an autoscaler's to move, and other fields can replace machines.
func resizeFor(change backend.Change) (*autoscaling.UpdateAutoScalingGroupInput, error) {
	if !change.Action.Resizes() {
		return nil, backend.Errorf(backend.KindUnsupported, "%s", selfManagedRules.WhyNot(change.Action))
	}
	before, after := change.Pool.Sizes, change.After.Sizes
	for _, size := range []backend.Count{after.Min, after.Desired, after.Max} {
		if before != after && (!size.Known || size.N < 0 || size.N > math.MaxInt32) {
			return nil, backend.Errorf(backend.KindRejected, "an Auto Scaling group needs three sizes of 0 or more, not %s", after)
		}
	}
	edit := func(from, to backend.Count) *int32 {
		// A suspend names every zero, in case something has just moved the group.
		if from == to && (change.Action != backend.Suspend || before == after) {
			return nil
		}
		return new(int32(to.N))
	}
	return &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: new(change.Pool.Name()),
		MinSize:              edit(before.Min, after.Min), DesiredCapacity: edit(before.Desired, after.Desired), MaxSize: edit(before.Max, after.Max),
	}, nil
}

// summarizeResize lists what a resize sends. It is "" if that is nothing.
func summarizeResize(input *autoscaling.UpdateAutoScalingGroupInput) string {
	var words []string
	add := func(name string, size *int32) {
		if size != nil {
			words = append(words, name+"="+number(size))
		}
	}
	add("MinSize", input.MinSize)
	add("DesiredCapacity", input.DesiredCapacity)
	add("MaxSize", input.MaxSize)
	return strings.Join(words, " ")
}

// Task has no update to ask about, so a write is decided by reading the group. It only holds
// back a growth that a count of nodes would call done: those on standby, or of unknown weight, prove nothing.
func (s selfManaged) Task(ctx context.Context, sent backend.Sent) (backend.Task, error) {
	unseen, asked := backend.Task{State: backend.TaskUnseen}, sent.After.Sizes.Desired
	if !sent.Action.Resizes() || asked.N <= sent.Before.Sizes.Desired.N {
		return unseen, nil
	}
	_, g, err := s.find(wire.Urgent(ctx), sent.Ref)
	switch {
	case gone(err):
		return unseen, nil
	case err != nil:
		return backend.Task{}, err
	case g.live == nil, g.live.desired < asked.N && time.Since(sent.At) > showsWithin:
	case g.live.unweighed && (g.live.running.machines == 0 || g.live.starting.machines > 0):
		return backend.Task{State: backend.TaskRunning, Detail: "machines are starting"}, nil
	case !g.live.unweighed && g.live.standby.machines > 0 && g.live.running.units < asked.N:
		return backend.Task{State: backend.TaskRunning, Detail: fmt.Sprintf(
			"%d of %s in service, not counting standby", g.live.running.units, backend.Counted(asked.N, g.live.noun()))}, nil
	}
	return unseen, nil
}

// KeepRecord keeps the tag off new instances, and off a later group of the same name.
func (s selfManaged) KeepRecord(ctx context.Context, pool backend.Pool, text string) error {
	c, g, err := s.find(wire.Urgent(ctx), pool.Ref)
	if err != nil {
		return err
	}
	tag := scaling.Tag{ResourceId: g.AutoScalingGroupName, ResourceType: new("auto-scaling-group"), Key: new(recordTag)}
	if text == "" {
		_, err = write(ctx, c, nil, c.scaling.DeleteTags, &autoscaling.DeleteTagsInput{Tags: []scaling.Tag{tag}})
		return err
	}
	tag.Value, tag.PropagateAtLaunch = &text, new(false)
	_, err = write(ctx, c, nil, c.scaling.CreateOrUpdateTags, &autoscaling.CreateOrUpdateTagsInput{Tags: []scaling.Tag{tag}})
	return err
}
