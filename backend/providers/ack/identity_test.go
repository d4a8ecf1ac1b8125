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

func (b *bed) setAll(variables string) {
	for pair := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(pair, "=")
		b.Setenv(name, value)
	}
}

func keyVariables(prefix string) string {
	return fmt.Sprintf(" %[1]sACCESS_KEY_ID=%s %[1]sACCESS_KEY_SECRET=%[3]s ", prefix, acksim.KeyID, acksim.KeySecret)
}

// signsAs checks the key that a listing is accepted with.
func (b *bed) signsAs(key string) {
	b.Helper()
	b.must(b.tryLogin())
	if signed := b.last("DescribeClustersForRegion").Header.Get("Authorization"); !strings.HasPrefix(signed, "acs "+key) {
		b.Errorf("signed as %s, want %s", signed, key)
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
		atHome(t, name, func(b *bed) {
			b.saveProfiles(`"name":"p",`+c.current, `"name":"dev",`+goodKeys)
			b.setAll(c.variables)
			before := b.Login()
			b.signsAs(c.signer)
			b.equal([]any{before.Label, b.Login()}, []any{c.label, before})
		})
	}
}

func TestKeysAndACurrentProfileThatDisagreeAreRefused(t *testing.T) {
	for _, current := range []string{otherKeys, `"mode":"External","process_command":"false"`} {
		atHome(t, "neither is chosen", func(b *bed) {
			b.saveProfiles(`"name":"p",` + current)
			b.setKeys(acksim.KeySecret)
			b.fails(b.tryLogin(), backend.KindLogin, "profile p", "environment keys", "ALIBABA_CLOUD_IGNORE_PROFILE=TRUE")
			b.equal([]any{len(b.requests), Logins()}, []any{0, []Options{{}, {Profile: "p"}}})
		})
	}
}

func TestVariablesOnlyFillBlanks(t *testing.T) {
	atHome(t, "region", func(b *bed) {
		b.saveProfiles(`"name":"p","region_id":"cn-beijing",`+goodKeys, `"name":"q",`+goodKeys)
		b.setAll("ALICLOUD_REGION_ID=cn-shanghai REGION=eu-west-1")
		b.equal(Logins(), []Options{{Profile: "p", Regions: []string{"cn-beijing"}}, {Profile: "q", Regions: []string{"cn-shanghai"}}})
	})
	atHome(t, "temporary keys of two accounts", func(b *bed) {
		b.saveProfiles(`"name":"p"`)
		b.setAll("ALICLOUD_ACCESS_KEY_ID=STS.a ALICLOUD_ACCESS_KEY_SECRET=hush ALICLOUD_SECURITY_TOKEN=hush")
		first := b.Login().Fingerprint
		b.setAll("ALICLOUD_ACCESS_KEY_ID=STS.b")
		b.equal(b.Login().Fingerprint == first, false)
	})
	atHome(t, "bare names make no source", func(b *bed) {
		b.setAll(keyVariables(""))
		b.equal(len(Logins()), 0)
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

func (b *bed) saveExternal(printed string) {
	b.saveProfiles(`"name":"p","mode":"External","process_command":"cat '`+b.save("my keys", "{"+printed+"}")+`'"`, `"name":"base",`+goodKeys)
}

func TestExternalIsFollowedByWhatItPrints(t *testing.T) {
	for printed, signer := range map[string]string{
		goodKeys: asUser,
		`"mode":"RamRoleArn",` + opsRole + "," + goodKeys:                 asRole,
		opsRole + "," + goodKeys:                                          asRole,
		`"mode":"ChainableRamRoleArn","source_profile":"base",` + opsRole: asRole,
	} {
		atHome(t, "prints", func(b *bed) {
			b.saveExternal(printed)
			b.signsAs(signer)
		})
	}
	atHome(t, "itself", func(b *bed) {
		b.saveExternal(`"mode":"External","process_command":"cat '` + inHome("my keys") + `'"`)
		b.fails(b.tryLogin(), backend.KindLogin, "in a circle")
	})
	atHome(t, "splitting", func(b *bed) {
		for system, want := range map[string][]string{"linux": {`C:\My Tools\k.exe`, "a b", `c\d`, "ef"}, "windows": {`C:\My Tools\k.exe`, "a b", `c\d`, `e\f`}} {
			words, err := splitCommand(`"C:\My Tools\k.exe"  'a b' 'c\d' e\f`, system)
			b.must(err)
			b.equal(words, want)
		}
	})
}

func TestOnlyWhatExternalPrintsDecidesWhoSigns(t *testing.T) {
	for _, printed := range []string{`"error":"vault is sealed"`, `"AccessKeyId":"NEW","AccessKeySecret":"hush"`, `"mode":"AK"`} {
		atHome(t, "no keys", func(b *bed) {
			b.saveExternal(printed)
			b.setAll("ALIBABA_CLOUD_PROFILE=p" + keyVariables("ALIBABA_CLOUD_"))
			b.fails(b.tryLogin(), backend.KindLogin, "printed no access_key_id")
			b.equal(len(b.requests), 0)
		})
	}
	atHome(t, "keys, and a role in a variable", func(b *bed) {
		b.saveExternal(goodKeys)
		b.setAll("ALIBABA_CLOUD_ROLE_ARN=acs:ram::1:role/ops")
		b.signsAs(asUser)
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
		atHome(t, "lending", func(b *bed) {
			os.Stdin, os.Stderr = c.ours, c.ours
			script := b.save("ask", `{ test -t 0 && echo in; test -t 2 || test -f /dev/fd/2 && echo err; } >~/got; echo '{`+goodKeys+`}'`)
			b.saveProfiles(`"name":"p","mode":"External","process_command":"sh '` + script + `'"`)
			b.provider = New(backend.Connection{Endpoint: endpoint, Transport: sim.Direct(b), LendsTerminal: c.lent}, Options{Regions: []string{"cn-hangzhou"}}).(*provider)
			b.signsAs(asUser)
			got, err := os.ReadFile(inHome("got"))
			b.must(err)
			b.equal(string(got), c.want)
		})
	}
}

func TestABrokenCurrentProfileIsNotPassedOverForVariables(t *testing.T) {
	for reason, file := range map[string]string{
		"not a valid aliyun CLI config": `{"current":"p","profiles":[{"name":"p",` + otherKeys,
		`current profile "gone"`:        `{"current":"gone","profiles":[{"name":"p",` + otherKeys + `}]}`,
		`source_profile "gone"`:         `{"current":"p","profiles":[{"name":"p","mode":"ChainableRamRoleArn","source_profile":"gone"}]}`,
	} {
		atHome(t, reason, func(b *bed) {
			b.save(cliFile, file)
			b.setKeys(acksim.KeySecret)
			err := b.tryLogin()
			b.fails(err, backend.KindLogin, reason, "ALIBABA_CLOUD_IGNORE_PROFILE=TRUE")
			b.hides(err.Error(), "hush")
			b.equal(len(b.requests), 0)
			b.setAll("ALIBABA_CLOUD_IGNORE_PROFILE=TRUE")
			b.signsAs(asUser)
		})
	}
	for _, file := range []string{`{}`, `{"current":"","profiles":[]}`, `{"current":"default","profiles":[]}`} {
		atHome(t, "no profiles", func(b *bed) {
			b.save(cliFile, file)
			b.save(".alibabacloud/credentials", "[broken")
			b.setKeys(acksim.KeySecret)
			b.signsAs(asUser)
		})
	}
}

func TestTheCLIsKeysAndTheSDKsFileMustAgree(t *testing.T) {
	atHome(t, "default", func(b *bed) {
		save := func(id string) {
			b.save(".alibabacloud/credentials", "[default]\ntype = access_key\naccess_key_id = "+id+"\naccess_key_secret = "+acksim.KeySecret)
		}
		save("OTHER")
		b.setAll(keyVariables("ALICLOUD_"))
		b.fails(b.tryLogin(), backend.KindLogin, "environment keys", ".alibabacloud/credentials", "ALIBABA_CLOUD_IGNORE_PROFILE=TRUE")
		b.equal(len(b.requests), 0)
		save(acksim.KeyID)
		b.signsAs(asUser)
	})
}

func TestTheOffSwitchForbidsProgramsAndURIs(t *testing.T) {
	for value, mode := range map[string]string{"1": "External", "true": "CredentialsURI"} {
		atHome(t, mode, func(b *bed) {
			b.saveProfiles(`"name":"p","mode":"` + mode + `","process_command":"touch ` + inHome("ran") + `","credentials_uri":"` + endpoint + `"`)
			b.Setenv(offSwitch, value)
			b.fails(b.tryLogin(), backend.KindLogin, offSwitch)
			b.equal([]any{len(b.requests), os.IsNotExist(os.Remove(inHome("ran")))}, []any{0, true})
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
		atHome(t, want, func(b *bed) {
			b.saveProfiles(`"name":"p",` + c.fields + opsRole + "," + goodKeys)
			b.Setenv("ALIBABA_CLOUD_STS_ENDPOINT", c.variable)
			b.connect("", Options{})
			b.signsAs(asRole)
			b.equal(b.last("AssumeRole").URL.Scheme+"://"+b.last("AssumeRole").URL.Host, want)
		})
	}
}

func TestASignInOutlastsItsKeys(t *testing.T) {
	for address, fields := range map[string]string{
		"https://signin.test/cloud-credentials": `"mode":"CloudSSO","cloud_sso_sign_in_url":"https://signin.test/corp/login","cloud_sso_account_id":"1",` +
			`"cloud_sso_access_config":"ac-1","access_token":%q,"cloud_sso_access_token_expire":%d,`,
		"https://oauth.alibabacloud.com/v1/exchange": `"mode":"OAuth","oauth_site_type":"INTL","oauth_access_token":%q,"oauth_access_token_expire":%d,`,
	} {
		save := func(b *bed, token string) {
			b.saveProfiles(`"name":"p","sts_expiration":1,` + fmt.Sprintf(fields, token, time.Now().Add(90*time.Minute).Unix()) + otherKeys)
		}
		atHome(t, address, func(b *bed) {
			save(b, "revoked-token")
			b.connect("", Options{})
			err := b.tryLogin()
			b.fails(err, backend.KindLogin, "refused", "aliyun configure")
			b.hides(err.Error(), "revoked-token")
			save(b, acksim.SignInToken)
			for range 2 {
				b.signsAs(asRole)
				time.Sleep(70 * time.Minute)
			}
			b.equal(b.requests[0].URL.String(), address)
			b.fails(b.tryLogin(), backend.KindLogin, "session has expired")
		})
	}
}

func TestTheCLIUsesItsOwnRefreshToken(t *testing.T) {
	atHome(t, "OAuth", func(b *bed) {
		const oauth = `"name":"p","mode":"OAuth","oauth_site_type":"CN","oauth_refresh_token":"hush","sts_expiration":%d,%s`
		b.saveProfiles(fmt.Sprintf(oauth, time.Now().Add(time.Hour).Unix(), goodKeys))
		b.must(os.Rename(inHome(cliFile), inHome("renewed")))
		b.saveProfiles(fmt.Sprintf(oauth, 1, otherKeys))
		cli := b.save("bin/aliyun", "#!/bin/sh\n[ \"$*\" = 'sts GetCallerIdentity --profile p' ] && cp ~/renewed ~/"+cliFile)
		b.must(os.Chmod(cli, 0o700))
		b.Setenv("PATH", filepath.Dir(cli)+":"+os.Getenv("PATH"))
		b.fails(b.tryLogin(), backend.KindLogin, "session has expired") // the CLI would not keep to the endpoint
		b.connect("", Options{})
		b.signsAs(asUser)
	})
}
