package awssim

import "time"

// The JSON of the EKS API.

type epoch float64

func epochOf(t time.Time) epoch { return epoch(t.UnixMilli()) / 1000 }

type scaling struct {
	Min     *int `json:"minSize,omitempty"`
	Max     *int `json:"maxSize,omitempty"`
	Desired *int `json:"desiredSize,omitempty"`
}

func sized(minSize, desired, maxSize int) scaling {
	return scaling{Min: &minSize, Max: &maxSize, Desired: &desired}
}

type taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

type updateConfig struct {
	MaxUnavailable *int   `json:"maxUnavailable,omitempty"`
	Percentage     *int   `json:"maxUnavailablePercentage,omitempty"`
	Strategy       string `json:"updateStrategy,omitempty"`
}

type repairConfig struct {
	Enabled bool `json:"enabled"`
}

type launchTemplate struct {
	ID      string `json:"id,omitempty"`
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
}

type warmPool struct {
	Enabled  bool   `json:"enabled"`
	Min      int    `json:"minSize"`
	Prepared *int   `json:"maxGroupPreparedCapacity,omitempty"`
	State    string `json:"poolState"`
}

type remoteAccess struct {
	SSHKey string   `json:"ec2SshKey,omitempty"`
	Groups []string `json:"sourceSecurityGroups,omitempty"`
}

// definition is the part of a node group that its owner chooses.
type definition struct {
	Name           string            `json:"nodegroupName"`
	Version        string            `json:"version,omitempty"`
	Release        string            `json:"releaseVersion,omitempty"`
	CapacityType   string            `json:"capacityType,omitempty"`
	Scaling        scaling           `json:"scalingConfig"`
	InstanceTypes  []string          `json:"instanceTypes,omitempty"`
	Subnets        []string          `json:"subnets"`
	AMIType        string            `json:"amiType,omitempty"`
	Role           string            `json:"nodeRole,omitempty"`
	Labels         map[string]string `json:"labels,omitempty"`
	Taints         []taint           `json:"taints,omitempty"`
	DiskSize       int               `json:"diskSize,omitempty"`
	RemoteAccess   *remoteAccess     `json:"remoteAccess,omitempty"`
	UpdateConfig   *updateConfig     `json:"updateConfig,omitempty"`
	Repair         *repairConfig     `json:"nodeRepairConfig,omitempty"`
	LaunchTemplate *launchTemplate   `json:"launchTemplate,omitempty"`
	WarmPool       *warmPool         `json:"warmPoolConfig,omitempty"`
	Tags           map[string]string `json:"tags"`
}

type issue struct {
	Code        string   `json:"code"`
	Message     string   `json:"message"`
	ResourceIDs []string `json:"resourceIds"`
}

type health struct {
	Issues []issue `json:"issues"`
}

type named struct {
	Name string `json:"name"`
}

type groupShape struct {
	definition
	ARN       string `json:"nodegroupArn"`
	Cluster   string `json:"clusterName"`
	Created   epoch  `json:"createdAt"`
	Modified  epoch  `json:"modifiedAt"`
	Status    string `json:"status"`
	Health    health `json:"health"`
	Resources struct {
		ScalingGroups []named `json:"autoScalingGroups"`
	} `json:"resources"`
}

type labelEdits struct {
	Set    map[string]string `json:"addOrUpdateLabels"`
	Remove []string          `json:"removeLabels"`
}

type taintEdits struct {
	Set    []taint `json:"addOrUpdateTaints"`
	Remove []taint `json:"removeTaints"`
}

type edits struct {
	Scaling      *scaling      `json:"scalingConfig"`
	Labels       *labelEdits   `json:"labels"`
	Taints       *taintEdits   `json:"taints"`
	UpdateConfig *updateConfig `json:"updateConfig"`
	Repair       *repairConfig `json:"nodeRepairConfig"`
}

type updateParam struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

type updateError struct {
	Code    string `json:"errorCode"`
	Message string `json:"errorMessage"`
}

type updateShape struct {
	ID      string        `json:"id"`
	Status  string        `json:"status"`
	Type    string        `json:"type"`
	Params  []updateParam `json:"params"`
	Created epoch         `json:"createdAt"`
	Errors  []updateError `json:"errors"`
}

// object is for the parts of a reply that the cloud never reads back.
type object = map[string]any
