package eks

import (
	"encoding/base64"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

func keysOf(id string) string {
	return "\naws_access_key_id = " + id + "\naws_secret_access_key = hush\n"
}

func useFiles(t *testing.T, config, credentials string) {
	useProfiles(t, config, "")
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", writeFile(t, "credentials", credentials))
}

const (
	aRole    = "\nrole_arn = arn:aws:iam::111122223333:role/oncall\n"
	anSSO    = "\nsso_session = my corp\nsso_account_id = 111122223333\nsso_role_name = oncall\n[sso-session 'my corp']\nsso_start_url = http://127.0.0.1:0/start\nsso_region = eu-west-1\n"
	aSession = "\nlogin_session = arn:aws:iam::111122223333:user/me\n"
	aProcess = "\ncredential_process = echo '{\"Version\":1,\"AccessKeyId\":\"PROCESS\",\"SecretAccessKey\":\"hush\"}'\n"
)

func TestFilesMeanWhatTheyDoToTheCLI(t *testing.T) {
	for name, c := range map[string]struct{ config, credentials, profile, signers string }{
		"text after the next heading":    {"[profile prod]" + keysOf("PROD") + "[profile dev] (old)" + keysOf("DEV"), "", "prod", "eks PROD"},
		"text after its own":             {"[profile prod]" + keysOf("PROD") + "[profile dev] (old)" + keysOf("DEV"), "", "dev", "eks DEV"},
		"text in the credentials file":   {"", "[prod]" + keysOf("PROD") + "[dev] old: do not use" + keysOf("DEV"), "prod", "eks PROD"},
		"a role under the next":          {"[profile prod]\n[profile dev]x" + aRole + "source_profile = prod", "[prod]" + keysOf("PROD"), "prod", "eks PROD"},
		"a # in the next name":           {"", "[prod]" + keysOf("PROD") + "[dev#2]" + keysOf("DEV"), "prod", "eks PROD"},
		"a comment with brackets":        {"[profile prod] # see [dev]" + keysOf("PROD"), "", "prod", "eks PROD"},
		"double quotes":                  {`[profile "my prod"]` + keysOf("PROD"), "", "my prod", "eks PROD"},
		"no quotes":                      {`[profile my prod]` + keysOf("PROD"), "", "my prod", "eks PROD"},
		"asked for with its quotes":      {`[profile "my prod"]` + keysOf("PROD"), "", `"my prod"`, "eks PROD"},
		"a quote within":                 {`[profile 'Jo'"'"'s prod']` + keysOf("PROD"), "", "Jo's prod", "eks PROD"},
		"a quoted role over its keys":    {"[profile 'my prod']" + aRole + "source_profile = my prod", "[my prod]" + keysOf("BASE"), "my prod", "sts BASE, eks ROLE"},
		"a quoted source_profile":        {"[profile prod]" + aRole + "source_profile = my base\n[profile 'my base']" + keysOf("BASE"), "", "prod", "sts BASE, eks ROLE"},
		"a quoted sso-session":           {"[profile prod]" + anSSO, "", "prod", "eks SSO"},
		"SSO and old keys":               {"[profile prod]" + anSSO, "[prod]" + keysOf("OLD"), "prod", "eks SSO"},
		"a process and config keys":      {"[profile prod]" + keysOf("OLD") + aProcess, "", "prod", "eks PROCESS"},
		"a process and saved keys":       {"[profile prod]" + aProcess, "[prod]" + keysOf("PROD"), "prod", "eks PROD"},
		"a source with keys and a role":  {"[profile prod]" + aRole + "source_profile = mid\n[profile mid]" + aRole + "source_profile = mid", "[mid]" + keysOf("MID"), "prod", "sts MID, eks ROLE"},
		"a source with keys and more":    {"[profile prod]" + aRole + "source_profile = mid\n[profile mid]" + aRole + "credential_source = Environment", "[mid]" + keysOf("MID"), "prod", "sts MID, eks ROLE"},
		"login_session and saved keys":   {"[profile prod]" + aSession, "[prod]" + keysOf("PROD"), "prod", "eks PROD"},
		"a continued line":               {"[profile prod]" + keysOf("PROD") + "[profile dev]\ncredential_process = helper\n  --pick items[0]\n\n  [ -f", "", "prod", "eks PROD"},
		"a continued line with brackets": {"[profile prod]\nnote = see\n  [dev] too" + keysOf("PROD"), "", "prod", "eks PROD"},
		"the same keys twice":            {"[profile prod]" + keysOf("OLD") + keysOf("OLD") + aProcess, "", "prod", "eks PROCESS"},
		"[DEFAULT] overruled":            {"[DEFAULT]\nregion = eu-west-1", "[DEFAULT]" + keysOf("ALL") + "[prod]" + keysOf("PROD"), "prod", "eks PROD"},
		"two spellings":                  {"[profile default]" + keysOf("FIRST") + "[default]" + keysOf("LAST"), "", "", "eks LAST"},
		"another profile's fault":        {"", "[prod]" + keysOf("PROD") + "[dev]" + keysOf("A") + keysOf("B"), "prod", "eks PROD"},
		"as Windows saves it":            {strings.ReplaceAll("\ufeff[profile prod]"+aRole+"source_profile = prod", "\n", "\r\n"), "[prod]" + keysOf("BASE"), "prod", "sts BASE, eks ROLE"},
		"larger than a pipe":             {strings.Repeat("# a note\n", 1<<15) + "[profile 'prod']" + keysOf("PROD"), "", "prod", "eks PROD"},
	} {
		t.Run(name, func(t *testing.T) {
			useFiles(t, c.config, c.credentials)
			cache := must(ssocreds.StandardCachedTokenFilepath("my corp"))
			equal(t, os.MkdirAll(filepath.Dir(cache), 0o700), nil)
			equal(t, os.WriteFile(cache, []byte(`{"accessToken":"hush","expiresAt":"2100-01-01T00:00:00Z"}`), 0o600), nil)
			var d desk
			equal(t, knock(t, d.provider(Options{Profile: c.profile})), nil)
			equal(t, strings.Join(d.signers, ", "), c.signers)
		})
	}
}

func TestAFileThatLeavesTheIdentityInDoubtIsRefused(t *testing.T) {
	for want, c := range map[string]struct{ credentials, profile string }{
		"sets aws_access_key_id again, after line 2": {"[prod]" + keysOf("PROD") + "#[dev]" + keysOf("DEV"), "prod"},
		"line 5 of":                     {"[prod]" + keysOf("PROD") + "[prod]" + keysOf("DEV"), "role"},
		"lacks a bracket":               {"[prod]" + keysOf("PROD") + "[dev" + aRole, "prod"},
		"line 4 of":                     {"[prod]" + keysOf("PROD") + "dev]" + aRole, "prod"},
		"sets source_profile again":     {"[prod]" + keysOf("PROD") + "[nonprod]" + keysOf("DEV") + "[p]" + aRole + "source_profile = nonprod\nsource_profile = prod", "p"},
		"sets role_arn again":           {"[prod]" + keysOf("PROD") + aRole + "role_arn =", "prod"},
		"sets role_arn under [DEFAULT]": {"[DEFAULT]" + aRole + "source_profile = prod\n[prod]" + keysOf("PROD"), "prod"},
		"line 3 of":                     {"  [prod]\n  region = eu-west-1\n  dev]" + keysOf("DEV"), "prod"},
		"has # or ;":                    {"[a#b]" + keysOf("PROD"), "a#b"},
	} {
		useFiles(t, "[profile role]"+aRole+"source_profile = prod", c.credentials)
		var d desk
		err := knock(t, d.provider(Options{Profile: c.profile}))
		fails(t, err, backend.KindLogin, want, os.Getenv("AWS_SHARED_CREDENTIALS_FILE"))
		lacks(t, err, "hush")
		equal(t, d.signers, nil)
	}
}

func TestLoginsHaveTheCLIsNames(t *testing.T) {
	useFiles(t, "[profile 'my prod'] (main)\nregion = eu-west-1\n[profile 'my sso']\nregion = us-east-1"+anSSO,
		"[my prod]"+keysOf("PROD")+"[twice]"+keysOf("A")+keysOf("B"))
	equal(t, Logins(), []Options{{Profile: "my prod", Regions: []string{"eu-west-1"}}, {Profile: "my sso", Regions: []string{"us-east-1"}}, {Profile: "twice"}})
	fails(t, knock(t, new(desk).provider(Options{Profile: "my sso"})), backend.KindLogin, "`aws sso login --profile 'my sso'`")
}

func TestSTSIsAskedInTheSourcesPartition(t *testing.T) {
	useProfiles(t, profiles, "")
	for region, host := range map[string]string{"cn-north-1": "sts.cn-north-1.amazonaws.com.cn", "us-gov-west-1": "sts.us-gov-west-1.amazonaws.com"} {
		for profile, usual := range map[string]string{"role": "", "role-on-process": "us-east-1"} {
			t.Setenv("AWS_REGION", usual)
			var hosts []string
			transport := sim.Direct(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
				hosts = append(hosts, request.URL.Host)
				new(desk).ServeHTTP(w, request)
			}))
			provider := New(backend.Connection{Transport: transport}, Options{Profile: profile, Regions: []string{region}})
			token := must(provider.(amazon).token(t.Context(), region, "shop"))
			equal(t, hosts, []string{host})
			holds(t, string(must(base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token, "k8s-aws-v1.")))), "https://"+host+"/")
		}
	}
}
