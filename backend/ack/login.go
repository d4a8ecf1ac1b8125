package ack

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// login is an identity as local files and variables describe it.
type login struct {
	label  string
	region string
	// steps lead to credentials: the first yields keys, and each later one
	// is a role that the one before assumes.
	steps   []profile
	remedy  string
	command []string
}

func (l login) failure(format string, args ...any) *backend.Error {
	return backend.Errorf(backend.KindLogin, "%s: %s", l.label, fmt.Sprintf(format, args...))
}

// mendable adds the way to log in again.
func (l login) mendable(failure *backend.Error) *backend.Error {
	failure.Remedy, failure.Command = l.remedy, l.command
	return failure
}

func (l login) fingerprint(endpoint string) string {
	facts := []string{"ack", endpoint}
	for _, step := range l.steps {
		who := step.KeyID
		// Temporary keys change with every session. Those in variables have
		// nothing else to tell two accounts apart.
		if step.Name != "" && step.Mode != modeKeys && step.Mode != modeRole {
			who = step.Name
		}
		facts = append(facts, step.Mode, who, step.RoleARN, step.InstanceRole, step.SSOAccount, step.SSOAccess, step.Process, step.URI)
	}
	return wire.Fingerprint(facts...)
}

func (o Options) variable(name string) string {
	if o.CredentialsFile != "" {
		return ""
	}
	return strings.TrimSpace(os.Getenv("ALIBABA_CLOUD_" + name))
}

func (o Options) flag(name string) bool { return strings.EqualFold(o.variable(name), "true") }

// findLogin takes the first login that is set, in the SDK's order. Unlike the
// SDK, it does not pass over one that is set and broken.
func (o Options) findLogin() (login, error) {
	if found, ok := o.variableLogin(); ok && o.Profile == "" {
		return found, nil
	}
	found, err := o.profileLogin()
	if err != nil {
		return found, found.failure("%v", err)
	}
	switch {
	case len(found.steps) > 0:
		return found, nil
	case o.InstanceRole:
		role := profile{Mode: modeInstance, InstanceRole: o.variable("ECS_METADATA")}
		return o.namelessLogin("instance role", role, "attach a RAM role to this ECS instance"), nil
	case o.variable("CREDENTIALS_URI") != "":
		service := profile{Mode: modeURI, URI: o.variable("CREDENTIALS_URI")}
		return o.namelessLogin("credentials URI", service, "check ALIBABA_CLOUD_CREDENTIALS_URI"), nil
	}
	return found, &backend.Error{
		Kind: backend.KindLogin, Message: "no Alibaba Cloud credentials were found", Command: found.command,
		Remedy: "run `aliyun configure`, or set ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET",
	}
}

func (o Options) namelessLogin(label string, step profile, remedy string) login {
	return login{label: label, region: cleanRegion(o.variable("REGION_ID")), steps: []profile{step}, remedy: remedy}
}

func (o Options) variableLogin() (login, bool) {
	keys := profile{Mode: modeKeys, KeyID: o.variable("ACCESS_KEY_ID"), Secret: o.variable("ACCESS_KEY_SECRET"), Token: o.variable("SECURITY_TOKEN")}
	if keys.KeyID != "" || keys.Secret != "" {
		return o.namelessLogin("environment keys", keys,
			"set ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET (and ALIBABA_CLOUD_SECURITY_TOKEN for temporary keys), then start again"), true
	}
	oidc := profile{
		Mode: modeOIDC, OIDCTokenFile: o.variable("OIDC_TOKEN_FILE"), OIDCProvider: o.variable("OIDC_PROVIDER_ARN"),
		RoleARN: o.variable("ROLE_ARN"), SessionName: o.variable("ROLE_SESSION_NAME"), STSRegion: cleanRegion(o.variable("STS_REGION")),
	}
	return o.namelessLogin("OIDC role", oidc,
		"check ALIBABA_CLOUD_OIDC_TOKEN_FILE, ALIBABA_CLOUD_OIDC_PROVIDER_ARN and ALIBABA_CLOUD_ROLE_ARN"), oidc.OIDCTokenFile != ""
}

// profileFiles returns the files in order of precedence, as far as they can be read.
func (o Options) profileFiles() ([]profileFile, error) {
	var files []profileFile
	if !o.flag("CLI_PROFILE_DISABLED") {
		config, err := readCLIConfig(cmp.Or(o.CredentialsFile, inHome(".aliyun", "config.json")))
		if err != nil {
			return nil, err
		}
		files = append(files, config)
	}
	if o.CredentialsFile != "" {
		return files, nil
	}
	credentials, err := readSDKCredentials(cmp.Or(o.variable("CREDENTIALS_FILE"), inHome(".alibabacloud", "credentials")))
	if err != nil {
		return files, err
	}
	return append(files, credentials), nil
}

// profileName is the profile to use, and whether somebody chose it.
func (o Options) profileName(files []profileFile) (name string, chosen bool) {
	name = cmp.Or(o.Profile, o.variable("PROFILE"))
	if len(files) > 0 {
		name = cmp.Or(name, files[0].Current)
	}
	return cmp.Or(name, "default"), name != ""
}

// profileLogin has no steps if no profile was chosen and there is no default.
func (o Options) profileLogin() (login, error) {
	files, unreadable := o.profileFiles()
	name, chosen := o.profileName(files)
	found := login{label: "profile " + name}
	if o.CredentialsFile == "" {
		found.command = []string{"aliyun", "configure", "--profile", name}
	}
	var paths, others []string
	for _, file := range files {
		if entry, ok := file.find(name); ok {
			return o.followProfile(found, file, entry)
		}
		paths = append(paths, file.path)
		for _, entry := range file.Profiles {
			others = append(others, strconv.Quote(entry.Name))
		}
	}
	if unreadable == nil && chosen {
		return found, fmt.Errorf("it is not in %s (found: %s); check the name, or add it with `aliyun configure --profile %s`",
			strings.Join(paths, " or "), cmp.Or(strings.Join(others, ", "), "no profile"), name)
	}
	return found, unreadable
}

func (o Options) followProfile(found login, file profileFile, entry profile) (login, error) {
	found.region = cmp.Or(entry.Region, cleanRegion(o.variable("REGION_ID")))
	found.steps = []profile{entry}
	for entry.Mode == modeChained {
		source, ok := file.find(entry.Source)
		if !ok {
			return found, fmt.Errorf("its source_profile %q is not in %s", entry.Source, file.path)
		}
		if slices.Contains(found.steps, source) {
			return found, fmt.Errorf("source_profile leads in a circle through %q; mend %s", source.Name, file.path)
		}
		entry, found.steps = source, slices.Insert(found.steps, 0, source)
	}
	// What expires is the profile at the start of the chain.
	found.command, found.remedy = nil, fmt.Sprintf("mend profile %s in %s", entry.Name, file.path)
	if file.ofCLI && o.CredentialsFile == "" {
		found.command = []string{"aliyun", "configure", "--profile", entry.Name}
		found.remedy = "run `" + strings.Join(found.command, " ") + "`"
	}
	return found, nil
}

// Logins lists the logins in local variables and files, the default one
// first. The one in variables has no Profile. It makes no call.
func Logins() []Options {
	var local Options
	var logins []Options
	add := func(name string) {
		options := Options{Profile: name}
		if found, _ := options.findLogin(); found.region != "" {
			options.Regions = []string{found.region}
		}
		if !slices.ContainsFunc(logins, func(o Options) bool { return o.Profile == name }) {
			logins = append(logins, options)
		}
	}
	files, unreadable := local.profileFiles()
	var names []string
	for _, file := range files {
		for _, entry := range file.Profiles {
			// The CLI leaves a blank default profile behind.
			if blank := entry.Mode == modeKeys && entry.KeyID == ""; !blank && entry.Name != "" && entry.Mode != modeInstance {
				names = append(names, entry.Name)
			}
		}
	}
	// A broken file is listed too, so that its source can say what is wrong.
	if _, set := local.variableLogin(); set || len(names) == 0 && (unreadable != nil || local.variable("CREDENTIALS_URI") != "") {
		add("")
	}
	if first, _ := local.profileName(files); slices.Contains(names, first) {
		add(first)
	}
	for _, name := range names {
		add(name)
	}
	return logins
}
