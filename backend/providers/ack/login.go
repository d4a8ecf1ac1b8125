package ack

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// login is an identity as local files and variables describe it.
type login struct {
	label  string
	region string
	// steps lead to credentials: the first yields keys, and each later one
	// is a role that the one before assumes.
	steps []profile
	// file holds the profile, if there is one.
	file    profileFile
	remedy  string
	command []string
}

func (l login) failure(format string, args ...any) *backend.Error {
	return backend.Errorf(backend.KindLogin, "%s: %s", l.label, fmt.Sprintf(format, args...))
}

// withRemedy adds the way to log in again.
func (l login) withRemedy(failure *backend.Error) *backend.Error {
	failure.Remedy, failure.Command, failure.Login = l.remedy, l.command, "ack "+l.remedy
	return failure
}

func (l login) fingerprint(endpoint string) string {
	facts := []string{"ack", endpoint}
	for _, step := range l.steps {
		who := step.KeyID
		// Temporary keys change with every session. Those in variables have
		// nothing else to tell two accounts apart.
		if step.Name != "" && !step.keysLent && step.Mode != modeKeys && step.Mode != modeRole {
			who = step.Name
		}
		facts = append(facts, step.Mode, who, step.RoleARN, step.InstanceRole, step.SSOAccount, step.SSOAccess, step.Process, step.URI)
	}
	return wire.Fingerprint(facts...)
}

// findLogin takes the aliyun CLI's login, else the first that is set in the
// SDK's order. Unlike the SDK, it does not pass over one that is set and broken.
func (o Options) findLogin() (login, error) {
	inVariables, set := o.variableLogin()
	found, err := o.profileLogin()
	if set && o.namedProfile() == "" {
		if broken := o.currentFault(); broken != nil {
			return found, ambiguousLogin("the aliyun CLI's login is broken, and pooldeck will not fall back on the " + inVariables.label + ": " + broken.Error())
		}
		// The SDK's own variables outrank a profile that nobody named. The CLI's profile outranks them.
		ofSDK := o.variable("ACCESS_KEY_ID")+o.variable("ACCESS_KEY_SECRET")+o.variable("OIDC_TOKEN_FILE") != ""
		switch {
		case ofSDK && (!found.file.ofCLI || found.steps[0].blank()):
			return inVariables, nil
		case len(found.steps) == 0:
		case ofSDK && !found.startsAs(inVariables):
			return found, ambiguousLogin("the aliyun CLI would use its current " + found.label + ", and Alibaba's SDK the " + inVariables.label)
		case !found.file.ofCLI && (!found.startsAs(inVariables) || found.steps[0].RoleARN != inVariables.steps[0].RoleARN):
			return found, ambiguousLogin("the aliyun CLI would use the " + inVariables.label + ", and Alibaba's SDK " + found.label + " in " + found.file.path)
		}
	}
	switch {
	case err != nil:
		return found, found.failure("%v", err)
	case len(found.steps) > 0:
		return found, nil
	case o.InstanceRole:
		role := profile{Mode: modeInstance, InstanceRole: o.variable("ECS_METADATA")}
		return o.namelessLogin("instance role", role, "attach a RAM role to this ECS instance"), nil
	case o.variable("CREDENTIALS_URI") != "":
		service := profile{Mode: modeURI, URI: o.variable("CREDENTIALS_URI")}
		return o.namelessLogin("credentials URI", service, "check ALIBABA_CLOUD_CREDENTIALS_URI"), nil
	case set:
		return inVariables, nil
	}
	return found, &backend.Error{
		Kind: backend.KindLogin, Message: "no Alibaba Cloud credentials were found", Command: found.command,
		Remedy: "run `aliyun configure`, or set ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET",
	}
}

func (l login) startsAs(other login) bool {
	origin := l.steps[0].origin()
	return origin != "" && origin == other.steps[0].origin()
}

func ambiguousLogin(message string) error {
	return backend.Errorf(backend.KindLogin, "%s", message).
		WithRemedy("give the source a profile, or choose with ALIBABA_CLOUD_PROFILE=NAME or, for the variables, ALIBABA_CLOUD_IGNORE_PROFILE=TRUE")
}

// currentFault is why the CLI could not follow its current profile. A file
// that is absent, or has never held a profile, has none to follow.
func (o Options) currentFault() error {
	if o.ignoresProfiles() || o.flag("CLI_PROFILE_DISABLED") {
		return nil
	}
	file, err := readCLIConfig(o.cliPath())
	if err != nil {
		return err
	}
	if entry, ok := file.find(cmp.Or(file.Current, "default")); ok {
		_, err = file.chain(entry)
	} else if file.Current != "" && (file.Current != "default" || len(file.Profiles) > 0) {
		err = fmt.Errorf("its current profile %q is not in %s", file.Current, file.path)
	}
	return err
}

func (o Options) cliPath() string { return cmp.Or(o.CredentialsFile, inHome(".aliyun", "config.json")) }

const mendVariables = "set ALIBABA_CLOUD_ACCESS_KEY_ID and ALIBABA_CLOUD_ACCESS_KEY_SECRET (and ALIBABA_CLOUD_SECURITY_TOKEN for temporary keys), then start again"

func (o Options) namelessLogin(label string, step profile, remedy string) login {
	return login{label: label, region: o.filled(profile{}).Region, steps: []profile{step}, remedy: remedy}
}

func (o Options) variableLogin() (login, bool) {
	step := o.filled(profile{SessionName: o.variable("ROLE_SESSION_NAME"), STSRegion: cleanRegion(o.variable("STS_REGION"))})
	if step.KeyID == "" && step.Secret == "" {
		step.Mode = modeOIDC
		return o.namelessLogin("OIDC role", step,
			"check ALIBABA_CLOUD_OIDC_TOKEN_FILE, ALIBABA_CLOUD_OIDC_PROVIDER_ARN and ALIBABA_CLOUD_ROLE_ARN"), step.OIDCTokenFile != ""
	}
	step = step.withMode()
	if step.Mode == modeRole {
		return o.namelessLogin("environment keys as "+step.RoleARN, step, mendVariables), true
	}
	return o.namelessLogin("environment keys", profile{Mode: modeKeys, KeyID: step.KeyID, Secret: step.Secret, Token: step.Token, keysLent: true}, mendVariables), true
}

// profileFiles returns the files in order of precedence, as far as they can be read.
func (o Options) profileFiles() ([]profileFile, error) {
	var files []profileFile
	if o.Profile == "" && o.ignoresProfiles() {
		return nil, nil
	}
	if !o.flag("CLI_PROFILE_DISABLED") {
		config, err := readCLIConfig(o.cliPath())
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
	name = o.namedProfile()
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

func (o Options) followProfile(found login, file profileFile, entry profile) (_ login, err error) {
	filled := o.filled(entry)
	found.file, found.region = file, filled.Region
	if file.ofCLI {
		if filled.RoleARN != entry.RoleARN && slices.Contains([]string{modeRole, modeChained, modeOIDC}, filled.withMode().Mode) {
			found.label += " as " + filled.RoleARN
		}
		entry = filled
	}
	found.steps, err = file.chain(entry)
	if err != nil {
		return found, err
	}
	// What expires is the profile at the start of the chain.
	first := found.steps[0]
	found.command, found.remedy = nil, fmt.Sprintf("renew or correct profile %s in %s", first.Name, file.path)
	switch {
	case first.keysLent && first.origin() == first.KeyID:
		found.label, found.remedy = found.label+" with environment keys", mendVariables
	case file.ofCLI && o.CredentialsFile == "":
		found.command = []string{"aliyun", "configure", "--profile", first.Name}
		if first.Mode == modeProcess {
			found.command = anyCLICall(first.Name)
		}
		found.remedy = "run `" + shellquote.Join(found.command...) + "`"
	}
	return found, nil
}

// anyCLICall has the CLI sign in as a profile, which lets its program prompt and renews its session.
func anyCLICall(name string) []string {
	return []string{"aliyun", "sts", "GetCallerIdentity", "--profile", name}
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
			if !entry.blank() && entry.Name != "" && entry.withMode().Mode != modeInstance {
				names = append(names, entry.Name)
			}
		}
	}
	first, _ := local.profileName(files)
	usual, err := local.findLogin()
	listed := err == nil && usual.file.path != "" && slices.Contains(names, first)
	// Variables without a prefix may be another cloud's.
	set := local.anySpelling("ACCESS_KEY_ID")+local.anySpelling("ACCESS_KEY_SECRET")+local.anySpelling("OIDC_TOKEN_FILE") != ""
	// A broken file is listed too, so that its source can say what is wrong.
	if set && !listed || len(names) == 0 && (unreadable != nil || local.variable("CREDENTIALS_URI") != "") {
		add("")
	}
	if slices.Contains(names, first) {
		add(first)
	}
	for _, name := range names {
		add(name)
	}
	return logins
}
