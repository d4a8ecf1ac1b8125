package crossplane

import (
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/internal/eksrules"
)

func TestAWSFailuresAreExplainedAsEKSExplainsThem(t *testing.T) {
	for _, c := range [][3]string{
		{"ReconcileError", "We currently do not have sufficient g5.xlarge capacity in the Availability Zone you requested (eu-west-1a)", "Nodes cannot launch: no g5.xlarge capacity in eu-west-1a."},
		{"AsyncCreateFailure", "i-1: NodeCreationFailure: Instances failed to join", eksrules.GroupHints["NodeCreationFailure"].Cause},
		{"IamNodeRoleNotFound", "", eksrules.GroupHints["IamNodeRoleNotFound"].Cause},
		{"ReconcileError", "User is not authorized to perform: eks:UpdateNodegroupConfig", "The provider's AWS role lacks a permission."},
		{"Novel", "It broke", ""},
	} {
		if got := explain(backend.Issue{Code: c[0], Message: c[1]}).Cause; got != c[2] {
			t.Errorf("%s %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
