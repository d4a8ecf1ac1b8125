package karpentersim

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func met(kind string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: kind}
}

func unmet(kind string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message}
}

func awaited(kind string) metav1.Condition {
	return unmet(kind, metav1.ConditionUnknown, "AwaitingReconciliation", "object is awaiting reconciliation")
}

func since(at time.Time, condition metav1.Condition) metav1.Condition {
	condition.LastTransitionTime = metav1.NewTime(at)
	return condition
}

// readiness sums up the conditions that Ready depends on, and names those that are not met.
func readiness(parts ...metav1.Condition) metav1.Condition {
	ready := met("Ready")
	var lacking []string
	for _, part := range parts {
		if part.LastTransitionTime.After(ready.LastTransitionTime.Time) {
			ready.LastTransitionTime = part.LastTransitionTime
		}
		switch {
		case part.Status == metav1.ConditionTrue:
			continue
		case part.Status == metav1.ConditionFalse:
			ready.Status, ready.Reason = part.Status, "UnhealthyDependents"
		case ready.Status == metav1.ConditionTrue:
			ready.Status, ready.Reason = part.Status, "ReconcilingDependents"
		}
		lacking = append(lacking, part.Type+"="+string(part.Status))
	}
	ready.Message = strings.Join(lacking, ", ")
	return ready
}
