package awssim

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"pooldeck/backend/sim"
)

func TestTerminatingAnInstance(t *testing.T) {
	for name, build := range map[string]func(sim.Options) *Cloud{"EKS": New, "K2": NewK2} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { terminateInstances(t, build(sim.Options{Step: time.Second, Pools: 2})) })
		})
	}
}

func terminateInstances(t *testing.T, c *Cloud) {
	front, key := &sim.Front{Cloud: c}, c.Pools()[1].Key // min 1, desired 2
	client := autoscaling.New(autoscaling.Options{
		Region: key.Region, BaseEndpoint: aws.String("http://cloud.test"), HTTPClient: &http.Client{Transport: sim.Direct(front)},
		Credentials: credentials.NewStaticCredentialsProvider(c.keyID(), secretKey, ""),
	})
	terminate := func(id string, decrement bool, want string, left int) {
		t.Helper()
		reply, err := client.TerminateInstanceInAutoScalingGroup(t.Context(),
			&autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: &id, ShouldDecrementDesiredCapacity: &decrement})
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && !strings.Contains(*reply.Activity.Cause, want) {
			t.Errorf("got %+v, %v; want %q", reply, err, want)
		}
		time.Sleep(time.Second)
		if got := truthOf(c, key); got.Nodes != left || got.Desired != left {
			t.Errorf("after %q: %+v", want, got)
		}
	}
	c.SetProtected(key, true)
	first := c.Machines(key)
	terminate("i-0", false, "No managed instance found", 2)
	terminate(first[0].ID, false, "in response to a user request.", 2)
	terminate(first[1].ID, true, "from 2 to 1", 1)
	successor := c.Machines(key)[0].ID
	terminate(successor, true, "min size constraint", 1)
	c.Deny("autoscaling:" + terminateAction)
	terminate(successor, false, "AccessDenied", 1)

	c.SetProtected(key, true)
	c.Resize(key, 0, 0, 2)
	described, err := client.DescribeAutoScalingGroups(t.Context(), &autoscaling.DescribeAutoScalingGroupsInput{})
	if err != nil {
		t.Fatal(err)
	}
	if kept := described.AutoScalingGroups[1].Instances; len(kept) != 1 || !*kept[0].ProtectedFromScaleIn || kept[0].LifecycleState != "InService" {
		t.Errorf("at zero: %+v", kept)
	}
	if writes := front.Writes(); len(writes) != 5 {
		t.Errorf("writes: %v", writes)
	}
}
