package ack

import (
	"cmp"
	"errors"
	"regexp"
	"slices"

	"pooldeck/backend/descriptor"
)

// publicRegions leaves out the finance and government clouds, which have accounts of their own.
var publicRegions = []string{
	"cn-hangzhou", "cn-shanghai", "cn-beijing", "cn-shenzhen", "cn-qingdao", "cn-zhangjiakou", "cn-huhehaote", "cn-wulanchabu",
	"cn-heyuan", "cn-guangzhou", "cn-chengdu", "cn-hongkong",
	"ap-southeast-1", "ap-southeast-3", "ap-southeast-5", "ap-southeast-6", "ap-southeast-7", "ap-northeast-1", "ap-northeast-2",
	"eu-central-1", "eu-west-1", "us-east-1", "us-west-1", "me-east-1",
}

// describeProfiles says what the files do of each of [Logins].
func describeProfiles() (described []descriptor.Login) {
	var local Options
	files, _ := local.profileFiles() // the login that needs a broken file has its fault
	current, chosen := local.profileName(files)
	for _, options := range Logins() {
		found, err := options.findLogin()
		login := descriptor.Login{
			Profile: options.Profile, Regions: options.Regions, Reach: publicRegions, Fault: err, Inferred: true,
			Default: options.Profile == "" || options.Profile == current,
		}
		if chosen && options.Profile == current {
			login.ChosenBy = "the aliyun CLI's current profile"
		}
		if err == nil {
			login.Identity = found.steps[len(found.steps)-1].identityInFiles()
			login.Likely, login.LikelyAs = found.steps[0].Region, "its source_profile's"
		}
		described = append(described, login)
	}
	for _, file := range files {
		for _, entry := range file.Profiles {
			known := slices.ContainsFunc(described, func(l descriptor.Login) bool { return l.Profile == entry.Name })
			if entry.Name != "" && entry.withMode().Mode == modeInstance && !known {
				described = append(described, descriptor.Login{Profile: entry.Name, Regions: []string{cleanRegion(entry.Region)}, Reach: publicRegions, Fault: errNeedsInstanceRole})
			}
		}
	}
	return described
}

var errNeedsInstanceRole = errors.New("it takes credentials from instance metadata; allow that with instanceRole: true on the source")

// identityInFiles goes by the mode, since the CLI leaves the fields of a former one behind.
func (p profile) identityInFiles() descriptor.Identity {
	switch p.Mode {
	case modeRole, modeChained, modeOIDC:
		return identityIn(p.RoleARN)
	case modeSSO:
		return descriptor.Identity{Account: p.SSOAccount}
	}
	return descriptor.Identity{}
}

var identityARN = regexp.MustCompile(`^acs:(?:ram|sts):[^:]*:(\d+):(?:(?:assumed-)?role/([^/]+))?`)

// identityIn reads the ARN of a user, a role or a role's session.
func identityIn(text string) descriptor.Identity {
	if match := identityARN.FindStringSubmatch(text); match != nil {
		return descriptor.Identity{Account: match[1], Role: match[2]}
	}
	return descriptor.Identity{}
}

// ACK names a context USER-CLUSTER, by their ids. An account's own id has 16 digits, and a RAM user's more.
var issuedName = regexp.MustCompile(`(?:^(\d{16})-)?\b(c[0-9a-f]{32})\b`)

// recognize gives no name: a context has only the id, and names need not be unique.
func recognize(context descriptor.KubeContext) (cluster descriptor.Cluster, ours bool) {
	for _, name := range []string{context.Name, context.Cluster} {
		if match := issuedName.FindStringSubmatch(name); match != nil {
			cluster.Account, cluster.ID = cmp.Or(match[1], cluster.Account), match[2]
		}
	}
	if !context.Runs("ack-ram-tool") && !context.Runs("ack-ram-authenticator") {
		return cluster, cluster.ID != ""
	}
	if signedFor := context.Flag("--cluster-id", "-c", "-i"); cluster.ID == "" {
		cluster.ID = signedFor
	} else if signedFor != "" && signedFor != cluster.ID {
		cluster = descriptor.Cluster{} // it was edited, and which part is right cannot be told
	}
	cluster.Region = cleanRegion(context.Flag("--region-id"))
	cluster.Account = cmp.Or(cluster.Account, identityIn(context.Flag("--role-arn")).Account)
	cluster.Profile = cmp.Or(context.Flag("--profile-name"), context.Env["ALIBABA_CLOUD_PROFILE"])
	return cluster, true
}
