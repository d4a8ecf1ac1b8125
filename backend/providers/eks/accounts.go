package eks

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/config"

	"pooldeck/backend"
	"pooldeck/backend/descriptor"
)

// openRegions are, by partition, those that an account has without opting in.
var openRegions = map[string][]string{
	"aws": {
		"us-east-1", "us-east-2", "us-west-1", "us-west-2", "ca-central-1", "sa-east-1",
		"eu-west-1", "eu-west-2", "eu-west-3", "eu-central-1", "eu-north-1",
		"ap-south-1", "ap-southeast-1", "ap-southeast-2", "ap-northeast-1", "ap-northeast-2", "ap-northeast-3",
	},
	"aws-cn":     {"cn-north-1", "cn-northwest-1"},
	"aws-us-gov": {"us-gov-west-1", "us-gov-east-1"},
}

func partitionOf(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

// describeProfiles has every login, also those that [Logins] leaves out.
func describeProfiles() (described []descriptor.Login) {
	files := Options{}.readProfiles()
	if fault := cmp.Or(files[0].fault, files[1].fault); fault != nil && len(files.names()) == 0 {
		described = append(described, descriptor.Login{Profile: "default", Reach: openRegions["aws"], Fault: fault})
	}
	usual, _ := files.load("default") // one that is missing or broken lends no region
	all := localLogins()
	inferred := backend.Map(inferredAmong(all), func(l localLogin) string { return l.name })
	for _, local := range all {
		login := local.describe(usual.Region)
		login.Inferred = slices.Contains(inferred, local.name)
		described = append(described, login)
	}
	for _, name := range files.names() {
		// The default profile often has settings only.
		if name != "default" && !slices.ContainsFunc(all, func(l localLogin) bool { return l.name == name }) {
			profile, _ := Options{}.readProfiles().load(name) // one that cannot be read is among all
			described = append(described, descriptor.Login{Profile: name, Regions: []string{strings.ToLower(profile.Region)}, Reach: openRegions["aws"], Fault: errNoCredentials})
		}
	}
	return described
}

var errNoCredentials = errors.New("its files have no credentials; if a program such as aws-vault keeps them, add a credential_process to the profile")

func (l localLogin) describe(usualRegion string) descriptor.Login {
	described := descriptor.Login{Profile: l.name, Identity: identityInFiles(&l.profile), Regions: l.regions, Default: l.name == "" || l.name == "default"}
	if len(l.regions) > 0 {
		described.Fault = l.fault
	} else {
		// The lack of a region is no fault here.
		described.Fault = Options{Profile: l.name, Regions: openRegions["aws"]}.read(backend.Connection{}).fault
	}
	described.Fault = cmp.Or(l.unread, described.Fault)
	for _, name := range []string{"AWS_PROFILE", "AWS_DEFAULT_PROFILE"} {
		if chosen := variable(name); chosen != "" {
			if chosen == l.name {
				described.ChosenBy = name
			}
			break
		}
	}
	root := rootOf(&l.profile)
	ssoRegion := cmp.Or(orZero(root.SSOSession).SSORegion, root.SSORegion)
	role, _ := arn.Parse(l.profile.RoleARN)
	partition := cmp.Or(role.Partition, partitionOf(cmp.Or(strings.Join(l.regions, ""), root.Region, ssoRegion, usualRegion)))
	described.Reach = openRegions[partition]
	for _, hint := range []struct{ region, as string }{
		{root.Region, "its source_profile's"}, {usualRegion, "the default profile's"}, {ssoRegion, "its sso_region"},
	} {
		if region := strings.ToLower(hint.region); region != "" && partitionOf(region) == partition {
			described.Likely, described.LikelyAs = region, hint.as
			break
		}
	}
	return described
}

func identityInFiles(profile *config.SharedConfig) descriptor.Identity {
	switch {
	case profile.RoleARN != "":
		return identityIn(profile.RoleARN)
	case profile.SSOAccountID != "":
		return descriptor.Identity{Account: profile.SSOAccountID, Role: profile.SSORoleName}
	case profile.Credentials.HasKeys():
		return descriptor.Identity{Account: profile.Credentials.AccountID}
	}
	return identityIn(profile.LoginSession)
}

// identityIn reads the ARN of a user, a role or a role's session.
func identityIn(text string) descriptor.Identity {
	parsed, _ := arn.Parse(text) // what is no ARN has no account
	identity := descriptor.Identity{Account: parsed.AccountID}
	switch kind, name, _ := strings.Cut(parsed.Resource, "/"); kind {
	case "role":
		identity.Role = path.Base(name)
	case "assumed-role":
		identity.Role = path.Dir(name)
	}
	return identity
}
