package karpentersim

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	poolKind  = "NodePool"
	claimKind = "NodeClaim"

	poolLabel       = "karpenter.sh/nodepool"
	capacityLabel   = "karpenter.sh/capacity-type"
	hashKey         = "karpenter.sh/nodepool-hash"
	hashVersionKey  = "karpenter.sh/nodepool-hash-version"
	doNotDisruptKey = "karpenter.sh/do-not-disrupt"
	deadlineKey     = "karpenter.sh/nodeclaim-termination-timestamp"
	disruptedTaint  = "karpenter.sh/disrupted:NoSchedule"
	finalizer       = "karpenter.sh/termination"
	recordKey       = "pooldeck/suspended"

	controllerName = "karpenter"
	defaultClass   = "default"
)

var groupVersion = schema.GroupVersion{Group: "karpenter.sh", Version: "v1"}

// These types have the CRDs' fields, so decoding prunes what the API server would.
// They keep an empty list or map, as it does.

type nodePool struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              poolSpec   `json:"spec"`
	Status            poolStatus `json:"status,omitzero"`
}

type poolSpec struct {
	Template   template   `json:"template"`
	Disruption disruption `json:"disruption,omitzero"`
	// Limits are numbers or strings, and stay as they were written.
	Limits   map[string]json.RawMessage `json:"limits,omitzero"`
	Weight   *int                       `json:"weight,omitempty"`
	Replicas *int                       `json:"replicas,omitempty"`
}

type template struct {
	Metadata struct {
		Labels      map[string]string `json:"labels,omitzero"`
		Annotations map[string]string `json:"annotations,omitzero"`
	} `json:"metadata,omitzero"`
	Spec claimSpec `json:"spec"`
}

type claimSpec struct {
	Taints                 []corev1.Taint `json:"taints,omitzero"`
	StartupTaints          []corev1.Taint `json:"startupTaints,omitzero"`
	Requirements           []requirement  `json:"requirements,omitzero"`
	NodeClassRef           classRef       `json:"nodeClassRef"`
	ExpireAfter            string         `json:"expireAfter,omitempty"`
	TerminationGracePeriod string         `json:"terminationGracePeriod,omitempty"`
}

type requirement struct {
	Key       string   `json:"key"`
	Operator  string   `json:"operator"`
	Values    []string `json:"values,omitzero"`
	MinValues *int     `json:"minValues,omitempty"`
}

type classRef struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

type disruption struct {
	ConsolidationPolicy string   `json:"consolidationPolicy,omitempty"`
	ConsolidateAfter    string   `json:"consolidateAfter,omitempty"`
	Budgets             []budget `json:"budgets,omitzero"`
}

type budget struct {
	Nodes    string   `json:"nodes"`
	Reasons  []string `json:"reasons,omitzero"`
	Schedule string   `json:"schedule,omitempty"`
	Duration string   `json:"duration,omitempty"`
}

type poolStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	Resources  map[string]string  `json:"resources,omitempty"`
	Nodes      *int               `json:"nodes,omitempty"`
}

type nodeClaim struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              claimSpec   `json:"spec"`
	Status            claimStatus `json:"status,omitzero"`
}

type claimStatus struct {
	Conditions  []metav1.Condition  `json:"conditions,omitempty"`
	NodeName    string              `json:"nodeName,omitempty"`
	ProviderID  string              `json:"providerID,omitempty"`
	ImageID     string              `json:"imageID,omitempty"`
	Capacity    corev1.ResourceList `json:"capacity,omitempty"`
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`
}
