package eksrules

import (
	"regexp"
	"strings"

	"pooldeck/backend"
)

// Hint is a code in plain words, with the next thing to try.
type Hint struct {
	Cause, Next string
	Fix         backend.Action
}

// Hints are by health code.
type Hints map[string]Hint

const (
	replaceGroup = "Clone the pool, move the workloads, and delete this one."
	askSupport   = "Try again, and open a case with AWS Support if it keeps failing."
	newCluster   = "This cannot be undone: make a new cluster, and move the workloads."
	otherTypes   = "Clone the pool with other instance types, or with subnets in other zones."
	otherSubnets = "Clone the pool into subnets with room, or free addresses in this one."
	raiseQuota   = "Raise the EC2 quota in Service Quotas, or clone the pool with instance types that count against another quota."
	slowDown     = "Wait, and make fewer changes at once in this account."
)

// GroupHints has every health code of a node group.
var GroupHints = Hints{
	"AccessDenied":                             {"EKS or the nodes cannot log in to the cluster's API.", "Check the eks:node-manager role binding, and the node role in aws-auth or the access entries.", ""},
	"AmiIdNotFound":                            {"The machine image is gone, or is not shared with this account.", "Give the launch template an AMI that exists, and update the group to that version.", ""},
	"AsgInstanceLaunchFailures":                {"Auto Scaling cannot launch instances.", "Read the failed scaling activities in its events.", ""},
	"AutoScalingGroupInstanceRefreshActive":    {"An instance refresh is running on the Auto Scaling group.", "Wait for it, or cancel it.", ""},
	"AutoScalingGroupInvalidConfiguration":     {"The Auto Scaling group was changed outside EKS.", "Put back its subnets, and resume its suspended processes.", ""},
	"AutoScalingGroupNotFound":                 {"The Auto Scaling group has been deleted.", replaceGroup, backend.Clone},
	"AutoScalingGroupOptInRequired":            {"The account is not enabled for Auto Scaling.", "Check the account's status and its access to this region.", ""},
	"AutoScalingGroupRateLimitExceeded":        {"Auto Scaling is throttling EKS's calls.", slowDown, ""},
	"ClusterUnreachable":                       {"EKS or the nodes cannot reach the cluster's API.", "Check routes and security groups to the API, and how fast it answers.", ""},
	"Ec2InstanceTypeDoesNotExist":              {"An instance type is not offered in this region.", "Clone the pool with other instance types.", backend.Clone},
	"Ec2LaunchTemplateDeletionFailure":         {"EKS could not delete its launch template.", "Find the refused DeleteLaunchTemplate call in CloudTrail.", ""},
	"Ec2LaunchTemplateInvalidConfiguration":    {"The launch template has a setting that EKS does not allow.", "Compare it with the last version that worked.", ""},
	"Ec2LaunchTemplateMaxLimitExceeded":        {"The account has too many launch templates.", "Delete those that are unused.", ""},
	"Ec2LaunchTemplateNotFound":                {"The launch template that EKS made has been deleted.", replaceGroup, backend.Clone},
	"Ec2LaunchTemplateVersionMaxLimitExceeded": {"The launch template has too many versions.", "Delete its old versions.", ""},
	"Ec2LaunchTemplateVersionMismatch":         {"The Auto Scaling group is on a launch template version that EKS did not set.", "Put it back on the version in the message.", ""},
	"Ec2SecurityGroupDeletionFailure":          {"The group's remote-access security group is still in use.", "Remove the rules and network interfaces that refer to it, then delete again.", ""},
	"Ec2SecurityGroupNotFound":                 {"A security group that the nodes need has been deleted.", "Check the launch template's groups; if it is the cluster's own, the cluster has to be made again.", ""},
	"Ec2SubnetInvalidConfiguration":            {"A public subnet gives its instances no public address.", "Turn on MapPublicIpOnLaunch for the subnet, or clone the pool into private subnets.", backend.Clone},
	"Ec2SubnetListTooLong":                     {"The group has too many subnets.", "Clone the pool with fewer subnets.", backend.Clone},
	"Ec2SubnetMissingIpv6Assignment":           {"A subnet gives its instances no IPv6 address.", "Turn on AssignIpv6AddressOnCreation for the subnet.", ""},
	"Ec2SubnetNotFound":                        {"One of the group's subnets has been deleted.", "Clone the pool into subnets that exist.", backend.Clone},
	"IamInstanceProfileNotFound":               {"The nodes' instance profile has been deleted.", "Make it again with the same name and role.", ""},
	"IamLimitExceeded":                         {"The account has reached an IAM quota.", "Raise the quota that the message names, or delete what is unused.", ""},
	"IamNodeRoleNotFound":                      {"The nodes' IAM role has been deleted.", "Make it again with the same name and policies.", ""},
	"IamThrottling":                            {"IAM is throttling EKS's calls.", slowDown, ""},
	"InstanceLimitExceeded":                    {"The account has reached its EC2 quota.", raiseQuota, ""},
	"InsufficientFreeAddresses":                {"A subnet has no free addresses for new nodes.", otherSubnets, backend.Clone},
	"InternalFailure":                          {"Something failed inside AWS.", askSupport, ""},
	"KubernetesLabelInvalid":                   {"Kubernetes refuses one of the group's labels.", "Correct or remove the label.", backend.SetLabels},
	"LimitExceeded":                            {"The account has reached a quota.", "Raise the quota that the message names.", ""},
	"NodeCreationFailure":                      {"Instances start, but do not join the cluster.", "Check the node role's policies, the route from the subnets to the API and ECR, and the user data.", ""},
	"NodeTerminationFailure":                   {"Instances could not be terminated.", "Check their termination protection, and the Auto Scaling group's lifecycle hooks.", ""},
	"PodEvictionFailure":                       {"Pods could not be evicted in time.", "Look for a disruption budget that allows no disruption, or pods that tolerate every taint.", ""},
	"SourceEc2LaunchTemplateNotFound":          {"The launch template that the group was made from has been deleted.", "Make a new group from a template that exists.", ""},
	"Unknown":                                  {"AWS does not say what is wrong.", askSupport, ""},
}

// ClusterHints has every health code of a cluster.
var ClusterHints = Hints{
	"AccessDenied":                {"The cluster's IAM role lacks a permission.", "Attach AmazonEKSClusterPolicy to it again, and check its trust policy.", ""},
	"ClusterUnreachable":          {"EKS cannot reach the cluster's API.", "Read the message, and check for an overloaded API or a webhook that hangs.", ""},
	"ConfigurationConflict":       {"Two of the cluster's settings conflict.", "Put back the one that the message names.", ""},
	"Ec2SecurityGroupNotFound":    {"One of the cluster's security groups has been deleted.", "Update the cluster to use security groups that exist.", ""},
	"Ec2ServiceNotSubscribed":     {"The account is not enabled for EC2.", "Check the account's status and billing.", ""},
	"Ec2SubnetNotFound":           {"One of the cluster's subnets has been deleted.", "Give the cluster subnets that exist, in the same zones.", ""},
	"IamRoleNotFound":             {"The cluster's IAM role has been deleted.", "Make it again with the same name and policies.", ""},
	"InsufficientFreeAddresses":   {"The cluster's subnets have no free addresses.", "Free some, or give the cluster other subnets.", ""},
	"InternalFailure":             {"Something failed inside AWS.", askSupport, ""},
	"KmsGrantRevoked":             {"The cluster's grant on its KMS key has been revoked.", newCluster, ""},
	"KmsKeyDisabled":              {"The cluster's KMS key is disabled.", "Enable the key at once.", ""},
	"KmsKeyMarkedForDeletion":     {"The cluster's KMS key is about to be deleted.", "Cancel the deletion and enable the key at once, or the cluster is lost.", ""},
	"KmsKeyNotFound":              {"The cluster's KMS key has been deleted.", newCluster, ""},
	"Other":                       {"EKS reports a problem without classifying it.", "Read the message.", ""},
	"ResourceLimitExceeded":       {"The account has reached a quota.", "Raise the quota that the message names.", ""},
	"ResourceNotFound":            {"Something that the cluster needs has been deleted.", "Restore what the message names.", ""},
	"StsRegionalEndpointDisabled": {"STS is turned off for this region.", "Turn it on in the account's IAM settings.", ""},
	"UnsupportedVersion":          {"The cluster's Kubernetes version is no longer supported.", "Upgrade the cluster.", ""},
	"VpcNotFound":                 {"The cluster's VPC has been deleted.", newCluster, ""},
}

// launchHints read the message of a failed launch. The first that matches wins,
// and its cause, which may use the pattern's groups, ends "Nodes cannot launch: ".
var launchHints = []struct {
	pattern *regexp.Regexp
	Hint
}{
	{regexp.MustCompile(`sufficient (\S+) capacity in the Availability Zone you requested \((\S+?)\)`), Hint{"no $1 capacity in $2", otherTypes, backend.Clone}},
	{regexp.MustCompile(`(?i)no Spot capacity|SpotMaxPriceTooLow|Spot.*(Unfulfillable|InsufficientInstance)Capacity`),
		Hint{"no spot capacity", "Clone the pool with more instance types, or on demand.", backend.Clone}},
	{regexp.MustCompile(`InsufficientInstanceCapacity|UnfulfillableCapacity|sufficient \S+ capacity|do not have sufficient capacity`), Hint{"no capacity for its instance types", otherTypes, backend.Clone}},
	{regexp.MustCompile(`not enough free addresses in subnet '([^']+)'`), Hint{"$1 has no free addresses", otherSubnets, backend.Clone}},
	{regexp.MustCompile(`InsufficientFreeAddresses|enough free addresses`), Hint{"a subnet has no free addresses", otherSubnets, backend.Clone}},
	{regexp.MustCompile(`VcpuLimitExceeded|InstanceLimitExceeded|MaxSpotInstanceCountExceeded|vCPU limit`), Hint{"the account has reached its EC2 quota", raiseQuota, ""}},
	{regexp.MustCompile(`VolumeLimitExceeded`), Hint{"the account has reached its EBS quota", "Raise the storage quota in Service Quotas, or delete unused volumes.", ""}},
	{regexp.MustCompile(`KMS`), Hint{"the KMS key of their disks cannot be used", "Enable the key, and let Auto Scaling's service-linked role use it in the key's policy.", ""}},
	{regexp.MustCompile(`instance type \((\S+?)\) is not supported in your requested Availability Zone \((\S+?)\)`), Hint{"$1 is not offered in $2", otherTypes, backend.Clone}},
	{regexp.MustCompile(`InvalidAMIID|image id .* does not exist`), Hint{"their machine image is gone", GroupHints["AmiIdNotFound"].Next, ""}},
	{regexp.MustCompile(`(?i)security group .* does not exist`), Hint{"one of their security groups is gone", "Correct the launch template, and update the group to that version.", ""}},
	{regexp.MustCompile(`(?i)key pair .* does not exist`), Hint{"their SSH key pair is gone", "Import a key pair with the same name.", ""}},
	{regexp.MustCompile(`UnauthorizedOperation|not authorized`), Hint{"an IAM policy or SCP forbids it", "Look for the refused RunInstances or CreateFleet call in CloudTrail.", ""}},
}

// LaunchHint says why instances cannot launch, if the message tells.
func LaunchHint(message string) (hint Hint, known bool) {
	for _, candidate := range launchHints {
		if match := candidate.pattern.FindStringSubmatchIndex(message); match != nil {
			hint = candidate.Hint
			hint.Cause = string(candidate.pattern.ExpandString(nil, hint.Cause, message, match))
			return hint, true
		}
	}
	return hint, false
}

var codeNoise = regexp.MustCompile(`^ec2|_`)

// For also knows the user guide's spelling, SUBNET_NOT_FOUND for Ec2SubnetNotFound.
func (hints Hints) For(code string) Hint {
	if exact, found := hints[code]; found {
		return exact
	}
	bare := func(code string) string { return codeNoise.ReplaceAllString(strings.ToLower(code), "") }
	for known, candidate := range hints {
		if bare(known) == bare(code) {
			return candidate
		}
	}
	return Hint{}
}
