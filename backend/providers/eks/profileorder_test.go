package eks

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"golang.org/x/term"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

const (
	podRole = " AWS_WEB_IDENTITY_TOKEN_FILE=TOKEN AWS_ROLE_ARN=arn:aws:iam::111122223333:role/pod "
	oldKeys = " AWS_ACCESS_KEY=OLD AWS_SECRET_KEY=hush "
)

func setAll(t *testing.T, variables string) {
	for pair := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(pair, "=")
		if value == "TOKEN" {
			value = writeFile(t, "token", "hush")
		}
		t.Setenv(name, value)
	}
}

func TestVariablesAndProfilesRankAsInTheCLI(t *testing.T) {
	for name, c := range map[string]struct{ config, variables, profile, signers string }{
		"a role over a web identity":   {profiles, podRole + "AWS_PROFILE=role", "", "sts DEFAULT, eks ROLE"},
		"the default profile's too":    {"[default]" + aRole + "source_profile = b\n[profile b]" + keysOf("BASE"), podRole, "", "sts BASE, eks ROLE"},
		"a web identity over keys":     {profiles, podRole + "AWS_PROFILE=default", "", "eks WEB"},
		"a web identity alone":         {"", podRole, "", "eks WEB"},
		"keys over a role":             {profiles, "AWS_ACCESS_KEY_ID=ENV AWS_PROFILE=role", "", "eks ENV"},
		"old names and a profile":      {profiles, oldKeys + "AWS_PROFILE=process", "", "eks PROCESS"},
		"old names and the default":    {profiles, oldKeys, "", "eks DEFAULT"},
		"old names and a web identity": {"", oldKeys + podRole, "", "eks WEB"},
		"old names alone":              {"", oldKeys, "", "eks OLD"},
		"credential_source over keys":  {"[profile p]" + aRole + "credential_source = Environment" + keysOf("OLD"), "AWS_ACCESS_KEY_ID=ENV", "p", "sts ENV, eks ROLE"},
	} {
		t.Run(name, func(t *testing.T) {
			useProfiles(t, c.config, "")
			setAll(t, c.variables)
			var d desk
			equal(t, knock(t, d.provider(Options{Profile: c.profile})), nil)
			equal(t, strings.Join(d.signers, ", "), c.signers)
		})
	}
}

func TestALoginThatFailsIsNotPassedOverForALowerOne(t *testing.T) {
	const container = " AWS_CONTAINER_CREDENTIALS_FULL_URI=" + nowhere
	for name, c := range map[string]struct{ config, variables, want string }{
		"login_session and keys":      {"[default]\nregion = eu-west-1" + aSession + keysOf("OLD"), "", "aws login --profile default"},
		"login_session and a process": {"[default]\nregion = eu-west-1" + aSession + aProcess, "", "aws login --profile default"},
		"a missing source_profile":    {"[default]" + aRole + "source_profile = gone", podRole + container, "gone"},
		"a role without a source":     {"[default]" + aRole, podRole + container, "no credentials to assume it with"},
		"old names for a role":        {"[default]" + aRole + "credential_source = Environment", oldKeys, "AWS_ACCESS_KEY_ID is not set"},
		"old names in a container":    {"", oldKeys + container, "AWS_ACCESS_KEY is set too"},
	} {
		t.Run(name, func(t *testing.T) {
			useProfiles(t, c.config, "")
			setAll(t, c.variables)
			var d desk
			fails(t, knock(t, d.provider(Options{})), backend.KindLogin, c.want)
			equal(t, d.signers, nil)
		})
	}
}

func TestPathsInVariablesAreExpanded(t *testing.T) {
	for _, home := range []string{"~", "$HOME", "${HOME}"} {
		useProfiles(t, "", "")
		for name, text := range map[string]string{"c": "[profile p]" + aRole + "source_profile = p", "$UNSET_NAME": "[p]" + keysOf("BASE")} {
			equal(t, os.WriteFile(filepath.Join(os.Getenv("HOME"), name), []byte(text), 0o600), nil)
		}
		setAll(t, "AWS_CONFIG_FILE="+home+"/c AWS_SHARED_CREDENTIALS_FILE="+home+"/$UNSET_NAME")
		var d desk
		equal(t, knock(t, d.provider(Options{Profile: "p"})), nil)
		equal(t, d.signers, []string{"sts BASE", "eks ROLE"})
	}
}

func TestLoginsKeepABrokenRoleAndListNoProfileTwice(t *testing.T) {
	useFiles(t, "[profile lost]"+aRole+"source_profile = gone\n[profile on-twice]"+aRole+"source_profile = twice\n[profile p]"+aRole+"source_profile = p",
		"[p]"+keysOf("BASE")+"[twice]"+keysOf("A")+keysOf("B"))
	setAll(t, podRole+"AWS_PROFILE=p AWS_REGION=eu-west-1")
	equal(t, Logins(), []Options{{Profile: "lost"}, {Profile: "on-twice"}, {Profile: "p", Regions: []string{"eu-west-1"}}, {Profile: "twice"}})
}

func TestNothingOverrulesTheEndpointOfALogin(t *testing.T) {
	const elsewhere = "http://127.0.0.2:0"
	for name, c := range map[string]struct{ variables, settings string }{
		"one variable":      {"AWS_ENDPOINT_URL=" + elsewhere, ""},
		"each service's":    {"AWS_ENDPOINT_URL_STS=" + elsewhere + " AWS_ENDPOINT_URL_SSO=" + elsewhere + " AWS_ENDPOINT_URL_SSO_OIDC=" + elsewhere, ""},
		"endpoints ignored": {"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true", ""},
		"endpoint_url":      {"", "endpoint_url = " + elsewhere},
		"services":          {"", "services = own\n[services own]\nsts =\n  endpoint_url = " + elsewhere + "\nsso =\n  endpoint_url = " + elsewhere},
	} {
		for source, signers := range map[string]string{"default": "sts DEFAULT, eks ROLE", "process": "sts PROCESS, eks ROLE", "sso": "sts SSO, eks ROLE", "": "eks WEB"} {
			t.Run(name+" "+source, func(t *testing.T) {
				useProfiles(t, profiles+"[profile p]"+aRole+"source_profile = "+source+"\n"+c.settings, "")
				setAll(t, c.variables+podRole)
				if source != "" {
					t.Setenv("AWS_PROFILE", "p")
				}
				// The token has expired, so that it is renewed too.
				cache := must(ssocreds.StandardCachedTokenFilepath("corp"))
				equal(t, os.MkdirAll(filepath.Dir(cache), 0o700), nil)
				equal(t, os.WriteFile(cache, []byte(`{"accessToken":"a","expiresAt":"2000-01-01T00:00:00Z","refreshToken":"r","clientId":"c","clientSecret":"s"}`), 0o600), nil)
				var d desk
				transport := sim.Direct(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
					equal(t, request.URL.Scheme+"://"+request.URL.Host, nowhere)
					d.ServeHTTP(w, request)
				}))
				equal(t, knock(t, New(backend.Connection{Endpoint: nowhere, Transport: transport}, Options{Regions: []string{"eu-west-1"}})), nil)
				equal(t, strings.Join(d.signers, ", "), signers)
			})
		}
	}
}

func TestAProcessGetsTheTerminalOnlyIfItIsLent(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil || !term.IsTerminal(int(terminal.Fd())) {
		t.Skip("there is no terminal to lend")
	}
	stdin, stderr := os.Stdin, os.Stderr
	defer func() { os.Stdin, os.Stderr, _ = stdin, stderr, terminal.Close() }()
	os.Stdin, os.Stderr = terminal, terminal
	useProfiles(t, "[default]"+strings.Replace(aProcess, "echo", "test -t 0 && test -t 2 && echo", 1), "")
	var d desk
	fails(t, knock(t, d.provider(Options{})), backend.KindLogin, "exit status 1")
	conn := backend.Connection{Endpoint: nowhere, Transport: sim.Direct(&d), LendsTerminal: true}
	equal(t, knock(t, New(conn, Options{Regions: []string{"eu-west-1"}})), nil)
	equal(t, d.signers, []string{"eks PROCESS"})
}
