package eks

import (
	"cmp"
	"regexp"
	"slices"

	"pooldeck/backend/descriptor"
)

var (
	// `aws eks update-kubeconfig` names its entries by the cluster's ARN, and eksctl by a host that does not exist.
	clusterARN  = regexp.MustCompile(`^arn:aws[a-z-]*:eks:([a-z0-9-]+):(\d{12}):cluster/([\w-]+)$`)
	eksctlEntry = regexp.MustCompile(`(?:^|@)([\w-]+)\.([a-z0-9-]+)\.eksctl\.io$`)
	serverHost  = regexp.MustCompile(`\.([a-z0-9-]+)\.eks\.amazonaws\.com(?:\.cn)?$|\beks-cluster\.([a-z0-9-]+)\.api\.(?:aws|amazonwebservices\.com\.cn)$`)
)

// recognize does not go by aws-iam-authenticator alone, which other clusters use too.
func recognize(context descriptor.KubeContext) (cluster descriptor.Cluster, ours bool) {
	// The cluster's entry has the server, so its name outranks the context's.
	for _, name := range []string{context.Name, context.Cluster} {
		if match := clusterARN.FindStringSubmatch(name); match != nil {
			cluster = descriptor.Cluster{ID: name, Region: match[1], Account: match[2], Name: match[3]}
		} else if match := eksctlEntry.FindStringSubmatch(name); match != nil {
			cluster = descriptor.Cluster{Name: match[1], Region: match[2]}
		}
	}
	var served, signedFor string
	if match := serverHost.FindStringSubmatch(context.Host); match != nil {
		served = match[1] + match[2]
	}
	getsToken := context.Runs("eks", "get-token")
	if cluster.Name == "" && served == "" && !getsToken {
		return cluster, false
	}
	if getsToken {
		signedFor = context.Flag("--cluster-name")
	} else if context.Runs("aws-iam-authenticator") {
		signedFor = context.Flag("-i", "--cluster-id")
	}
	if differ(cluster.Name, signedFor) || differ(cluster.Region, served) {
		cluster, signedFor = descriptor.Cluster{}, "" // it was edited, and which part is right cannot be told
	}
	cluster.Name, cluster.Direct = cmp.Or(cluster.Name, signedFor), served != ""
	cluster.Region = cmp.Or(cluster.Region, served, context.Flag("--region"), context.Env["AWS_REGION"], context.Env["AWS_DEFAULT_REGION"])
	cluster.Account = cmp.Or(cluster.Account, identityIn(context.Flag("--role-arn", "--role", "-r")).Account)
	cluster.Profile = cmp.Or(context.Flag("--profile"), vaultProfile(context.Plugin), context.Env["AWS_PROFILE"], context.Env["AWS_DEFAULT_PROFILE"])
	return cluster, true
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

// vaultProfile reads `aws-vault exec PROFILE -- …`.
func vaultProfile(plugin []string) string {
	if end := slices.Index(plugin, "--"); end > 2 && plugin[0] == "aws-vault" && plugin[end-1] != "" && plugin[end-1][0] != '-' {
		return plugin[end-1]
	}
	return ""
}
