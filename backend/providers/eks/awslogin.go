package eks

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/kballard/go-shellquote"

	"pooldeck/backend"
	"pooldeck/backend/internal/awssso"
	"pooldeck/backend/internal/wire"
)

// awsLogin is the choice among the SDK's sources of credentials.
type awsLogin struct {
	Options
	conn  backend.Connection
	files *profileFiles
	login *login
	// stsRegion is where roles are assumed.
	stsRegion string
	// profile is nil unless the credentials come from one.
	profile *config.SharedConfig
	// credentials, if set, replaces what the SDK's chain would choose.
	credentials func(aws.Config) aws.CredentialsProvider
}

// read chooses as the CLI does, except that it passes over K2's keys, and that
// a profile without credentials does not lead on to the machine's own.
func (o Options) read(conn backend.Connection) *login {
	name, ambient := o.Profile, false
	if name == "" && o.CredentialsFile == "" {
		name, ambient = variable("AWS_PROFILE", "AWS_DEFAULT_PROFILE"), true
	}
	files := o.readProfiles()
	if !slices.Contains(files.names(), name) {
		name = strings.Trim(name, `"'`) // as copied from its heading
	}
	profile, err := files.load(cmp.Or(name, "default"))
	missing := isMissing(err, cmp.Or(name, "default"))
	root := rootOf(&profile)
	chosen := &awsLogin{Options: o, conn: conn, files: files}
	found := &login{label: "profile " + cmp.Or(name, "default"), regions: o.regions(profile.Region), configure: chosen.configure}
	chosen.login = found

	var identity []string
	inEnvironment := func(who string, credentials func(aws.Config) aws.CredentialsProvider) {
		found.label, found.remedy, found.inEnvironment = "AWS environment variables", "export fresh credentials, and start pooldeck again", true
		identity, chosen.credentials = []string{who}, credentials
	}
	keys := environmentKeys()
	hasKeys := ambient && keys.HasKeys() && !isK2Key(keys.AccessKeyID)
	assumesRole := profile.RoleARN != "" && profile.WebIdentityTokenFile == ""
	switch {
	case hasKeys && variable("AWS_ACCESS_KEY_ID") != "":
		inEnvironment(keys.AccessKeyID, fromEnvironment)
	case missing && (name != "" || !ambient):
		found.remedy = "check its name against `aws configure list-profiles`"
		found.fault = found.failure("there is no such profile")
	case err != nil && !missing:
		found.remedy = "correct it in " + strings.Join(slices.Compact(o.profilePaths()), " or ")
		found.fault = found.failure(err.Error())
	case ambient && !assumesRole && webIdentityRole() != "":
		inEnvironment(webIdentityRole(), fromWebIdentity)
	case hasCredentials(root):
		chosen.profile, identity = &profile, identityOf(&profile)
		found.account = accountOf(&profile)
		found.remedy, found.command = o.remedyFor(root)
		if !root.Credentials.HasKeys() {
			found.sso = awssso.Of(root).Name
		}
		found.fault = chosen.check(found, root)
		for link := &profile; link != nil; link = link.Source {
			found.hasMFA = found.hasMFA || asksForCode(link)
		}
		if root.CredentialProcess != "" && !root.Credentials.HasKeys() && root.SSOAccountID+root.LoginSession == "" {
			chosen.credentials = func(base aws.Config) aws.CredentialsProvider { return chosen.throughProcess(base, &profile) }
		}
	case assumesRole:
		found.remedy = "give it a source_profile or a credential_source"
		found.fault = found.failure("it has a role_arn, and no credentials to assume it with")
	case name == "" && ambient && containerURI() != "":
		found.label, found.remedy = "container role", "check the role of the task or pod"
		identity = []string{containerURI()}
		if hasKeys {
			found.remedy = "unset it, or rename it to AWS_ACCESS_KEY_ID to use it"
			found.fault = found.failure("AWS_ACCESS_KEY is set too, which the AWS CLI ignores and the SDK puts first")
		}
	case o.InstanceRole:
		found.label, found.remedy = "instance role", "attach an instance profile to this machine"
		chosen.credentials = fromInstance
	case name == "" && hasKeys: // the CLI ignores AWS_ACCESS_KEY, so it comes last
		inEnvironment(keys.AccessKeyID, fromEnvironment)
	default:
		found.remedy = "run `aws configure`, give the source a profile, or set instanceRole: true on EC2"
		found.fault = found.failure("no AWS credentials were found")
		if ambient && isK2Key(variable("AWS_ACCESS_KEY_ID")) {
			found.fault = found.failure("AWS_ACCESS_KEY_ID holds a K2 Cloud key, which is never sent to AWS, and there are no other credentials")
		}
	}
	if found.fault == nil && len(found.regions) == 0 {
		found.fault = &backend.Error{Kind: backend.KindLogin, Message: found.label + " has no region", Remedy: "add regions to the source, or set AWS_REGION"}
	}
	// Keys are good in one partition only, and the usual region may be in another.
	// A session of `aws login` is renewed where it began.
	chosen.stsRegion = cmp.Or(variable("AWS_REGION", "AWS_DEFAULT_REGION"), profile.Region)
	if root.LoginSession != "" && profile.Region != "" {
		chosen.stsRegion = profile.Region
	} else if len(found.regions) > 0 && !slices.Contains(found.regions, chosen.stsRegion) {
		chosen.stsRegion = found.regions[0]
	}
	endpoint := conn.Endpoint
	if o.CredentialsFile == "" {
		endpoint = cmp.Or(endpoint, variable("AWS_ENDPOINT_URL_EKS", "AWS_ENDPOINT_URL"))
	}
	found.fingerprint = wire.Fingerprint(append(identity, "eks", found.label, endpoint, profile.BaseEndpoint)...)
	found.account, found.endpoint = cmp.Or(found.account, found.fingerprint), cmp.Or(endpoint, profile.BaseEndpoint)
	return found
}

// check refuses a profile that cannot, or must not, be followed.
func (a *awsLogin) check(found *login, root *config.SharedConfig) error {
	key := root.Credentials.AccessKeyID
	if root.CredentialSource == "Environment" {
		key = variable("AWS_ACCESS_KEY_ID")
	}
	refuse := func(message, remedy string) error {
		found.remedy, found.command = remedy, nil
		return found.failure(message)
	}
	switch {
	case isK2Key(key):
		return refuse("its key is K2 Cloud's, and is never sent to AWS", "use a source of type k2")
	case root.CredentialSource == "Environment" && key == "":
		return refuse("it takes credentials from the environment, and AWS_ACCESS_KEY_ID is not set", "export the keys, and start pooldeck again")
	case root.CredentialSource == "Ec2InstanceMetadata" && !a.InstanceRole:
		return refuse("it takes credentials from instance metadata", "allow that with instanceRole: true on the source")
	}
	return nil
}

func (o Options) remedyFor(root *config.SharedConfig) (remedy string, command []string) {
	switch {
	case root.Credentials.HasKeys():
		return "renew the keys of profile " + root.Profile + " in " + o.profilePaths()[1], nil
	case root.SSOStartURL != "" || root.SSOSessionName != "":
		command = awssso.Of(root).Command
	case root.LoginSession != "":
		command = []string{"aws", "login", "--profile", root.Profile}
	case root.CredentialProcess != "":
		// This lets the process prompt, without printing its keys as running it would.
		command = []string{"aws", "sts", "get-caller-identity", "--profile", root.Profile}
	default:
		return "check the profile's role and the source of its credentials", nil
	}
	return "run `" + shellquote.Join(command...) + "`", command
}

func (o Options) regions(ofProfile string) []string {
	inEnvironment := variable("AWS_REGION", "AWS_DEFAULT_REGION")
	switch {
	case len(o.Regions) > 0:
		return o.Regions
	case o.Profile != "" || o.CredentialsFile != "":
		return wire.Regions([]string{cmp.Or(ofProfile, inEnvironment)})
	}
	return wire.Regions([]string{cmp.Or(inEnvironment, ofProfile)})
}

// rootOf is the profile whose credentials begin a chain of assumed roles.
func rootOf(profile *config.SharedConfig) *config.SharedConfig {
	for profile.Source != nil {
		profile = profile.Source
	}
	return profile
}

func hasCredentials(root *config.SharedConfig) bool {
	return root.Credentials.HasKeys() || cmp.Or(root.CredentialSource, root.WebIdentityTokenFile,
		root.SSOStartURL, root.SSOSessionName, root.LoginSession, root.CredentialProcess) != ""
}

func identityOf(profile *config.SharedConfig) []string {
	if profile.RoleARN != "" {
		return []string{profile.RoleARN}
	}
	root := rootOf(profile)
	return []string{root.Credentials.AccessKeyID, root.SSOAccountID, root.SSORoleName, root.LoginSession, root.CredentialProcess}
}

func accountOf(profile *config.SharedConfig) string {
	role, _ := arn.Parse(profile.RoleARN)
	return cmp.Or(role.AccountID, profile.SSOAccountID, profile.Credentials.AccessKeyID)
}

func environmentKeys() aws.Credentials {
	return aws.Credentials{
		AccessKeyID:     variable("AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"),
		SecretAccessKey: variable("AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"), SessionToken: variable("AWS_SESSION_TOKEN"),
	}
}

// webIdentityRole is the role of the environment's web identity, or "".
func webIdentityRole() string {
	if variable("AWS_WEB_IDENTITY_TOKEN_FILE") == "" || isK2Key(environmentKeys().AccessKeyID) {
		return "" // beside K2's keys, the environment is not taken for AWS's
	}
	return variable("AWS_ROLE_ARN")
}

func containerURI() string {
	if isK2Key(environmentKeys().AccessKeyID) {
		return "" // the SDK would put those keys first
	}
	return variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI")
}

// variable is the first of the named variables that is set.
func variable(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(os.Getenv(name)); value != "" {
			return value
		}
	}
	return ""
}
