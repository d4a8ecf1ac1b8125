package kubesim

import (
	"crypto/sha256"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

type pod struct {
	owner         *workload
	name          string
	serial        int
	node          *node
	unschedulable string
	created       time.Time
	readyAt       time.Time
	goneAt        time.Time // zero until it is told to stop
}

func (p *pod) stopping() bool { return !p.goneAt.IsZero() }

func (p *pod) running(now time.Time) bool { return p.node != nil && !now.Before(p.readyAt) }

// scramble makes a name's suffix, in the alphabet that Kubernetes uses.
func scramble(seed string, length int) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	sum := sha256.Sum256([]byte(seed))
	for i := range length {
		sum[i] = alphabet[int(sum[i])%len(alphabet)]
	}
	return string(sum[:length])
}

func (w *workload) templateHash() string { return scramble(w.name, 9) }

func (w *workload) controllerName() string {
	if w.kind == deployment {
		return w.name + "-" + w.templateHash()
	}
	return w.name
}

func (w *workload) labels() map[string]string { return map[string]string{"app": w.name} }

func (w *workload) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.namespace, Name: w.name, Generation: 1}
}

func (p *pod) meta() metav1.ObjectMeta {
	w := p.owner
	meta := metav1.ObjectMeta{
		Namespace: w.namespace, Name: p.name, Labels: w.labels(), CreationTimestamp: metav1.NewTime(p.created),
		UID: types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", p.serial)),
		OwnerReferences: []metav1.OwnerReference{
			{APIVersion: "apps/v1", Kind: w.kind, Name: w.controllerName(), UID: types.UID(w.templateHash()), Controller: new(true)},
		},
	}
	if w.kind == deployment {
		meta.OwnerReferences[0].Kind = "ReplicaSet"
		meta.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = w.templateHash()
	}
	if p.stopping() {
		meta.DeletionTimestamp = new(metav1.NewTime(p.goneAt))
	}
	return meta
}

func (p *pod) object(now time.Time) corev1.Pod {
	w := p.owner
	object := corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: p.meta(),
		Spec: corev1.PodSpec{NodeName: p.nodeName(), NodeSelector: w.selector, Tolerations: w.tolerations, Containers: []corev1.Container{{
			Name: w.name, Image: "registry.example/" + w.name + ":1.4.2", Resources: corev1.ResourceRequirements{Requests: w.request.resources()},
		}}},
		Status: corev1.PodStatus{Phase: p.phase(now), Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: truth(p.node != nil), Message: p.unschedulable},
			{Type: corev1.PodReady, Status: truth(p.running(now) && !p.stopping())},
		}},
	}
	if p.node == nil {
		object.Status.Conditions[0].Reason = corev1.PodReasonUnschedulable
	}
	if w.scratch {
		object.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}
	return object
}

func (p *pod) nodeName() string {
	if p.node == nil {
		return ""
	}
	return p.node.Name
}

func (p *pod) phase(now time.Time) corev1.PodPhase {
	if p.running(now) {
		return corev1.PodRunning
	}
	return corev1.PodPending
}

func (c *cluster) healthy(w *workload) (pods int) {
	for _, p := range c.pods {
		if p.owner == w && p.running(c.now) && !p.stopping() {
			pods++
		}
	}
	return pods
}

func (c *cluster) budget(w *workload) policyv1.PodDisruptionBudget {
	healthy := c.healthy(w)
	return policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: w.meta(),
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt(w.minAvailable)), Selector: &metav1.LabelSelector{MatchLabels: w.labels()},
		},
		Status: policyv1.PodDisruptionBudgetStatus{
			ObservedGeneration: 1, ExpectedPods: int32(w.replicas), CurrentHealthy: int32(healthy),
			DesiredHealthy: int32(w.minAvailable), DisruptionsAllowed: int32(max(healthy-w.minAvailable, 0)),
		},
	}
}
