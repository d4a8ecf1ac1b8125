//go:build unix

package ack

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/term"

	"pooldeck/backend"
	acksim "pooldeck/backend/providers/ack/sim"
	"pooldeck/backend/sim"
)

const (
	otherKeys = `"access_key_id":"OTHER","access_key_secret":"hush"`
	asUser    = acksim.KeyID
	asRole    = "STS."
)

func (f *fixture) setAll(variables string) {
	for pair := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(pair, "=")
		f.Setenv(name, value)
	}
}

func keyVariables(prefix string) string {
	return fmt.Sprintf(" %[1]sACCESS_KEY_ID=%s %[1]sACCESS_KEY_SECRET=%[3]s ", prefix, acksim.KeyID, acksim.KeySecret)
}

// signsAs checks the key that a listing is accepted with.
func (f *fixture) signsAs(key string) {
	f.Helper()
	f.must(f.tryLogin())
	if signed := f.last("DescribeClustersForRegion").Header.Get("Authorization"); !strings.HasPrefix(signed, "acs "+key) {
		f.Errorf("signed as %s, want %s", signed, key)
	}
}

func TestWhoSigns(t *testing.T) {
	const others = " ALIBABA_CLOUD_ACCESS_KEY_ID=OTHER ALIBABA_CLOUD_ACCESS_KEY_SECRET=hush ALIBABA_CLOUD_SECURITY_TOKEN=hush "
	for name, c := range map[string]struct{ current, variables, signer, label string }{
		"ALIBABACLOUD_PROFILE":          {otherKeys, "ALIBABACLOUD_PROFILE=dev ALIBABA_CLOUD_PROFILE=p", asUser, "profile dev"},
		"ALIBABA_CLOUD_PROFILE":         {otherKeys, "ALIBABA_CLOUD_PROFILE=dev ALICLOUD_PROFILE=p", asUser, "profile dev"},
		"ALICLOUD_PROFILE":              {otherKeys, "ALICLOUD_PROFILE=dev", asUser, "profile dev"},
		"a named profile and keys":      {otherKeys, "ALIBABA_CLOUD_PROFILE=dev" + others, asUser, "profile dev"},
		"a profile and the CLI's keys":  {goodKeys, "ALICLOUD_ACCESS_KEY_ID=OTHER ALICLOUD_ACCESS_KEY_SECRET=hush", asUser, "profile p"},
		"profiles ignored":              {otherKeys, "ALIBABA_CLOUD_IGNORE_PROFILE=TRUE ALICLOUD_PROFILE=p" + keyVariables("ALIBABA_CLOUD_"), asUser, "environment keys"},
		"ignored, other spellings":      {otherKeys, "ALIBABACLOUD_IGNORE_PROFILE=TRUE" + keyVariables(""), asUser, "environment keys"},
		"keys and a role in variables":  {otherKeys, "ALIBABACLOUD_IGNORE_PROFILE=TRUE ALIBABA_CLOUD_ROLE_ARN=acs:ram::1:role/ops" + keyVariables("ALIBABA_CLOUD_"), asRole, "environment keys as acs:ram::1:role/ops"},
		"a blank profile":               {`"mode":"AK"`, keyVariables("ALIBABA_CLOUD_"), asUser, "profile p with environment keys"},
		"a role without keys":           {`"mode":"RamRoleArn",` + opsRole, keyVariables("ALIBABACLOUD_"), asRole, "profile p with environment keys"},
		"a role on the variables' keys": {`"mode":"RamRoleArn",` + opsRole + "," + goodKeys, keyVariables("ALIBABA_CLOUD_"), asRole, "profile p"},
		"no mode, keys and a role":      {opsRole + "," + goodKeys, "", asRole, "profile p"},
		"no mode, and a role variable":  {goodKeys, "ALIBABACLOUD_ROLE_ARN=acs:ram::1:role/ops", asRole, "profile p as acs:ram::1:role/ops"},
		"a role left over":              {`"mode":"AK",` + opsRole + "," + goodKeys, "", asUser, "profile p"},
	} {
		atHome(t, name, func(f *fixture) {
			f.saveProfiles(`"name":"p",`+c.current, `"name":"dev",`+goodKeys)
			f.setAll(c.variables)
			before := f.Login()
			f.signsAs(c.signer)
			f.equal([]any{before.Label, f.Login()}, []any{c.label, before})
		})
	}
}

func TestKeysAndACurrentProfileThatDisagreeAreRefused(t *testing.T) {
	for _, current := range []string{otherKeys, `"mode":"External","process_command":"false"`} {
		atHome(t, "neither is chosen", func(f *fixture) {
			f.saveProfiles(`"name":"p",` + current)
			f.setKeys(acksim.KeySecret)
			f.fails(f.tryLogin(), backend.KindLogin, "profile p", "environment keys", "ALIBABA_CLOUD_IGNORE_PROFILE=TRUE")
			f.equal([]any{len(f.requests), Logins()}, []any{0, []Options{{}, {Profile: "p"}}})
		})
	}
}

func TestVariablesOnlyFillBlanks(t *testing.T) {
	atHome(t, "region", func(f *fixture) {
		f.saveProfiles(`"name":"p","region_id":"cn-beijing",`+goodKeys, `"name":"q",`+goodKeys)
		f.setAll("ALICLOUD_REGION_ID=cn-shanghai REGION=eu-west-1")
		f.equal(Logins(), []Options{{Profile: "p", Regions: []string{"cn-beijing"}}, {Profile: "q", Regions: []string{"cn-shanghai"}}})
	})
	atHome(t, "temporary keys of two accounts", func(f *fixture) {
		f.saveProfiles(`"name":"p"`)
		f.setAll("ALICLOUD_ACCESS_KEY_ID=STS.a ALICLOUD_ACCESS_KEY_SECRET=hush ALICLOUD_SECURITY_TOKEN=hush")
		first := f.Login().Fingerprint
		f.setAll("ALICLOUD_ACCESS_KEY_ID=STS.b")
		f.equal(f.Login().Fingerprint == first, false)
	})
	atHome(t, "bare names make no source", func(f *fixture) {
		f.setAll(keyVariables(""))
		f.equal(len(Logins()), 0)
	})
}

func TestModesAreInferredAsByTheCLI(t *testing.T) {
	for want, given := range map[string]profile{
		modeToken:    {KeyID: "k", Secret: "s", Token: "t", RoleARN: "r"},
		modeRole:     {KeyID: "k", Secret: "s", RoleARN: "r", Process: "p"},
		modeKeys:     {KeyID: "k", Secret: "s", InstanceRole: "i"},
		"rsakeypair": {PrivateKey: "k", InstanceRole: "i"},
		modeInstance: {InstanceRole: "i", Process: "p"},
		modeProcess:  {Process: "p", SSOAddress: "a"},
		modeOIDC:     {OIDCProvider: "p", OIDCTokenFile: "f", RoleARN: "r", SSOAddress: "a"},
		modeSSO:      {SSOAddress: "a", RoleARN: "r"},
	} {
		if got := given.withMode().Mode; got != want {
			t.Errorf("%+v is %s, want %s", given, got, want)
		}
	}
}

func (f *fixture) saveExternal(printed string) {
	f.saveProfiles(`"name":"p","mode":"External","process_command":"cat '`+f.save("my keys", "{"+printed+"}")+`'"`, `"name":"base",`+goodKeys)
}

func TestExternalIsFollowedByWhatItPrints(t *testing.T) {
	for printed, signer := range map[string]string{
		goodKeys: asUser,
		`"mode":"RamRoleArn",` + opsRole + "," + goodKeys:                 asRole,
		opsRole + "," + goodKeys:                                          asRole,
		`"mode":"ChainableRamRoleArn","source_profile":"base",` + opsRole: asRole,
	} {
		atHome(t, "prints", func(f *fixture) {
			f.saveExternal(printed)
			f.signsAs(signer)
		})
	}
	atHome(t, "itself", func(f *fixture) {
		f.saveExternal(`"mode":"External","process_command":"cat '` + inHome("my keys") + `'"`)
		f.fails(f.tryLogin(), backend.KindLogin, "in a circle")
	})
	atHome(t, "splitting", func(f *fixture) {
		for system, want := range map[string][]string{"linux": {`C:\My Tools\k.exe`, "a b", `c\d`, "ef"}, "windows": {`C:\My Tools\k.exe`, "a b", `c\d`, `e\f`}} {
			words, err := splitCommand(`"C:\My Tools\k.exe"  'a b' 'c\d' e\f`, system)
			f.must(err)
			f.equal(words, want)
		}
	})
}

func TestOnlyWhatExternalPrintsDecidesWhoSigns(t *testing.T) {
	for _, printed := range []string{`"error":"vault is sealed"`, `"AccessKeyId":"NEW","AccessKeySecret":"hush"`, `"mode":"AK"`} {
		atHome(t, "no keys", func(f *fixture) {
			f.saveExternal(printed)
			f.setAll("ALIBABA_CLOUD_PROFILE=p" + keyVariables("ALIBABA_CLOUD_"))
			f.fails(f.tryLogin(), backend.KindLogin, "printed no access_key_id")
			f.equal(len(f.requests), 0)
		})
	}
	atHome(t, "keys, and a role in a variable", func(f *fixture) {
		f.saveExternal(goodKeys)
		f.setAll("ALIBABA_CLOUD_ROLE_ARN=acs:ram::1:role/ops")
		f.signsAs(asUser)
	})
}

func TestExternalGetsOnlyATerminalThatIsLent(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil || !term.IsTerminal(int(terminal.Fd())) {
		t.Skip("there is no terminal to lend")
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	stdin, stderr := os.Stdin, os.Stderr
	defer func() { os.Stdin, os.Stderr, _, _ = stdin, stderr, terminal.Close(), file.Close() }()
	for _, c := range []struct {
		ours *os.File
		lent bool
		want string
	}{{terminal, true, "in\nerr\n"}, {terminal, false, ""}, {file, true, ""}} {
		atHome(t, "lending", func(f *fixture) {
			os.Stdin, os.Stderr = c.ours, c.ours
			script := f.save("ask", `{ test -t 0 && echo in; test -t 2 || test -f /dev/fd/2 && echo err; } >~/got; echo '{`+goodKeys+`}'`)
			f.saveProfiles(`"name":"p","mode":"External","process_command":"sh '` + script + `'"`)
			f.provider = New(backend.Connection{Endpoint: endpoint, Transport: sim.Direct(f), LendsTerminal: c.lent}, Options{Regions: []string{"cn-hangzhou"}}).(*provider)
			f.signsAs(asUser)
			got, err := os.ReadFile(inHome("got"))
			f.must(err)
			f.equal(string(got), c.want)
		})
	}
}

func TestABrokenCurrentProfileIsNotPassedOverForVariables(t *testing.T) {
	for reason, file := range map[string]string{
		"not a valid aliyun CLI config": `{"current":"p","profiles":[{"name":"p",` + otherKeys,
		`current profile "gone"`:        `{"current":"gone","profiles":[{"name":"p",` + otherKeys + `}]}`,
		`source_profile "gone"`:         `{"current":"p","profiles":[{"name":"p","mode":"ChainableRamRoleArn","source_profile":"gone"}]}`,
	} {
		atHome(t, reason, func(f *fixture) {
			f.save(cliFile, file)
			f.setKeys(acksim.KeySecret)
			err := f.tryLogin()
			f.fails(err, backend.KindLogin, reason, "ALIBABA_CLOUD_IGNORE_PROFILE=TRUE")
			f.hides(err.Error(), "hush")
			f.equal(len(f.requests), 0)
			f.setAll("ALIBABA_CLOUD_IGNORE_PROFILE=TRUE")
			f.signsAs(asUser)
		})
	}
	for _, file := range []string{`{}`, `{"current":"","profiles":[]}`, `{"current":"default","profiles":[]}`} {
		atHome(t, "no profiles", func(f *fixture) {
			f.save(cliFile, file)
			f.save(".alibabacloud/credentials", "[broken")
			f.setKeys(acksim.KeySecret)
			f.signsAs(asUser)
		})
	}
}

func TestTheCLIsKeysAndTheSDKsFileMustAgree(t *testing.T) {
	atHome(t, "default", func(f *fixture) {
		save := func(id string) {
			f.save(".alibabacloud/credentials", "[default]\ntype = access_key\naccess_key_id = "+id+"\naccess_key_secret = "+acksim.KeySecret)
		}
		save("OTHER")
		f.setAll(keyVariables("ALICLOUD_"))
		f.fails(f.tryLogin(), backend.KindLogin, "environment keys", ".alibabacloud/credentials", "ALIBABA_CLOUD_IGNORE_PROFILE=TRUE")
		f.equal(len(f.requests), 0)
		save(acksim.KeyID)
		f.signsAs(asUser)
	})
}

func TestTheOffSwitchForbidsProgramsAndURIs(t *testing.T) {
	for value, mode := range map[string]string{"1": "External", "true": "CredentialsURI"} {
		atHome(t, mode, func(f *fixture) {
			f.saveProfiles(`"name":"p","mode":"` + mode + `","process_command":"touch ` + inHome("ran") + `","credentials_uri":"` + endpoint + `"`)
			f.Setenv(offSwitch, value)
			f.fails(f.tryLogin(), backend.KindLogin, offSwitch)
			f.equal([]any{len(f.requests), os.IsNotExist(os.Remove(inHome("ran")))}, []any{0, true})
		})
	}
}

func TestTheHostOfSTS(t *testing.T) {
	for want, c := range map[string]struct{ fields, variable string }{
		"https://own.test":                    {`"sts_endpoint":"own.test","sts_region":"cn-beijing",`, "https://variable.test"},
		"https://variable.test":               {`"sts_region":"cn-beijing",`, "https://variable.test"},
		"https://sts.cn-beijing.aliyuncs.com": {`"sts_region":"cn-beijing",`, ""},
		"https://sts.aliyuncs.com":            {},
	} {
		atHome(t, want, func(f *fixture) {
			f.saveProfiles(`"name":"p",` + c.fields + opsRole + "," + goodKeys)
			f.Setenv("ALIBABA_CLOUD_STS_ENDPOINT", c.variable)
			f.connect("", Options{})
			f.signsAs(asRole)
			f.equal(f.last("AssumeRole").URL.Scheme+"://"+f.last("AssumeRole").URL.Host, want)
		})
	}
}

func TestASignInOutlastsItsKeys(t *testing.T) {
	for address, fields := range map[string]string{
		"https://signin.test/cloud-credentials": `"mode":"CloudSSO","cloud_sso_sign_in_url":"https://signin.test/corp/login","cloud_sso_account_id":"1",` +
			`"cloud_sso_access_config":"ac-1","access_token":%q,"cloud_sso_access_token_expire":%d,`,
		"https://oauth.alibabacloud.com/v1/exchange": `"mode":"OAuth","oauth_site_type":"INTL","oauth_access_token":%q,"oauth_access_token_expire":%d,`,
	} {
		save := func(f *fixture, token string) {
			f.saveProfiles(`"name":"p","sts_expiration":1,` + fmt.Sprintf(fields, token, time.Now().Add(90*time.Minute).Unix()) + otherKeys)
		}
		atHome(t, address, func(f *fixture) {
			save(f, "revoked-token")
			f.connect("", Options{})
			err := f.tryLogin()
			f.fails(err, backend.KindLogin, "refused", "aliyun configure")
			f.hides(err.Error(), "revoked-token")
			save(f, acksim.SignInToken)
			for range 2 {
				f.signsAs(asRole)
				time.Sleep(70 * time.Minute)
			}
			f.equal(f.requests[0].URL.String(), address)
			f.fails(f.tryLogin(), backend.KindLogin, "session has expired")
		})
	}
}

func TestTheCLIUsesItsOwnRefreshToken(t *testing.T) {
	atHome(t, "OAuth", func(f *fixture) {
		const oauth = `"name":"p","mode":"OAuth","oauth_site_type":"CN","oauth_refresh_token":"hush","sts_expiration":%d,%s`
		f.saveProfiles(fmt.Sprintf(oauth, time.Now().Add(time.Hour).Unix(), goodKeys))
		f.must(os.Rename(inHome(cliFile), inHome("renewed")))
		f.saveProfiles(fmt.Sprintf(oauth, 1, otherKeys))
		cli := f.save("bin/aliyun", "#!/bin/sh\n[ \"$*\" = 'sts GetCallerIdentity --profile p' ] && cp ~/renewed ~/"+cliFile)
		f.must(os.Chmod(cli, 0o700))
		f.Setenv("PATH", filepath.Dir(cli)+":"+os.Getenv("PATH"))
		f.fails(f.tryLogin(), backend.KindLogin, "session has expired") // the CLI would not keep to the endpoint
		f.connect("", Options{})
		f.signsAs(asUser)
	})
}
