package karpenter

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestPoolsAtTheirLimitAreFoundInEveryReleasesWords(t *testing.T) {
	for message, want := range map[string]string{
		`Failed to schedule pod, all available instance types exceed limits for nodepool: "web"; incompatible with nodepool "gpu"`:                                "[web]",
		`Failed to schedule pod, all available instance types exceed limits for nodepool "web.v2"`:                                                                "[web.v2]",
		`Failed to schedule pod, all available instance types exceed limits for nodepool (NodePool=a); node limits have been exhausted for nodepool (NodePool=b)`: "[a b]",
		`Failed to schedule pod, did not tolerate taint (NodePool=web)`:                                                                                           "[]",
	} {
		if got, _ := reduceRefusal(&corev1.Event{Message: message}); fmt.Sprint(got.pools) != want {
			t.Errorf("%s: got %v, want %s", message, got.pools, want)
		}
	}
}

func TestTheStrictestBudgetForDriftSetsThePace(t *testing.T) {
	for want, budgets := range map[string][]budget{
		"2 nodes at a time, by its budget of 10%":                                                              nil,
		"3 nodes at a time, by its budget of 3":                                                                {{Nodes: "50%"}, {Nodes: "3"}, {Nodes: "0", Reasons: []string{"Empty"}}},
		"all at once, since no budget covers drift":                                                            {},
		`11 nodes at a time, by its budget of 100%; and at times by a budget of 0 for 8h from "0 9 * * *" UTC`: {{Nodes: "100%"}, {Nodes: "0", Schedule: "0 9 * * *", Duration: "8h"}},
	} {
		var pool nodePool
		pool.Spec.Disruption.Budgets = budgets
		if got := pool.driftPace(11); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
