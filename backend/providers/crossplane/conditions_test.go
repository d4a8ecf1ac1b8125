package crossplane

import (
	"testing"
	"time"
)

func TestARetriedFailureIsNotDatedByItsLastTry(t *testing.T) {
	began, retried := time.Unix(100, 0), time.Unix(900, 0)
	for _, ready := range []condition{{Type: "Ready", Status: "False", Reason: "Creating", At: began}, {Type: "Ready", Status: "True", Reason: "Available", At: began}} {
		r := nodeGroupOf(t, "eks.aws.upbound.io", `{}`)
		r.Status.Conditions = []condition{ready, {Type: "Synced", Status: "False", Reason: "ReconcileError", Message: "RequestID: 7", At: retried}}
		issue, creating := r.issues()[0], ready.Reason == "Creating"
		if !issue.Latest.Equal(retried) || issue.Since.Equal(began) != creating || issue.OrEarlier == creating {
			t.Errorf("%s: got %+v", ready.Reason, issue)
		}
	}
}
