package karpenter

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/kube"
)

var nodeClaims = schema.GroupVersionResource{Group: group, Version: version, Resource: "nodeclaims"}

// slimMeta passes over the parts of an object's metadata that are most of its size.
type slimMeta struct {
	metav1.ObjectMeta
	ManagedFields []struct{} `json:"managedFields"`
	Annotations   struct{}   `json:"annotations"`
}

type nodeClaim struct {
	slimMeta `json:"metadata"`
	Spec     struct {
		Class       nodeClassRef `json:"nodeClassRef"`
		GracePeriod string       `json:"terminationGracePeriod"`
	} `json:"spec"`
	Status struct {
		NodeName   string              `json:"nodeName"`
		ProviderID string              `json:"providerID"`
		Capacity   map[string]quantity `json:"capacity"`
		Conditions conditions          `json:"conditions"`
	} `json:"status"`
}

// claim is all that is kept of a NodeClaim, which is one machine.
type claim struct {
	name, pool, node, providerID string
	uid, poolUID                 types.UID
	class                        nodeClassRef
	instanceType, zone           string
	spot, drifted                bool
	capacity                     map[string]quantity
	created, deleted             time.Time
	// launch is the Launched condition, if it tells of a failure.
	launch metav1.Condition
	// state is the first step of its start or its end that it has not finished.
	state       string
	gracePeriod string
}

func reduceClaim(from *nodeClaim) (claim, bool) {
	told := from.Status.Conditions
	kept := claim{
		name: from.Name, uid: from.UID, pool: from.Labels[poolLabel], node: from.Status.NodeName, providerID: from.Status.ProviderID,
		instanceType: from.Labels[corev1.LabelInstanceTypeStable], zone: from.Labels[corev1.LabelTopologyZone],
		spot: from.Labels[capacityTypeLabel] == "spot", drifted: told.of("Drifted").Status == metav1.ConditionTrue,
		capacity: from.Status.Capacity, created: from.CreationTimestamp.Time, gracePeriod: from.Spec.GracePeriod,
	}
	kept.class = from.Spec.Class
	for _, owner := range from.OwnerReferences {
		if owner.Kind == "NodePool" {
			kept.poolUID = owner.UID
		}
	}
	// A launch that fails leaves the condition Unknown, as one that has not been tried does.
	if launch := told.of("Launched"); launch.Status != metav1.ConditionTrue && launch.Reason != "" && launch.Reason != "AwaitingReconciliation" {
		kept.launch, kept.launch.Message = launch, mask.Text(launch.Message)
	}
	switch {
	case from.DeletionTimestamp != nil:
		kept.deleted, kept.state = from.DeletionTimestamp.Time, "Terminating"
		if told.of("Drained").Status == metav1.ConditionUnknown {
			kept.state = "Draining"
		}
	case kept.providerID == "":
		kept.state = "Launching"
	case told.of("Registered").Status != metav1.ConditionTrue:
		kept.state = "Registering"
	case told.of("Initialized").Status != metav1.ConditionTrue:
		kept.state = "Initializing"
	case kept.drifted:
		kept.state = "Drifted"
	default:
		kept.state = "Initialized"
	}
	return kept, kept.pool != ""
}

func (c claim) leaving() bool { return !c.deleted.IsZero() }

// id ends its provider id, as a node's does. Until it is launched, it is the claim's name.
func (c claim) id() string {
	return cmp.Or(kube.InstanceOf(c.providerID), c.name)
}

func (c claim) machine(hold string) backend.Node {
	machine := backend.Node{
		ID: c.id(), Name: c.node, Zone: c.zone, Type: c.instanceType, Spot: c.spot,
		State: c.state, Launched: c.created, Error: c.launch.Message, Hold: hold,
	}
	if c.leaving() {
		machine.Phase = backend.Leaving
	} else if c.providerID == "" {
		machine.Phase = backend.Starting
	}
	return machine
}
