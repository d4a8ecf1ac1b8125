//go:build unix

package kubeauth

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pooldeck/backend"
)

const server = "https://shop.test"

func save(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func withUser(user string) string {
	return `{clusters: [{name: c, cluster: {server: " shop.test "}}], contexts: [{name: shop, context: {cluster: c, user: u}}], users: [{name: u, user: ` + user + `}]}`
}

// signIn describes the outcome: a token and its year of expiry, or a failure and its command.
func signIn(t *testing.T, kubeconfig, address string) string {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent")+":"+save(t, "config", kubeconfig))
	file, err := Load("")
	var login *Login
	if err == nil {
		if got := file.Server("shop"); got != server {
			t.Errorf("the server is %q", got)
		}
		login, err = file.Login("shop", address, false)
	}
	if err == nil {
		config, expires, failure := login.SignIn(t.Context())
		if err = failure; err == nil {
			return fmt.Sprintf("token %q until %d", config.BearerToken, expires.Year())
		}
	}
	failure, _ := errors.AsType[*backend.Error](err)
	return fmt.Sprint(failure.Kind, ": ", failure, " ", failure.Command)
}

func TestSignIn(t *testing.T) {
	plugin := func(name, script string) string {
		return fmt.Sprintf(`exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: %q, args: [--profile, prod]}`, save(t, name, "#!/bin/sh\n"+script))
	}
	grants := plugin("login", `echo '{"status":{"token":"fresh","expirationTimestamp":"2040-06-01T00:00:00Z"}}'`)
	for kubeconfig, want := range map[string]string{
		withUser(`{token: " plain\n"}`):                                                   `token "plain"`,
		withUser(`{` + grants + `}`):                                                      `token "fresh" until 2040`,
		withUser(`{token: plain, ` + grants + `}`):                                        `token "plain"`,
		withUser(`{auth-provider: {name: oidc}}`):                                         "login: context \"shop\" logs in with the retired",
		withUser(`{token: [hunter2]}`):                                                    "is not valid",
		withUser(`{}`) + strings.Repeat(" ", 17<<20):                                      "larger than the limit",
		withUser(`{` + plugin("aws", `echo "The SSO session expired" >&2; exit 1`) + `}`): "[aws sso login --profile prod]",
		withUser(`{` + plugin("login", `echo "bad token=hunter2" >&2; exit 1`) + `}`):     "[kubectl --context=shop auth whoami]",
		withUser(`{` + strings.Replace(grants, "/login", "/absent", 1) + `}`):             "absent is not installed",
	} {
		if got := signIn(t, kubeconfig, server); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := signIn(t, withUser(`{token: plain}`), "http://shop.test"); !strings.Contains(got, `token ""`) {
		t.Errorf("over plain HTTP: %s", got)
	}
}
