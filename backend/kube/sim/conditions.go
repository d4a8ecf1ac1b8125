package kubesim

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// monitorGrace is how long a kubelet is silent before its node is marked.
const monitorGrace = 50 * time.Second

type wording struct{ reason, message string }

func (n *nodeState) dead() bool { return n.ready == corev1.ConditionUnknown }

func (n *nodeState) registered() time.Time { return cmp.Or(n.Registers, n.Launched) }

func (n *nodeState) conditions() []corev1.NodeCondition {
	pressure := func(kind corev1.NodeConditionType, since time.Time, sound, short wording) corev1.NodeCondition {
		if since.IsZero() {
			return condition(kind, corev1.ConditionFalse, n.registered(), sound)
		}
		return condition(kind, corev1.ConditionTrue, since, short)
	}
	ready := condition(corev1.NodeReady, corev1.ConditionTrue, cmp.Or(n.Ready, n.Launched), wording{"KubeletReady", "kubelet is posting ready status"})
	if n.ready == corev1.ConditionFalse {
		ready = condition(corev1.NodeReady, corev1.ConditionFalse, n.registered(), wording{"KubeletNotReady",
			"container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady message:Network plugin returns error: cni plugin not initialized"})
	}
	conditions := []corev1.NodeCondition{
		pressure(corev1.NodeMemoryPressure, n.memoryShortSince,
			wording{"KubeletHasSufficientMemory", "kubelet has sufficient memory available"},
			wording{"KubeletHasInsufficientMemory", "kubelet has insufficient memory available"}),
		pressure(corev1.NodeDiskPressure, n.DiskFullSince,
			wording{"KubeletHasNoDiskPressure", "kubelet has no disk pressure"},
			wording{"KubeletHasDiskPressure", "kubelet has disk pressure"}),
		condition(corev1.NodePIDPressure, corev1.ConditionFalse, n.registered(), wording{"KubeletHasSufficientPID", "kubelet has sufficient PID available"}),
		ready,
	}
	if n.dead() {
		for i, last := range conditions {
			conditions[i] = condition(last.Type, corev1.ConditionUnknown, n.DeadSince, wording{"NodeStatusUnknown", "Kubelet stopped posting node status."})
			conditions[i].LastHeartbeatTime = metav1.NewTime(n.DeadSince.Add(-monitorGrace))
		}
	}
	return conditions
}

func condition(kind corev1.NodeConditionType, status corev1.ConditionStatus, since time.Time, why wording) corev1.NodeCondition {
	at := metav1.NewTime(since)
	return corev1.NodeCondition{Type: kind, Status: status, LastHeartbeatTime: at, LastTransitionTime: at, Reason: why.reason, Message: why.message}
}

// conditionTaints are those that the node controller derives from a node's state.
func (n *nodeState) conditionTaints() (taints []corev1.Taint) {
	keepOff := func(holds bool, key string) {
		if holds {
			taints = append(taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	keepOff(!n.memoryShortSince.IsZero() && !n.dead(), corev1.TaintNodeMemoryPressure)
	keepOff(!n.DiskFullSince.IsZero() && !n.dead(), corev1.TaintNodeDiskPressure)
	if n.cordoned {
		taints = append(taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: new(metav1.NewTime(n.cordonedAt))})
	}
	keepOff(n.ready == corev1.ConditionFalse, corev1.TaintNodeNotReady)
	keepOff(n.dead(), corev1.TaintNodeUnreachable)
	if n.dead() {
		taints = append(taints, corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute, TimeAdded: new(metav1.NewTime(n.DeadSince))})
	}
	return taints
}

func truth(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}
