package eks

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"pooldeck/backend"
)

func (r *review) reviewTermination(change backend.Change) {
	r.Calls = []string{fmt.Sprintf("TerminateInstanceInAutoScalingGroup ShouldDecrementDesiredCapacity=%t", change.Shrink)}
	for _, machine := range change.Pool.Members {
		if machine.Hold != "" && slices.Contains(change.Machines, machine.ID) {
			r.Warn("%s is held by %s, which does not keep it from being terminated by name.", machine.ID, machine.Hold)
		}
	}
	if change.Shrink && madeByTerraform(change.Pool.Tags) {
		r.Warn("Its tags say that Terraform manages it: the next apply may raise desired again.")
	}
}

// terminate is never repeated: it has no token, and a second decrement would cost another machine.
func (c *client) terminate(ctx context.Context, change backend.Change) (backend.Receipt, error) {
	if c.scaling == nil {
		return backend.Receipt{}, errNoAutoScaling
	}
	// The call names no group, so it would end a machine of any in the account.
	isChosen := func(machine backend.Node) bool { return slices.Equal(change.Machines, []string{machine.ID}) }
	if !slices.ContainsFunc(change.Pool.Members, isChosen) {
		return backend.Receipt{}, backend.Errorf(backend.KindRejected, "%s is not one machine of this group", backend.Some(change.Machines))
	}
	got, err := write(ctx, c, nil, c.scaling.TerminateInstanceInAutoScalingGroup, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
		InstanceId: &change.Machines[0], ShouldDecrementDesiredCapacity: &change.Shrink,
	})
	return backend.Receipt{RequestID: got.requestID}, err
}
