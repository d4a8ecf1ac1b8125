//go:build unix

package kubeauth

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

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

func pluginLogin(t *testing.T, script string) *Login {
	plugin := fmt.Sprintf(`{exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: IfAvailable, command: %q}}`,
		save(t, "login", "#!/bin/sh\n"+script+"\necho '{\"status\":{\"token\":\"fresh\"}}'"))
	file, err := Load(save(t, "config", withUser(plugin)))
	if err != nil {
		t.Fatal(err)
	}
	login, err := file.Login("shop", server, false)
	if err != nil {
		t.Fatal(err)
	}
	return login
}

func TestAPluginReachesNeitherTerminalNorBrowser(t *testing.T) {
	opened := filepath.Join(t.TempDir(), "opened")
	opener := save(t, "xdg-open", "#!/bin/sh\ntouch "+opened)
	t.Setenv("PATH", filepath.Dir(opener)+":"+os.Getenv("PATH"))
	t.Setenv("BROWSER", opener)
	t.Setenv("DISPLAY", ":0")
	login := pluginLogin(t, `xdg-open page; "$BROWSER" page; if [ -n "$DISPLAY" ] || read answer || (: </dev/tty); then exit 1; fi`)
	if _, _, err := login.SignIn(t.Context()); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(opened); err == nil {
		t.Error("a browser was opened")
	}
}

func TestUnaskedPluginsRunFewAtATime(t *testing.T) {
	script := fmt.Sprintf(`touch %[1]s/$$; sleep 0.1; n=$(ls %[1]s | wc -l); rm %[1]s/$$; [ $n -le %d ] || exit 1`, t.TempDir(), backgroundAtOnce)
	var logins []*Login
	for range 3 * backgroundAtOnce {
		logins = append(logins, pluginLogin(t, script))
	}
	var all sync.WaitGroup
	for _, login := range logins {
		all.Go(func() {
			if _, _, err := login.SignIn(InBackground(t.Context())); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestALoginThatHangsLeavesOthersATurn(t *testing.T) {
	dir := t.TempDir()
	hang := "touch " + dir + "/$$; sleep 600"
	first, second, healthy := pluginLogin(t, hang), pluginLogin(t, hang), pluginLogin(t, "")
	ctx, cancel := context.WithCancel(InBackground(t.Context()))
	var all sync.WaitGroup
	defer all.Wait()
	defer cancel()
	hangUntil := func(login *Login, running int) {
		for range 9 {
			all.Go(func() { _, _, _ = login.SignIn(ctx) })
		}
		for started, _ := os.ReadDir(dir); len(started) < running; started, _ = os.ReadDir(dir) {
			time.Sleep(10 * time.Millisecond)
		}
	}

	hangUntil(first, backgroundPerLogin)
	_, _, err := healthy.SignIn(ctx)
	if started, _ := os.ReadDir(dir); err != nil || len(started) != backgroundPerLogin {
		t.Errorf("got %v, after %d that hang", err, len(started))
	}

	hangUntil(second, backgroundAtOnce)
	brief, stop := context.WithTimeoutCause(ctx, 50*time.Millisecond, ErrTooSlow)
	defer stop()
	if _, _, err := healthy.SignIn(brief); err == nil || !strings.Contains(err.Error(), "was not run") {
		t.Errorf("got %v", err)
	}
}

func TestAPluginThatHangsIsBlamed(t *testing.T) {
	ctx, cancel := context.WithTimeoutCause(t.Context(), 100*time.Millisecond, ErrTooSlow)
	defer cancel()
	_, _, err := pluginLogin(t, "sleep 600").SignIn(ctx)
	if backend.KindOf(err) != backend.KindLogin || !strings.Contains(err.Error(), "waiting for a sign-in") {
		t.Errorf("got %v", err)
	}
}
