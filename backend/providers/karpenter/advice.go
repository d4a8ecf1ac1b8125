package karpenter

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"pooldeck/backend/internal/wire"
)

const registrationAdvice = "Check that the node role has access to the cluster, that the subnets and security groups reach its API server, " +
	"and the node class's image and user data."

func (n *nodePool) controllerAdvice() string {
	if n.autoMode() {
		return "AWS runs this controller: check that Auto Mode is on for the cluster, and the cluster's own health."
	}
	return "Check Karpenter's pods with `kubectl get pods -A -l app.kubernetes.io/name=karpenter`, and resume the node group that they run on if it is suspended. Karpenter ignores a NodePool whose kind of node class it does not support."
}

// causes are tried in order, on a condition's reason and message.
var causes = []struct{ sign, advice string }{
	{"NodeClassTerminating", "The class is being deleted: point the pool at another."},
	{"AuthCheckFailed", "The controller's role is not allowed to launch these machines: fix its IAM policy."},
	{"Unauthorized", "The controller's role is not allowed to launch these machines: fix its IAM policy."},
	{"SpotSLR", "The account lacks the service-linked role for Spot: create it."},
	{"RequestLimitExceeded", "The cloud is throttling the controller; it tries again by itself."},
	{"AMI", "No image matches the class's selector."},
	{"Subnet", "No usable subnet matches the class's selector: check their tags."},
	{"SecurityGroup", "No security group matches the class's selector: check their tags."},
	{"InstanceProfile", "The class's role or instance profile is missing."},
}

func adviceFor(condition metav1.Condition) string {
	for _, cause := range causes {
		if wire.Mentions(condition.Reason+" "+condition.Message, cause.sign) {
			return cause.advice + " "
		}
	}
	return ""
}

func classAdvice(class nodeClassRef, ready metav1.Condition) string {
	return adviceFor(ready) + fmt.Sprintf("`kubectl describe %s.%s %s` shows which of its conditions fails.", strings.ToLower(class.Kind), class.Group, class.Name)
}

func launchAdvice(launch metav1.Condition) string {
	return adviceFor(launch) + "If that cannot be fixed now, suspend this pool, so that the others can grow."
}
