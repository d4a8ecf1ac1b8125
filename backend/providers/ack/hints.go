package ack

import (
	"cmp"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/internal/wire"
)

// advice is what to tell the person on call about a code.
type advice struct {
	cause, hint string
	// cannotLaunch, if set, is why nodes cannot, and stands in for cause.
	cannotLaunch string
	fix          backend.Action
	lacks        lack
	// severity is failing unless it says otherwise.
	severity backend.Health
}

func (a advice) issue(code, message string) backend.Issue {
	if a.cannotLaunch != "" {
		a.cause = "Nodes cannot launch: " + a.cannotLaunch + "."
	}
	return backend.Issue{Severity: cmp.Or(a.severity, backend.HealthFailing), Code: code, Message: mask.Text(message), Cause: a.cause, Hint: a.hint, Fix: a.fix}
}

// launchAdvice is searched in order for a part of an ECS error code. ESS
// passes those on under several prefixes, and at times only in a message.
var launchAdvice = []struct {
	parts []string
	advice
}{
	{[]string{"DiskTypeNoStock", "DiskCategory"}, advice{
		cannotLaunch: "the pool's disk type is not available in its zones",
		hint:         "Clone the pool into other vSwitches, or change its disk type in the ACK console.", fix: backend.Clone}},
	{[]string{"NoStock", "NotOnSale", "ResourceNotAvailable"}, advice{
		cannotLaunch: "no capacity for the pool's instance types in its zones",
		hint:         "Clone the pool with other instance types, or add a zone.", fix: backend.Clone, lacks: lacksStock}},
	{[]string{"SpotPriceLimit", "PriceNotMatch"}, advice{
		cannotLaunch: "the spot price is above the pool's limit",
		hint:         "Clone the pool as on-demand, or raise its price limit.", fix: backend.Clone}},
	{[]string{"IpNotEnough"}, advice{
		cannotLaunch: "the pool's vSwitches have no free addresses",
		hint:         "Clone the pool into vSwitches with room.", fix: backend.Clone, lacks: lacksAddresses}},
	{[]string{"InvalidInstanceType", "InstanceTypeNotAuthorized", "InvalidResourceType"}, advice{
		cannotLaunch: "the instance types are not offered to this account in the pool's zones",
		hint:         "Clone the pool with other instance types.", fix: backend.Clone, lacks: lacksStock}},
	{[]string{"QuotaExceed"}, advice{
		cannotLaunch: "the account has reached a quota",
		hint:         "Ask for more in Quota Center, or release instances that are not needed.", lacks: lacksQuota}},
	{[]string{"NotEnoughBalance", "InsufficientBalance", "Arrearage"}, advice{
		cannotLaunch: "the account's balance is too low",
		hint:         "Top up the account; ESS tries again by itself."}},
	{[]string{"InvalidImage"}, advice{
		cannotLaunch: "the pool's image is gone, or does not suit its instance types",
		hint:         "Choose another image for the pool in the ACK console."}},
	{[]string{"SecurityGroup"}, advice{
		cannotLaunch: "the pool's security group is gone or full",
		hint:         "Check the security group in the ECS console."}},
	{[]string{"InvalidVSwitch"}, advice{
		cannotLaunch: "one of the pool's vSwitches is gone or unusable",
		hint:         "Clone the pool into other vSwitches.", fix: backend.Clone, lacks: lacksAddresses}},
	{[]string{"InvalidKeyPair"}, advice{
		cannotLaunch: "the pool's key pair is gone",
		hint:         "Import a key pair of that name, or choose another in the ACK console."}},
	{[]string{"MissingAuth", "Forbidden.RAM", "NoPermission"}, advice{
		cannotLaunch: "a service role of ACK or ESS is missing or lacks a permission",
		hint:         "Authorise the role that the message names, in the RAM console."}},
}

func adviceFor(text string, otherwise advice) advice {
	for _, known := range launchAdvice {
		if wire.Mentions(text, known.parts...) {
			return known.advice
		}
	}
	return otherwise
}

var (
	unknownLaunchAdvice = advice{hint: "Look at the pool's scaling activities in the ACK console."}
	conditionAdvice     = advice{hint: "Look at the pool's events.", severity: backend.HealthWarning}
	failedNodeAdvice    = advice{
		cause: "Instances started but did not join the cluster.",
		hint:  "Check the pool's user data and its route to the API server, then remove the failed nodes in the ACK console."}
	offlineNodeAdvice = advice{
		cause: "Nodes have stopped reporting to the cluster.",
		hint:  "Find them among the pool's nodes, and replace them.", severity: backend.HealthWarning}
)

var poolStateAdvice = map[string]advice{
	"failed":     {cause: "ACK's last operation on this pool failed.", hint: "Look at the pool's events for the reason, then repeat the change."},
	deleteFailed: {cause: "ACK could not delete this pool.", hint: "Look for a disruption budget that blocks the drain, then delete it again. If its nodes keep coming back, " + emptyTheGroup + "."},
}

var clusterStateAdvice = map[string]advice{
	"failed":          {cause: "The cluster could not be created.", hint: "Read its log in the ACK console, then delete it and create it again."},
	"updating_failed": {cause: "The cluster's last update failed.", hint: "Read the task in the ACK console, then repeat the update.", severity: backend.HealthWarning},
	"delete_failed":   {cause: "The cluster could not be deleted.", hint: "Release what its log says is still in use, then delete it again."},
	"disconnected":    {cause: "ACK has lost its connection to this registered cluster.", hint: "Check the ack-cluster-agent pods and their route to Alibaba Cloud."},
	"stopped":         {cause: "The cluster is stopped.", hint: "Check the account for overdue payments."},
	"inactive":        {cause: "ACK cannot reach the cluster for now.", hint: "Check the account's balance, ACK's service roles and the API server's load balancer."},
	"unavailable":     {cause: "Something that the cluster cannot do without is gone, such as its API server's load balancer.", hint: "Open a ticket with Alibaba Cloud, and prepare to move the workloads."},
}
