package eksrules

import (
	"slices"
	"testing"

	"pooldeck/backend"
)

func TestShortagesAreWhatTheMessagesName(t *testing.T) {
	const (
		soldOut   = "We currently do not have sufficient g5.xlarge capacity in the Availability Zone you requested (eu-west-1a). Try eu-west-1b."
		notThere  = "Your requested instance type (g6e.xlarge) is not supported in your requested Availability Zone (eu-west-1c)."
		full      = "There are not enough free addresses in subnet 'subnet-1' to satisfy the requested number of instances."
		overQuota = "VcpuLimitExceeded - You have requested more vCPU capacity than your current vCPU limit of 32 allows."
	)
	for _, test := range []struct {
		messages []string
		want     []backend.Shortage
	}{
		{[]string{"InsufficientInstanceCapacity - " + soldOut, soldOut}, []backend.Shortage{{Type: "g5.xlarge", Zone: "eu-west-1a"}}},
		{[]string{notThere + "; " + full}, []backend.Shortage{{Type: "g6e.xlarge", Zone: "eu-west-1c"}, {Subnet: "subnet-1"}}},
		{[]string{"We currently do not have sufficient p5.48xlarge capacity in zones with support for 'gp3' volumes."}, []backend.Shortage{{Type: "p5.48xlarge"}}},
		{[]string{overQuota, "There is no Spot capacity available that matches your request."}, []backend.Shortage{{}}},
		{[]string{"The KMS key is disabled.", ""}, nil},
	} {
		if got := Shortages(test.messages...); !slices.Equal(got, test.want) {
			t.Errorf("%q: got %v, want %v", test.messages, got, test.want)
		}
	}
}
